"""What cameras send, as frames. Messages are read by field name, so those of rclpy and rosbags both work."""

from object_views.layouts.clouds import decode_cloud
from object_views.layouts.images import decode_images, decode_labels, frame_from_depth
from object_views.layouts.intrinsics import Intrinsics, is_rectified
from object_views.layouts.messages import MAX_CLOUD_POINTS, LayoutError

__all__ = [
    "MAX_CLOUD_POINTS",
    "Intrinsics",
    "LayoutError",
    "decode_cloud",
    "decode_images",
    "decode_labels",
    "frame_from_depth",
    "is_rectified",
]
