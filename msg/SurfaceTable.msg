# Between the nodes: all known surfaces, and the fixed frame of each.

Surface[] surfaces
string[] frames
