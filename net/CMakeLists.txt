pkg_check_modules(uv REQUIRED IMPORTED_TARGET libuv)

logbook_library(net USES base LINKS PkgConfig::curl PkgConfig::uv)
