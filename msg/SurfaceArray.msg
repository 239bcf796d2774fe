# The surfaces that one frame shows a part of.

std_msgs/Header header   # As on `objects`.
string camera
Surface[] surfaces
