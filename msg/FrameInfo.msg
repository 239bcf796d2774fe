# What is known of one frame besides its objects.

std_msgs/Header header          # The frame's stamp, and the frame that its points are in.
string fixed_frame              # `output_frame` if the pose in it is known, or else empty.
geometry_msgs/Pose pose         # Of `header.frame_id` in `fixed_frame`.
bool is_fixed                   # Whether that frame stands still in the world.
string camera                   # Its name and number, and a random number of the node that reads it.
uint8 camera_number
uint32 sender
geometry_msgs/Point viewpoint   # The sensor's position in `header.frame_id`: zero, unless the cloud was moved.
string[] furniture              # With `models`: what the picture as a whole shows. Up to a second old.
string why_empty                # The cause and the remedy if the frame gave no object. Up to two seconds old.
