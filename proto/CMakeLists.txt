find_package(Protobuf REQUIRED)
find_program(GRPC_CPP_PLUGIN grpc_cpp_plugin REQUIRED)
pkg_check_modules(grpc REQUIRED IMPORTED_TARGET GLOBAL grpc++)

set(schema ${CMAKE_CURRENT_SOURCE_DIR}/logbook/v1/logbook.proto)
set(stem ${CMAKE_CURRENT_BINARY_DIR}/logbook/v1/logbook)
add_custom_command(
  OUTPUT ${stem}.pb.cc ${stem}.pb.h ${stem}.grpc.pb.cc ${stem}.grpc.pb.h
  COMMAND protobuf::protoc -I ${CMAKE_CURRENT_SOURCE_DIR} --cpp_out=. --grpc_out=.
          --plugin=protoc-gen-grpc=${GRPC_CPP_PLUGIN} ${schema}
  DEPENDS ${schema})

set(health grpc/health/v1/health)
add_custom_command(
  OUTPUT ${health}.pb.cc ${health}.pb.h
  COMMAND protobuf::protoc -I ${CMAKE_CURRENT_SOURCE_DIR} --cpp_out=. ${health}.proto
  DEPENDS ${health}.proto)

add_library(logbook_proto STATIC ${stem}.pb.cc ${stem}.grpc.pb.cc ${health}.pb.cc)
target_compile_options(logbook_proto PRIVATE -w -O1)  # generated, and slow to optimise further
if(CMAKE_CXX_FLAGS MATCHES "-fsanitize=thread")
  # Protobuf's headers would give its maps two more members than its compiled library has.
  target_compile_options(logbook_proto PUBLIC -U__SANITIZE_THREAD__)
endif()
set_target_properties(logbook_proto PROPERTIES UNITY_BUILD OFF EXPORT_COMPILE_COMMANDS OFF)
target_include_directories(logbook_proto SYSTEM PUBLIC ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(logbook_proto PUBLIC protobuf::libprotobuf PkgConfig::grpc)
