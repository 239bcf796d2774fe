# A stored view.

uint64 view_id
string label       # Empty for a thing to ignore.
bool self_taught   # The robot kept it while it watched a taught thing.
float64 time       # When it was taught, in seconds since 1970; 0 if that is not known.
