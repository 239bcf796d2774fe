uint32 id               # Permanent within its memory, and never given out twice.
string label
uint32 view_count
