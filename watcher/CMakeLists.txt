logbook_library(watcher USES base kube store)
