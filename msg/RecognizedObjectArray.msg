# The objects of one frame.

std_msgs/Header header   # The frame's stamp; the camera's frame, or `output_frame`.
string camera            # Its name; empty unless one was given.
RecognizedObject[] objects
string[] furniture       # With `models`: what the picture as a whole shows, such as "sink".
