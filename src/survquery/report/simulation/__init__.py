"""The report on a simulation."""
