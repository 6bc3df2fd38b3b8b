add_library(logbook_test_disk STATIC memory_env.cc)
target_link_libraries(logbook_test_disk PUBLIC logbook_store PRIVATE PkgConfig::rocksdb)

logbook_test(store USES store test_disk)
