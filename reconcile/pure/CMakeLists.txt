# All that a reconciler may link. Nothing here can reach a disk or a network.
logbook_library(pure USES base)
