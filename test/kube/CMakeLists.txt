logbook_test(kube USES kube sim_model)
