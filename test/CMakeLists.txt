find_package(GTest CONFIG REQUIRED)
set(LOGBOOK_PYTHON /usr/bin/python3 CACHE FILEPATH "Python 3.11 or later, with PyYAML")

file(GLOB suites CONFIGURE_DEPENDS */CMakeLists.txt)
foreach(suite ${suites})
  cmake_path(GET suite PARENT_PATH folder)
  add_subdirectory(${folder})
endforeach()
