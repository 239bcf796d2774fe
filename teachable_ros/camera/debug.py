"""For RViz: the camera's picture with its objects named, and its points in a level TF frame."""

from __future__ import annotations

import math
import time

import numpy as np
from rclpy.subscription import Subscription
from sensor_msgs.msg import Image, PointCloud2
from std_msgs.msg import Header
from teachable_perception.msg import RecognizedObjectArray

from object_views import Frame
from object_views.frame import sample_of
from teachable_core.drawing.annotation import annotate
from teachable_core.seeing.sight import ObjectsInSight
from teachable_ros.camera.presets import view_frame
from teachable_ros.conversion.displays import caption_of
from teachable_ros.conversion.sensors import (
    cloud_message,
    image_message,
    transform_message,
)
from teachable_ros.runtime import topics
from teachable_ros.runtime.node import GuardedNode, ManagedNode

_IMAGE_PERIOD = 0.1  # Seconds. Enough for a person, and leaves the time to the frames.
try:
    from tf2_msgs.msg import TFMessage
except ImportError:
    TFMessage = None
_CLOUD_PERIOD = 0.2  # Seconds.
_POINTS = 320 * 240  # 1.2 MB, of which a node's shared memory holds several.
_GREY = 200  # The shipped view draws colours, so a cloud without any gets one.
_FOCAL_DISTANCE = 0.8  # Metres along x, at which config/perception.rviz looks.


class DebugImage:
    """Draws, and listens to `objects` for the names, only while someone looks."""

    def __init__(self, node: ManagedNode) -> None:
        self._node = node
        self._publisher = node.create_publisher(Image, f"{node.prefix}debug_image", topics.NEWEST)
        self._subscription: Subscription | None = None
        self._captions: dict[int, str] = {}
        self._drawn_at = 0.0

    def show(self, frame: Frame, sight: ObjectsInSight, header: Header) -> None:
        if not self._publisher.get_subscription_count():
            self.stop()
            return
        self._subscription = self._subscription or self._node.create_subscription(
            RecognizedObjectArray, "objects", self._on_objects, topics.NEWEST_OF_EACH
        )
        if time.monotonic() - self._drawn_at >= _IMAGE_PERIOD:
            self._drawn_at = time.monotonic()
            items = [(self._captions.get(key, str(key)), view) for key, view in sight.views.items()]
            self._publisher.publish(image_message(annotate(frame, items, caption=header.frame_id), header))

    def stop(self) -> None:
        if self._subscription:
            self._node.destroy_subscription(self._subscription)
            self._subscription, self._captions = None, {}

    def _on_objects(self, message: RecognizedObjectArray) -> None:
        if message.camera == self._node.settings.nodes.camera_name:
            self._captions = {item.id: caption_of(item) for item in message.objects}


class DebugCloud:
    """Publishes only while someone looks, from clouds and images alike.

    RViz needs the name of a frame before any message has come. So this fixes one of a known name to the
    camera's, whatever that is called.
    """

    def __init__(self, node: GuardedNode) -> None:
        self._node = node
        self._clouds = node.create_publisher(PointCloud2, f"{node.prefix}debug_cloud", topics.NEWEST)
        self._static = TFMessage and node.create_publisher(TFMessage, "/tf_static", topics.LATCHED)
        self._fixed_to = ("", False)
        self._sent_at = -math.inf

    def show(self, frame: Frame, sight: ObjectsInSight, header: Header) -> None:
        if time.monotonic() - self._sent_at < _CLOUD_PERIOD or not self._clouds.get_subscription_count():
            return
        self._sent_at = time.monotonic()
        points = sample_of(frame.points, _POINTS)
        colors = np.full(points.shape, _GREY) if frame.colors is None else sample_of(frame.colors, _POINTS)
        self._clouds.publish(cloud_message(points, colors, header))
        up = next((view.up for view in sight.views.values()), frame.up)
        is_fixed = self._fixed_to in ((header.frame_id, True), (header.frame_id, up is not None))
        if self._static and not self._node.prefix and not is_fixed:
            self._fix_view_frame(points.reshape(-1, 3), frame.viewpoint, up, header)

    def _fix_view_frame(
        self, points: np.ndarray, viewpoint: np.ndarray | None, up: np.ndarray | None, header: Header
    ) -> None:
        points = points[np.isfinite(points).all(axis=1) & points.any(axis=1)]
        if not (len(points) and header.frame_id):
            return
        self._fixed_to = header.frame_id, up is not None
        pose = level_pose(np.median(points, axis=0), viewpoint, up)
        transform = transform_message(header.frame_id, view_frame(self._node.get_namespace()), pose)
        transform.header = header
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
