logbook_test(watcher USES watcher sim_model test_disk)
