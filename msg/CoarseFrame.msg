# Between the nodes: a few thousand of a frame's points, to tell whether a spot is empty, hidden or out of view.

std_msgs/Header header
string camera
string fixed_frame       # Of `pose`.
Array points
Array[<=1] pose
Array[<=1] viewpoint
