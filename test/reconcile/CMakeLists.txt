logbook_test(reconcile USES reconcile watcher sim_model test_disk)
