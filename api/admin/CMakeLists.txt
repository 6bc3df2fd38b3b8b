logbook_library(admin USES base http)
