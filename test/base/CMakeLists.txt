logbook_test(base USES base)
