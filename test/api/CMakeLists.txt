logbook_test(api USES api store test_disk)
