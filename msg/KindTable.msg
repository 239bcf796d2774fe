# Between the nodes: the anonymous kinds of untaught things, by id.

string memory_id
uint32[] names_keys
string[] names
uint32[] named        # Kinds that a person has named ...
uint32[] heirs        # ... and the category of each.
