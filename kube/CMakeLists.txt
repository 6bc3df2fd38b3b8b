logbook_library(kube USES base net)
