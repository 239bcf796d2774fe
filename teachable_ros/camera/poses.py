"""The camera's pose in `output_frame`, and which way is up."""

from __future__ import annotations

import time
from collections import deque
from collections.abc import Callable
from dataclasses import replace

import numpy as np
from geometry_msgs.msg import PoseStamped
from scipy.linalg import block_diag
from std_msgs.msg import Header

from object_views import Frame
from object_views.frame import as_pose
from object_views.grid.raster import X_FORWARD
from object_views.layouts import LayoutError
from object_views.layouts.sensor_search import is_misnamed_optical
from teachable_ros.camera.input import Capture
from teachable_ros.camera.transforms import TransformError, Transforms
from teachable_ros.conversion.sensors import pose_matrix, seconds
from teachable_ros.runtime import topics
from teachable_ros.runtime.join import SAME_FRAME
from teachable_ros.runtime.node import GuardedNode
from teachable_ros.runtime.topics import Topic

_FIXED_FRAMES = ("map", "odom", "world")  # Their z is up (REP 105). That of a gripper or a camera is not.


class CameraPoses:
    """Hands on each frame with its (4, 4) pose in `output_frame`, or with None if that is not set.

    A frame waits for its pose, from `camera_pose` or else from TF, and only the newest that has one goes on.
    """

    def __init__(
        self,
        node: GuardedNode,
        transforms: Transforms,
        deliver: Callable[[Frame, Capture, np.ndarray | None], None],
    ) -> None:
        self._node, self._transforms, self._deliver = node, transforms, deliver
        self._base_frame = node.settings.nodes.base_frame
        self._output_frame = node.settings.nodes.output_frame
        self._waiting: list[tuple[float, Capture]] = []
        self._given: deque[tuple[float, np.ndarray]] = deque(maxlen=100)
        if self._output_frame:
            node.subscribe(
                Topic(f"{node.prefix}camera_pose", PoseStamped, topics.EVERY_BEST_EFFORT), self._on_pose
            )
            node.every(0.02, self._deliver_newest)

    def add(self, capture: Capture) -> None:
        if self._output_frame:
            self._waiting.append((time.monotonic(), capture))
            self._deliver_newest()
        else:
            self._decode(capture, None)

    def _on_pose(self, message: PoseStamped) -> None:
        given, wanted = message.header.frame_id, self._output_frame
        if given.lstrip("/") != wanted.lstrip("/"):
            raise LayoutError(f"camera_pose is in '{given}'. Send it in output_frame, '{wanted}'.")
        try:
            pose = as_pose(pose_matrix(message.pose.position, message.pose.orientation))
        except ValueError as error:
            raise LayoutError(
                "camera_pose must be finite and within 100,000 km, with a quaternion that is not zero."
            ) from error
        self._given.append((seconds(message.header.stamp), pose))
        self._deliver_newest()

    def _deliver_newest(self) -> None:
        for position, (arrival, capture) in reversed(list(enumerate(self._waiting))):
            try:
                pose = self._pose_at(capture.header)
            except TransformError as error:
                if time.monotonic() - arrival > self._node.settings.nodes.transform_timeout_s:
                    del self._waiting[position]
                    self._node.health.dropped("no transform", str(error))
            else:
                del self._waiting[: position + 1]
                self._decode(capture, pose)
                return

    def _pose_at(self, header: Header) -> np.ndarray:
        if not self._given:
            return self._transforms.lookup(self._output_frame, header.frame_id, header.stamp)
        now = seconds(header.stamp)
        stamp, pose = min(reversed(self._given), key=lambda given: abs(given[0] - now))
        if abs(stamp - now) > SAME_FRAME:
            raise TransformError("camera_pose has no pose with the frame's stamp. Send one for each frame.")
        return pose

    def _decode(self, capture: Capture, pose: np.ndarray | None) -> None:
        frame, up = capture.decode(), self._up(capture.header, pose)
        if (up is not None or pose is not None) and is_misnamed_optical(frame.points, frame.frame_id):
            up = None if up is None else up @ X_FORWARD
            pose = None if pose is None else pose @ block_diag(X_FORWARD, 1)
        self._deliver(replace(frame, up=up, pose=pose if self._is_fixed() else None), capture, pose)

    def _is_fixed(self) -> bool:
        """A robot's base counts, as an arm's on a table does, unless TF has odometry above it."""
        name = self._output_frame
        if name.rpartition("/")[2] in _FIXED_FRAMES:
            return True
        return bool(name) and name == self._base_frame and not self._transforms.drives(name)

    def _up(self, header: Header, pose: np.ndarray | None) -> np.ndarray | None:
        """Take the newest transform: a tilt that is a few milliseconds old is not worth waiting for."""
        if not self._base_frame:
            return None
        if pose is not None and self._base_frame == self._output_frame:
            return pose[2, :3]
        try:
            return self._transforms.lookup(self._base_frame, header.frame_id)[2, :3]
        except TransformError as error:
            self._node.health.problem("base_frame", f"{error} Until then, up is worked out from the scene.")
            return None
