# logbook with its creates unfenced, for the test that shows the teardown check can fail. Its own
# make_controller is linked in place of the one in cli/.
add_executable(logbook-unfenced controllers.cc ${PROJECT_SOURCE_DIR}/cli/main.cc)
target_link_libraries(logbook-unfenced PRIVATE logbook_cli)
