"""A recording or the simulated camera in place of a robot's, with pause and step."""
