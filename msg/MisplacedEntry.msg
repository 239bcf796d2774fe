# A thing that is not where it belongs.

MapEntry entry
uint32 belongs_in               # A context; 0 if none is known.
string belongs_in_name
geometry_msgs/Point[<=1] home   # A position in the fixed frame to take it to, where known.
bool new_here                   # It was taught, but has never been part of any place.
