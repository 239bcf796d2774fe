# A few thousand of a frame's points, to tell whether a spot is seen to be empty, hidden or out of view.

FrameInfo info
uint32 width       # Of this sample, which takes every so many pixels or points.
uint32 height      # 1 for a cloud that has no pixel layout.
float32[] points   # x, y and z in `info.header.frame_id`, row by row. A hole is NaN, infinite or all zero.
