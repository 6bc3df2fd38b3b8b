logbook_test(registry USES registry)
