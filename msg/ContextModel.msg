# Between the nodes: what tells how likely an object is, given the others.

string memory_id
string[] labels        # Category ids.
string[] arrays_keys
Array[] arrays
