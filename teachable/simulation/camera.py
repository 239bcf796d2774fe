"""The simulated RGB-D camera, with the faults of structured light."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from object_views import Box, Frame
from object_views.kernel import kernel
from object_views.layouts import Intrinsics, frame_from_depth
from teachable.simulation.poses import Pose
from teachable.simulation.rooms import Room
from teachable.simulation.tracer import Picture, Tracer

MIN_RANGE_M, MAX_RANGE_M = 0.25, 6.0
NOISE_FLOOR_M, NOISE_GROWTH_PER_M = 0.0005, 0.0009
"""Depth noise has the deviation floor + growth × depth², before it is quantised."""
DISPARITY_STEPS_M = 360.0
"""Depth is this over a whole number, so its steps are 2.8 mm at 1 m and 11 mm at 2 m."""
BASELINE_M = 0.04
"""The projector is this far right of the lens, and leaves a shadow to the left of each object."""
GRAZING_COSINE = 0.14
"""Surfaces seen at more than about 82 degrees return no depth."""
RAGGED_DEVIATIONS = 1.3
"""Where the noise is larger than this, a pixel at an edge takes its neighbour's depth."""
EDGE_M = 0.02
COLOR_NOISE = 2.0
EXPOSURE_FLICKER = 0.008
NOISE_MARGIN = 128
FRAME_ID = "simulated_camera_optical_frame"
FOCAL_LENGTH_PER_ROW = 525 / 480
"""A Kinect's vertical field of view, 49 degrees, at any resolution."""


class Sensor:
    """Adds noise, by cutting a window out of fields that are drawn once."""

    def __init__(self, width: int, height: int, focal_length: float, seed: int) -> None:
        self._random = np.random.default_rng(seed)
        self._focal_length = focal_length
        shape = (height + NOISE_MARGIN, width + NOISE_MARGIN)
        white = self._random.standard_normal(shape, np.float32)
        blotches = cv2.GaussianBlur(white, (0, 0), 1.5)  # Block matching makes neighbours err together.
        field = blotches / blotches.std() + 0.4 * white
        self._depth_noise = field / field.std()
        self._color_noise = np.rint(self._random.normal(0, COLOR_NOISE, (*shape, 3))).astype(np.int8)

    def sense(self, picture: Picture) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Return uint16 depth in millimetres, RGB colour, and the label of what each pixel measured."""
        height, width = picture.depth.shape
        top, left = self._random.integers(NOISE_MARGIN, size=2)
        window = np.s_[top : top + height, left : left + width]
        depth, labels = _measure(
            picture.depth, picture.facing, picture.labels, self._depth_noise[window], self._focal_length
        )
        exposure = 1 + self._random.normal(0, EXPOSURE_FLICKER)
        focused = cv2.GaussianBlur(picture.color, (3, 3), 0.5)
        color = cv2.addWeighted(focused, exposure, self._color_noise[window], 1, 0, dtype=cv2.CV_8U)
        return depth, color, labels


@kernel
def _measure(
    depth: np.ndarray, facing: np.ndarray, labels: np.ndarray, noise: np.ndarray, focal_length: float
) -> tuple[np.ndarray, np.ndarray]:
    height, width = depth.shape
    millimetres = np.zeros((height, width), np.uint16)
    measured_labels = labels.copy()
    for row in range(height):
        lit_up_to = np.inf  # The leftmost column of the projector that a nearer surface has taken.
        for column in range(width - 1, -1, -1):
            z, deviations = depth[row, column], noise[row, column]
            if z == 0:
                continue
            projector_column = column - focal_length * BASELINE_M / z
            in_shadow = projector_column > lit_up_to + 0.5
            lit_up_to = min(lit_up_to, projector_column)
            if in_shadow or facing[row, column] < GRAZING_COSINE * (1 + 0.3 * deviations):
                continue
            if abs(deviations) > RAGGED_DEVIATIONS:
                step = 1 if deviations > 0 else -1
                other = min(max(row + step, 0), height - 1), min(max(column + step, 0), width - 1)
                if abs(depth[other] - z) > EDGE_M * z * z:
                    z, measured_labels[row, column] = depth[other], labels[other]
            if MIN_RANGE_M <= z <= MAX_RANGE_M:
                z += deviations * (NOISE_FLOOR_M + NOISE_GROWTH_PER_M * z * z)
                millimetres[row, column] = int(
                    1000 * DISPARITY_STEPS_M / int(DISPARITY_STEPS_M / z + 0.5) + 0.5
                )
    return millimetres, measured_labels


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
