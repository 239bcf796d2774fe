# The objects found in one frame.

std_msgs/Header header   # The frame's stamp; the camera's frame, or `output_frame`.
ObjectView[] views
FrameInfo frame
Surface[] surfaces       # In the camera's frame, without ids, and as far as this frame shows them.
Array[<=1] samples       # Between the nodes: a few hundred of its points.
