"""Fast DDS profiles that carry whole frames, for a robot's network or for this machine alone."""
