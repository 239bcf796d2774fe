# A context in which to look for a thing.

uint32 id
string name
float32 probability             # That such a thing is there; 1 if a person made it its home.
geometry_msgs/Point[] places    # Its homes there, and then the middle of the things on each surface.
