# Between the nodes: a NumPy array.

string dtype
uint32[] shape
uint8[] data
