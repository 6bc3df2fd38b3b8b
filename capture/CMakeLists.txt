find_package(ZLIB REQUIRED)
pkg_check_modules(rapidjson REQUIRED IMPORTED_TARGET RapidJSON)
find_package(simdjson CONFIG REQUIRED)

logbook_library(capture USES store LINKS simdjson::simdjson ZLIB::ZLIB PkgConfig::rapidjson
                                         PkgConfig::re2 PkgConfig::xxhash PkgConfig::zstd)
