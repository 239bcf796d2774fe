# Where a person said that things of a label belong.

string label
uint32 context_id                   # 0 for none.
geometry_msgs/Point[<=1] position   # In the fixed frame. For a home on a surface, the middle of that.
string surface                      # The name of that surface, or empty.
