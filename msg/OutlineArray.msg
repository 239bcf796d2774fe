# The outlines of the objects in one frame. None is sent for a cloud that has no pixel layout.

std_msgs/Header header   # Of the camera's frame. The stamp is that of the same frame's `objects`.
uint32 frame_width       # In pixels.
uint32 frame_height
Outline[] outlines
