option(LOGBOOK_FUZZ "Build the fuzzers; needs clang, and -fsanitize=fuzzer-no-link in CXXFLAGS" OFF)

# Without the option they are only compiled, so that they keep up with the code.
foreach(name import parse record)
  if(LOGBOOK_FUZZ)
    add_executable(${name}_fuzzer ${name}_fuzzer.cc)
    target_link_options(${name}_fuzzer PRIVATE -fsanitize=fuzzer)
  else()
    add_library(${name}_fuzzer OBJECT ${name}_fuzzer.cc)
  endif()
  target_link_libraries(${name}_fuzzer PRIVATE logbook_capture logbook_test_disk)
endforeach()
