logbook_library(query USES base pure reconcile store LINKS PkgConfig::re2)

file(GLOB detectors CONFIGURE_DEPENDS findings/*.cc)
target_sources(logbook_query PRIVATE ${detectors})
