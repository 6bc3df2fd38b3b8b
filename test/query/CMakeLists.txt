logbook_test(query USES query store test_disk)
