add_subdirectory(pure)
if(EXISTS ${CMAKE_CURRENT_SOURCE_DIR}/serving/CMakeLists.txt)
  add_subdirectory(serving)
endif()

logbook_library(reconcile USES pure kube store)
