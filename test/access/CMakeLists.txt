logbook_test(access USES access)
