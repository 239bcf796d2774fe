# One object, as sensed from one place.

uint32 id                            # Stable while the object is in sight. Never 0 on `object_views`.
sensor_msgs/PointCloud2 cloud        # One row, in the camera's frame. Lacks `rgb`, or `x y z`, if that was not sensed.
uint32 mask_width                    # Width of the object's crop of the image; 0 without a pixel layout.
uint8[] mask                         # The crop, row by row: 1 for each point of `cloud`, in order, and 0 elsewhere.
geometry_msgs/Point[<=1] viewpoint   # The sensor's position in the cloud's frame, where known.
geometry_msgs/Vector3[<=1] up        # Unit vector away from the support surface in the cloud's frame, where known.
float32[<=3] white                   # The RGB that white has in the frame's light, where known.

geometry_msgs/Pose pose              # Centre of the visible box, in the array's frame: z up, x along the longer side.
geometry_msgs/Vector3 size           # Full extents of that box.
bool supported                       # False for something held up.
bool truncated                       # Cut by the edge of the image.
float32 off_axis                     # Angle between the camera's axis and the object, in radians.
ObjectCrop[<=1] crop                 # The camera's picture of it, for images and organised clouds.
