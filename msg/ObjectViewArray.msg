# The objects found in one frame.

std_msgs/Header header   # The frame's stamp; the camera's frame, or `output_frame`.
ObjectView[] views
FrameInfo frame
