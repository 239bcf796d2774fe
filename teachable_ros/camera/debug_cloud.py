"""The frame's points for RViz, and a level TF frame in which to draw them."""

from __future__ import annotations

import math
import time

import numpy as np
from geometry_msgs.msg import Transform, TransformStamped, Vector3
from sensor_msgs.msg import PointCloud2
from std_msgs.msg import Header

from object_views import Frame
from teachable.recognition.objects_in_sight import ObjectsInSight
from teachable_ros.camera.presets import view_frame
from teachable_ros.conversion.frames import pose_message, sample_of
from teachable_ros.conversion.sensors import cloud_message
from teachable_ros.runtime import qos
from teachable_ros.runtime.guarded_node import GuardedNode

try:
    from tf2_msgs.msg import TFMessage
except ImportError:
    TFMessage = None

_PERIOD = 0.2  # Seconds.
_POINTS = 320 * 240  # 1.2 MB, of which a node's shared memory holds several.
_GREY = 200  # The shipped view draws colours, so a cloud without any gets one.
_FOCAL_DISTANCE = 0.8  # Metres along x, at which config/perception.rviz looks.


class DebugCloud:
    """Publishes only while someone looks, from clouds and images alike.

    RViz needs the name of a frame before any message has come. So this fixes one of a known name to the
    camera's, whatever that is called.
    """

    def __init__(self, node: GuardedNode) -> None:
        self._node = node
        self._clouds = node.create_publisher(PointCloud2, "debug_cloud", qos.NEWEST)
        self._static = TFMessage and node.create_publisher(TFMessage, "/tf_static", qos.LATCHED)
        self._fixed_to = ("", False)
        self._sent_at = -math.inf

    def show(self, frame: Frame, sight: ObjectsInSight, header: Header) -> None:
        if time.monotonic() - self._sent_at < _PERIOD or not self._clouds.get_subscription_count():
            return
        self._sent_at = time.monotonic()
        points = sample_of(frame.points, _POINTS)
        colors = np.full(points.shape, _GREY) if frame.colors is None else sample_of(frame.colors, _POINTS)
        self._clouds.publish(cloud_message(points, colors, header))
        up = next((view.up for view in sight.views.values()), frame.up)
        if self._static and self._fixed_to not in (
            (header.frame_id, True),
            (header.frame_id, up is not None),
        ):
            self._fix_view_frame(points.reshape(-1, 3), frame.viewpoint, up, header)

    def _fix_view_frame(
        self, points: np.ndarray, viewpoint: np.ndarray | None, up: np.ndarray | None, header: Header
    ) -> None:
        points = points[np.isfinite(points).all(axis=1) & points.any(axis=1)]
        if not (len(points) and header.frame_id):
            return
        self._fixed_to = header.frame_id, up is not None
        pose = pose_message(level_pose(np.median(points, axis=0), viewpoint, up))
        shift = Vector3(x=pose.position.x, y=pose.position.y, z=pose.position.z)
        transform = TransformStamped(
            header=header,
            child_frame_id=view_frame(self._node.get_namespace()),
            transform=Transform(translation=shift, rotation=pose.orientation),
        )
        self._static.publish(TFMessage(transforms=[transform]))


def level_pose(middle: np.ndarray, viewpoint: np.ndarray | None, up: np.ndarray | None) -> np.ndarray:
    """Return a (4, 4) pose whose z is up and whose x leads, away from the camera, to `middle`."""
    ahead = middle - (0 if viewpoint is None else viewpoint)
    if up is None:
        up = np.array([0.0, -1.0, 0.0] if ahead.argmax() == 2 else [0.0, 0.0, 1.0])
    left = np.cross(up, ahead + 1e-3 * np.eye(3)[np.abs(up).argmin()])  # The camera may look straight down.
    left /= np.linalg.norm(left)
    pose = np.eye(4)
    pose[:3, :3] = np.column_stack([np.cross(left, up), left, up])
    pose[:3, 3] = middle - _FOCAL_DISTANCE * pose[:3, 0]
    return pose
