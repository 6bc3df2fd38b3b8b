add_subdirectory(model)
add_subdirectory(world)

add_executable(simulate main.cc)
target_link_libraries(simulate PRIVATE logbook_sim)
add_test(NAME sim COMMAND simulate --count 500)
add_test(NAME sim.safeguards
         COMMAND ${LOGBOOK_PYTHON} ${CMAKE_CURRENT_SOURCE_DIR}/test_simulate.py -v)
set_tests_properties(sim sim.safeguards PROPERTIES LABELS sim TIMEOUT 1800
                     ENVIRONMENT "SIMULATE=$<TARGET_FILE:simulate>")

logbook_test(sim_conformance USES sim_model kube net)
add_test(NAME sim_conformance.real
         COMMAND ${LOGBOOK_PYTHON} -m rig -- $<TARGET_FILE:sim_conformance_test> --gtest_brief=1)
set_tests_properties(sim_conformance.real PROPERTIES LABELS e2e TIMEOUT 600
  ENVIRONMENT "PYTHONPATH=${PROJECT_SOURCE_DIR}/test;LOGBOOK_CONFORMANCE=real")
