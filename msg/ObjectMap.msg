# All that `locate` knows.

std_msgs/Header header   # The stamp of the last frame, and the fixed frame.
MapEntry[] entries       # Best first.
Surface[] surfaces
