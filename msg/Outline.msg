# Where one object is in the picture. Pixels are (u, v) of the frame as the camera sent it.

uint32 id          # As on `objects`.
uint32 left        # The bounding box. `right` and `bottom` lie just outside the object.
uint32 top
uint32 right
uint32 bottom
Polygon2D[] parts  # The outer border of each connected part, largest first.
