"""Where the sensor is, in a cloud that was moved into a frame such as `base_link` or `map`."""

from __future__ import annotations

import math
import time
from dataclasses import replace

from std_msgs.msg import Header

from object_views import Frame
from object_views.layouts.sensor_search import choose_sensor, names_a_camera
from teachable_ros.camera.transforms import TransformError, Transforms
from teachable_ros.runtime.guarded_node import GuardedNode

_SEARCH_PERIODS = (0.5, 10.0)  # Seconds between two searches of TF: without a camera, and once there is one.


class SensorFinder:
    """`sensor_frame` is the one that was set, or else the optical frame in TF that fits the cloud best."""

    def __init__(self, node: GuardedNode, transforms: Transforms) -> None:
        self.sensor_frame = node.settings.nodes.sensor_frame
        self._node, self._transforms = node, transforms
        self._searches = not self.sensor_frame
        self._searched_at = -math.inf

    def with_viewpoint(self, frame: Frame, header: Header) -> Frame:
        if self._searches:
            if not header.frame_id or names_a_camera(header.frame_id):
                return frame
            self._search(frame, header)
        if not self.sensor_frame:
            return frame
        try:
            pose = self._transforms.lookup_near(header.frame_id, self.sensor_frame, header.stamp)
        except TransformError as error:
            self._node.health.problem("sensor_frame", f"{error} Until then, the sensor is taken to be at 0.")
            return frame
        return replace(frame, viewpoint=pose[:3, 3])

    def _search(self, frame: Frame, header: Header) -> None:
        if time.monotonic() - self._searched_at > _SEARCH_PERIODS[bool(self.sensor_frame)]:
            self._searched_at = time.monotonic()
            if poses := self._transforms.optical_poses(header.frame_id, header.stamp):
                self.sensor_frame = choose_sensor(frame.points, poses) or self.sensor_frame
