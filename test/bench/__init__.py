"""Measures logbook as a controller and as a recorder. Run it with scripts/bench."""
