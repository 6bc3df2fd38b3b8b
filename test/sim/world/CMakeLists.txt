logbook_library(sim USES sim_model reconcile serving watcher test_disk LINKS PkgConfig::rocksdb)
