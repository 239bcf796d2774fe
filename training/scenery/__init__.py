"""Random places with random things in them. Lengths are in metres, angles in degrees, and z is up."""
