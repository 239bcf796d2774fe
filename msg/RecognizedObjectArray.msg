# The objects of one frame.

std_msgs/Header header   # The frame's stamp; the camera's frame, or `output_frame`.
RecognizedObject[] objects
