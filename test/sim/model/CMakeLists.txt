# A stand-in for a control plane, for the simulation and for tests of faults.
logbook_library(sim_model USES base kube pure)
