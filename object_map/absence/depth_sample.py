"""What a frame's depth says about a spot where nothing was found."""

from __future__ import annotations

import math
from enum import Enum, auto
from functools import cached_property

import numpy as np

from object_map.geometry import diagonal
from object_views import Box, Frame

POINTS = 160 * 120

FEWEST_RAYS = 6
OFF_CENTER = 0.3
"""A box is in view if so many rays cross it, and their mean is off centre by this share of its radius."""

NOISE, NOISE_GROWTH = 0.008, 0.003
"""Depth is right to within the first, in metres, plus the second times the square of the distance."""

POSE_ERROR = 0.02
"""A point this far outside a box, in metres, may still be of its thing."""

HIDDEN_SHARE, OCCUPIED_SHARE = 0.3, 0.1
"""The shares of a box's rays that must end before it, and in its upper part."""


class Spot(Enum):
    OUT_OF_VIEW = auto()
    HIDDEN = auto()
    OCCUPIED = auto()
    FLAT = auto()
    """In plain view, but the thing is so low that depth cannot tell it from what it lay on."""
    EMPTY = auto()


class DepthSample:
    """About `POINTS` rays of a frame that has a pose. It needs neither intrinsics nor a pixel layout.

    Attributes:
        viewpoint: (3,) position of the sensor in the fixed frame.
    """

    def __init__(self, frame: Frame) -> None:
        if frame.pose is None:
            raise ValueError("the frame has no pose")
        self._frame = frame
        self._rotation = frame.pose[:3, :3]
        self._origin = np.zeros(3) if frame.viewpoint is None else frame.viewpoint
        self.viewpoint = self._rotation @ self._origin + frame.pose[:3, 3]

    def may_show(self, positions: np.ndarray) -> np.ndarray:
        """Tell which of (N, 3) positions lie in the cone round the field of view."""
        directions = self._sample(POINTS // 50)[0]
        if not directions.size:
            return np.zeros(len(positions), bool)
        axis = directions.sum(axis=1)
        offsets = (positions - self.viewpoint) @ self._rotation
        return offsets @ axis >= (axis @ directions).min() * np.linalg.norm(offsets, axis=1)

    def look_at(self, box: Box) -> Spot:
        """Follow the rays that cross a box, and tell where they end."""
        directions, lengths = self._rays
        center, radius = (box.center - self.viewpoint) @ self._rotation, diagonal(box) / 2
        distance = math.hypot(*center)
        if distance <= radius:
            return Spot.OUT_OF_VIEW
        near = np.flatnonzero(center.astype(np.float32) @ directions > math.sqrt(distance**2 - radius**2))
        near = near[:: len(near) // 400 + 1]
        # From here on, in the box's axes.
        rays, lengths = box.axes.T @ self._rotation @ directions[:, near], lengths[near]
        origin, half = ((self.viewpoint - box.center) @ box.axes)[:, None], box.size[:, None] / 2
        with np.errstate(divide="ignore", invalid="ignore"):
            low, high = (-half - origin) / rays, (half - origin) / rays
        entering = np.minimum(low, high).max(axis=0)
        crossing = np.flatnonzero(entering <= np.maximum(low, high).min(axis=0))
        if len(crossing) < FEWEST_RAYS:
            return Spot.OUT_OF_VIEW
        rays, lengths, entering = rays[:, crossing], lengths[crossing], entering[crossing]
        if math.hypot(*(origin[:, 0] + distance * rays.mean(axis=1))) > OFF_CENTER * radius:
            return Spot.OUT_OF_VIEW  # The image's edge cuts it, or part of it gives no depth.
        ends, noise, height = origin + rays * lengths, NOISE + NOISE_GROWTH * distance**2, box.size[2]
        inside = (np.abs(ends) <= half + POSE_ERROR).all(axis=0)
        if np.count_nonzero(~inside & (lengths < entering)) > HIDDEN_SHARE * len(crossing):
            return Spot.HIDDEN
        if height < 3 * noise:
            return Spot.FLAT if np.count_nonzero(inside) > OCCUPIED_SHARE * len(crossing) else Spot.EMPTY
        raised = inside & (ends[2] + height / 2 > max(noise, height / 4))
        return Spot.OCCUPIED if np.count_nonzero(raised) > OCCUPIED_SHARE * len(crossing) else Spot.EMPTY

    @cached_property
    def _rays(self) -> tuple[np.ndarray, np.ndarray]:
        return self._sample(POINTS)

    def _sample(self, count: int) -> tuple[np.ndarray, np.ndarray]:
        """Return the (3, N) unit directions, in the frame's own axes, and the (N,) lengths."""
        points = self._frame.points
        step = round((points.size / 3 / count) ** (1 / (points.ndim - 1))) or 1
        sample = points[::step, ::step] if points.ndim == 3 else points[:: step | 1]
        offsets = np.moveaxis(sample, -1, 0).reshape(3, -1)
        measured = np.abs(offsets).sum(axis=0)
        offsets = offsets.compress((measured > 0) & (measured < np.inf), axis=1)
        offsets -= self._origin.astype(np.float32)[:, None]
        lengths = np.sqrt(np.einsum("ij,ij->j", offsets, offsets))
        return offsets / np.maximum(lengths, 1e-6), lengths
