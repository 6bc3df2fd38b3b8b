find_package(GTest CONFIG REQUIRED)
set(LOGBOOK_PYTHON /usr/bin/python3 CACHE FILEPATH "Python 3.11 or later, with PyYAML")

# The tests look in tools/ after PATH for what scripts/test has fetched, so that ctest also works by
# hand, in any build directory.
set(user_cache "$ENV{XDG_CACHE_HOME}")
if(NOT user_cache)
  set(user_cache "$ENV{HOME}/.cache")
endif()
file(CREATE_LINK "${user_cache}/logbook/bin" "${PROJECT_BINARY_DIR}/tools" SYMBOLIC)

file(GLOB suites CONFIGURE_DEPENDS */CMakeLists.txt)
foreach(suite ${suites})
  cmake_path(GET suite PARENT_PATH folder)
  add_subdirectory(${folder})
endforeach()
