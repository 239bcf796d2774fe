# A stored view.

uint64 view_id
string label       # Empty for a thing to ignore.
float64 time       # When it was taught, in seconds since 1970; 0 if that is not known.
