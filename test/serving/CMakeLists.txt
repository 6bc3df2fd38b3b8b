logbook_test(serving USES serving)
target_sources(serving_test PRIVATE world.cc)
