"""Looks up TF where `tf2_ros` is installed."""

from __future__ import annotations

import numpy as np
from builtin_interfaces.msg import Time as Stamp
from rclpy.duration import Duration
from rclpy.node import Node
from rclpy.time import Time
from scipy.spatial.transform import Rotation

try:
    import tf2_ros
except ImportError:
    tf2_ros = None

_LONGEST_REORDERING = Duration(seconds=1)  # A stamp further back than this means that time has jumped.


class TransformError(LookupError):
    """There is no transform between two frames, or none at that time."""


class Transforms:
    """A node's TF buffer. It subscribes at the first lookup, as a busy /tf costs a Python node dearly."""

    def __init__(self, node: Node) -> None:
        self._node = node
        self._listener: tf2_ros.TransformListener | None = None
        self._newest = Time()

    def lookup(self, target: str, source: str, stamp: Stamp) -> tuple[np.ndarray, np.ndarray]:
        """The rotation (3, 3) and translation (3,) that take points from `source` to `target`. Never waits.

        A stamp of zero means the newest transform.
        """
        target, source = target.lstrip("/"), source.lstrip("/")  # ROS 1 names, which tf2 refuses.
        if not source:
            raise TransformError(f"The camera's frame_id is empty, so TF cannot relate it to '{target}'.")
        if target == source:
            return np.eye(3), np.zeros(3)
        if tf2_ros is None:
            raise TransformError(
                f"Relating '{source}' to '{target}' needs tf2_ros, which is not installed. "
                "Install it, or leave base_frame and output_frame empty."
            )
        time = Time(seconds=stamp.sec, nanoseconds=stamp.nanosec)
        failure = f"TF has no transform from '{source}' to '{target}'"
        try:
            transform = self._buffer_at(time).lookup_transform_core(target, source, time).transform
        except tf2_ros.ExtrapolationException as error:
            raise TransformError(
                f"{failure} at the frame's stamp. Check that the camera and TF use one clock. ({error})"
            ) from error
        except tf2_ros.TransformException as error:
            raise TransformError(f"{failure}. Publish one, or correct the name. ({error})") from error
        turn, shift = transform.rotation, transform.translation
        rotation = Rotation.from_quat([turn.x, turn.y, turn.z, turn.w]).as_matrix()
        return rotation, np.array([shift.x, shift.y, shift.z])

    def close(self) -> None:
        """Stop listening."""
        if self._listener is not None:
            self._listener.unregister()
            self._listener = None

    def _buffer_at(self, time: Time) -> tf2_ros.Buffer:
        if self._listener is None:
            self._listener = tf2_ros.TransformListener(tf2_ros.Buffer(), self._node)
        if time.nanoseconds:
            if time + _LONGEST_REORDERING < self._newest:  # tf2 would drop a looping bag's data as old.
                self._listener.buffer.clear()
            self._newest = time
        return self._listener.buffer
