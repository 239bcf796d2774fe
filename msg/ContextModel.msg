# What the recognizer needs to tell how likely an object is, given the others. Its arrays are private to the nodes.

string memory_id
uint32[] category_ids
NamedArray[] arrays
