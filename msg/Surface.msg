# A table, a shelf or a floor, as far as it has been seen.

uint32 id                        # Lasting if `output_frame` is a fixed frame; else while it is in sight.
string name                      # From `name_surface`, or empty.
geometry_msgs/Vector3 normal     # Up. Its plane has the points p with normal . p + offset = 0.
float64 offset
geometry_msgs/Point[] outline    # A convex polygon, anticlockwise from above.
