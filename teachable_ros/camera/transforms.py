"""Looks up TF where `tf2_ros` is installed, and finds the sensor of a cloud in another frame."""

from __future__ import annotations

import math
import re
import time
from contextlib import suppress
from dataclasses import replace

import numpy as np
from builtin_interfaces.msg import Time as Stamp
from rclpy.node import Node
from rclpy.time import Time
from std_msgs.msg import Header

from object_views import Frame
from object_views.layouts.sensor_search import choose_sensor, names_a_camera
from teachable_ros.conversion.sensors import pose_matrix, seconds
from teachable_ros.runtime.node import GuardedNode, take_waiting

try:
    import tf2_ros
except ImportError:
    tf2_ros = None
_LONGEST_REORDERING = 1.0  # Seconds. A stamp further back than this means that time has jumped.
_SEARCH_PERIODS = (0.5, 10.0)  # Seconds between two searches of TF: without a camera, and once there is one.


class TransformError(LookupError):
    """There is no transform between two frames, or none at that time."""


class Transforms:
    """A node's TF buffer. It subscribes at the first lookup, as a busy /tf costs a Python node dearly."""

    def __init__(self, node: Node) -> None:
        self._node = node
        self._buffer = tf2_ros and tf2_ros.Buffer()
        self._listener: tf2_ros.TransformListener | None = None
        self._newest = 0.0

    def follow_clock(self, stamp: Stamp) -> None:
        """Take note of a frame's stamp, and start afresh if a bag has looped or a simulator was reset.

        tf2 would drop the new transforms as old. Those that wait in the listener's queue must go too.
        """
        if self._listener is not None and seconds(stamp) < self._newest - _LONGEST_REORDERING:
            self.close()
            self._buffer.clear()  # This keeps the static ones.
        self._newest = seconds(stamp)

    def lookup(self, target: str, source: str, stamp: Stamp | None = None) -> np.ndarray:
        """Return the (4, 4) that takes points from `source` to `target`: at `stamp`, or else the newest.

        It never waits.
        """
        target, source = target.lstrip("/"), source.lstrip("/")  # ROS 1 names, which tf2 refuses.
        if not (source and target):
            raise TransformError(
                f"The camera's frame_id is empty, so TF cannot relate it to '{source or target}'."
            )
        if target == source:
            return np.eye(4)
        if tf2_ros is None:
            raise TransformError(f"Relating '{source}' to '{target}' needs tf2_ros. Install it.")
        time = Time() if stamp is None else Time(seconds=stamp.sec, nanoseconds=stamp.nanosec)
        failure = f"TF has no transform from '{source}' to '{target}'"
        self.listen()
        self._catch_up()
        try:
            transform = self._buffer.lookup_transform_core(target, source, time).transform
        except tf2_ros.ExtrapolationException as error:
            raise TransformError(
                f"{failure} at the frame's stamp. Check that the camera and TF use one clock. ({error})"
            ) from error
        except tf2_ros.TransformException as error:
            raise TransformError(f"{failure}. Publish one, or correct the name. ({error})") from error
        return pose_matrix(transform.translation, transform.rotation)

    def lookup_near(self, target: str, source: str, stamp: Stamp) -> np.ndarray:
        """Return the transform at `stamp`, or the newest if that one has not come yet."""
        try:
            return self.lookup(target, source, stamp)
        except TransformError:
            return self.lookup(target, source)

    def optical_poses(self, target: str, stamp: Stamp) -> dict[str, np.ndarray]:
        """Return the pose in `target` of each optical frame that TF connects to it."""
        poses = {}
        for name in filter(lambda name: "optical" in name.lower(), self._parents()):
            with suppress(TransformError):
                poses[name] = self.lookup_near(target, name, stamp)
        return poses

    def drives(self, frame: str) -> bool:
        """Tell whether a frame hangs below `odom`, as a mobile base does (REP 105)."""
        parents, frame = self._parents(), frame.lstrip("/")
        while frame := parents.pop(frame, ""):
            if frame.rpartition("/")[2].startswith("odom"):
                return True
        return False

    def listen(self) -> None:
        if tf2_ros and self._listener is None:
            self._listener = tf2_ros.TransformListener(self._buffer, self._node)

    def close(self) -> None:
        """Stop listening."""
        if self._listener is not None:
            self._listener.unregister()
            self._listener = None

    def _catch_up(self) -> None:
        """The executor takes one transform for each frame, so a busy /tf would fall ever further behind."""
        assert self._listener is not None
        for message in take_waiting(self._listener.tf_sub):
            self._listener.tf_sub.callback(message)

    def _parents(self) -> dict[str, str]:
        self.listen()
        tree = self._buffer.all_frames_as_string() if tf2_ros else ""
        return dict(re.findall(r"Frame (\S+) exists with parent (\S+)\.", tree))


class SensorFinder:
    """`sensor_frame` is the one that was set, or else the optical frame in TF that fits the cloud best."""

    def __init__(self, node: GuardedNode, transforms: Transforms, sensor_frame: str) -> None:
        self.sensor_frame = sensor_frame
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
