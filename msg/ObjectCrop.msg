# The camera's own pixels in and round one object.

uint32 id          # As on `object_views` and `objects`.
uint32 left        # The pixel (u, v) of the frame, as the camera sent it, at which the crop begins.
uint32 top
uint32 width
uint32 height
uint8[] mask       # One bit for each pixel, row by row and highest bit first, with no padding: 1 on the object.
string encoding    # Of `image`: "rgb8", or empty if the camera sends no colour. Skip an image of any other.
uint8[] image      # Row by row.
