add_subdirectory(model)

logbook_test(sim_conformance USES sim_model kube net)
add_test(NAME sim_conformance.real
         COMMAND ${LOGBOOK_PYTHON} -m rig -- $<TARGET_FILE:sim_conformance_test> --gtest_brief=1)
set_tests_properties(sim_conformance.real PROPERTIES LABELS e2e TIMEOUT 600
  ENVIRONMENT "PYTHONPATH=${PROJECT_SOURCE_DIR}/test;LOGBOOK_CONFORMANCE=real")
