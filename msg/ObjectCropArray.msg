# The crops of the objects in one frame. None is sent for a cloud that has no pixel layout.

std_msgs/Header header   # Of the camera's frame. The stamp is that of the same frame's `object_views`.
uint32 frame_width       # Of the whole frame, in pixels.
uint32 frame_height
ObjectCrop[] crops
