"""The simulated RGB-D camera."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from object_views import Box, Frame
from object_views.layouts import Intrinsics, frame_from_depth
from teachable.simulation.picture import Picture
from teachable.simulation.poses import Pose
from teachable.simulation.rooms import Room
from teachable.simulation.sensor import Sensor
from teachable.simulation.tracer import Tracer

FRAME_ID = "simulated_camera_optical_frame"

FOCAL_LENGTH_PER_ROW = 525 / 480
"""A Kinect's vertical field of view, 49 degrees, at any resolution."""


@dataclass(frozen=True, eq=False)
class Shot:
    """One capture, and the truth about it.

    Attributes:
        depth: (H, W) uint16 millimetres, 0 in holes.
        color: (H, W, 3) uint8 RGB.
        labels: (H, W) index into `names` and `boxes`; -1 is not an object.
    """

    depth: np.ndarray
    color: np.ndarray
    labels: np.ndarray
    stamp: float
    intrinsics: Intrinsics
    room: Room
    pose: Pose

    @cached_property
    def frame(self) -> Frame:
        """The organised cloud. Like a real camera's, it does not know which way is up."""
        return frame_from_depth(self.depth, self.color, self.intrinsics, stamp=self.stamp, frame_id=FRAME_ID)

    @property
    def names(self) -> tuple[str, ...]:
        """Of all things in the room, also those out of sight."""
        return self.room.names

    @property
    def boxes(self) -> tuple[Box, ...]:
        """Round each whole thing, hidden sides included, in the camera's axes."""
        to_camera = self.pose.rotation.T
        return tuple(
            thing.box.transformed(to_camera, -to_camera @ self.pose.position) for thing in self.room.things
        )

    @property
    def up(self) -> np.ndarray:
        """(3,) in the camera's axes."""
        return self.pose.rotation[2]


class SimulatedCamera:
    """Renders rooms with the noise of a structured-light sensor, different in every shot."""

    def __init__(self, width: int = 640, height: int = 480, seed: int = 0) -> None:
        focal_length = FOCAL_LENGTH_PER_ROW * height
        self.intrinsics = Intrinsics(
            width, height, focal_length, focal_length, (width - 1) / 2, (height - 1) / 2
        )
        self._sensor = Sensor(width, height, focal_length, seed)
        self._tracer: Tracer | None = None
        self._last: tuple[bytes, Picture] | None = None

    def render(self, room: Room, pose: Pose, stamp: float = 0.0) -> Shot:
        if self._tracer is None or self._tracer.room is not room:
            self._tracer, self._last = Tracer(room), None
        place = pose.rotation.tobytes() + pose.position.tobytes()
        if self._last is None or self._last[0] != place:
            self._last = place, self._tracer.trace(pose, self.intrinsics)
        return Shot(*self._sensor.sense(self._last[1]), stamp, self.intrinsics, room, pose)
