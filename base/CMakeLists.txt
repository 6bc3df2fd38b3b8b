find_package(absl CONFIG REQUIRED)
find_package(fmt CONFIG REQUIRED)
find_package(simdjson CONFIG REQUIRED)
find_package(spdlog CONFIG REQUIRED)
pkg_check_modules(curl REQUIRED IMPORTED_TARGET GLOBAL libcurl)
pkg_check_modules(prometheus REQUIRED IMPORTED_TARGET prometheus-cpp-core)
pkg_check_modules(rapidjson REQUIRED IMPORTED_TARGET RapidJSON)
pkg_check_modules(re2 REQUIRED IMPORTED_TARGET GLOBAL re2)
pkg_check_modules(yaml REQUIRED IMPORTED_TARGET yaml-cpp)

logbook_library(base LINKS absl::time simdjson::simdjson spdlog::spdlog PkgConfig::rapidjson
                           PkgConfig::curl PkgConfig::re2 PkgConfig::yaml)
target_link_libraries(logbook_base PUBLIC absl::strings fmt::fmt PkgConfig::prometheus
                                          Threads::Threads)
set_source_files_properties(version.cc PROPERTIES
                            COMPILE_DEFINITIONS LOGBOOK_VERSION="${PROJECT_VERSION}")
