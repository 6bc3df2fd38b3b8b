logbook_test(net USES net)
