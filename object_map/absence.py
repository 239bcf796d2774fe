"""Whether a thing that was not found is gone, hidden or out of view, by what a frame's depth says."""

from __future__ import annotations

import math
from collections.abc import Collection, Iterable
from enum import Enum, auto
from functools import cached_property

import numpy as np

from object_map.entry import LONGEST_FRAME_S, MARGIN, SIZE_RATIO, Entry, contains, diagonal, same_spot
from object_map.inventory import Inventory
from object_views import Box, Frame
from object_views.kernel import kernel

POINTS, MOST_RAYS = 160 * 120, 400
"""So many rays are taken of a frame, and at most so many of them are followed through a box."""
FEWEST_RAYS = 6
OFF_CENTER = 0.3
"""A box is in view if so many rays cross it, and their mean is off centre by this share of its radius."""
NOISE, NOISE_GROWTH = 0.008, 0.003
"""Depth is right to within the first, in metres, plus the second times the square of the distance."""
POSE_ERROR = 0.02
"""A point this far outside a box, in metres, may still be of its thing."""
HIDDEN_SHARE, OCCUPIED_SHARE = 0.3, 0.1
"""The shares of a box's rays that must end before it, and in its upper part."""
CHECKED_RANGE = 3.0
"""Spots are looked at within this many metres."""
CHECKED_SPOTS, CHECK_PERIOD_S = 4, 0.09
"""This many spots in view are looked at in turn, at most this often. That bounds the cost of a frame."""
EMPTY_S = 0.39
"""An entry goes after this long if its spot is empty, or a thing of another shape stands there."""
REPLACED_S = 0.79
"""All that depth shows there is of things that came later and have other labels."""
UNDETECTED_S, UNDETECTED_NAMED_S = 1.5, 20.0
"""It is not found in plain view. The second holds where it has a label, and depth shows something there."""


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
        pose: (4, 4), the frame's.
        viewpoint: (3,) position of the sensor in the fixed frame.
    """

    def __init__(self, frame: Frame) -> None:
        if frame.pose is None:
            raise ValueError("the frame has no pose")
        self._frame, self.pose = frame, frame.pose
        self._rotation = frame.pose[:3, :3]
        self._origin = np.zeros(3) if frame.viewpoint is None else frame.viewpoint
        self.viewpoint = self._rotation @ self._origin + frame.pose[:3, 3]

    def points(self, count: int) -> np.ndarray:
        """Return about so many (N, 3) points, in the frame's own axes."""
        directions, lengths = self._sample(count)
        return (directions * lengths).T + self._origin

    def may_show(self, positions: np.ndarray) -> np.ndarray:
        """Tell which of (N, 3) positions lie in the cone round the field of view."""
        directions = self._sample(POINTS // 50)[0]
        if not directions.size:
            return np.zeros(len(positions), bool)
        axis = directions.sum(axis=1)
        offsets = (positions - self.viewpoint) @ self._rotation
        return offsets @ axis >= (axis @ directions).min() * np.linalg.norm(offsets, axis=1)

    def look_at(self, box: Box, ignoring: Iterable[Box] = ()) -> Spot:
        """Follow the rays that cross a box, and tell where they end, as if the other boxes were empty."""
        directions, lengths = self._rays
        center, radius = (box.center - self.viewpoint) @ self._rotation, diagonal(box) / 2
        distance = math.hypot(*center.tolist())
        if distance <= radius:
            return Spot.OUT_OF_VIEW
        near = np.flatnonzero(center.astype(np.float32) @ directions > math.sqrt(distance**2 - radius**2))
        near = near[:: len(near) // MOST_RAYS + 1]
        directions, lengths = directions[:, near].T, lengths[near]
        for other in ignoring:
            offsets = (directions * lengths[:, None]) @ self._rotation.T + self.viewpoint - other.center
            lengths[(np.abs(offsets @ other.axes) <= other.size / 2 + POSE_ERROR).all(axis=1)] += distance
        # From here on, in the box's axes.
        rays = directions @ (self._rotation.T @ box.axes)
        origin = (self.viewpoint - box.center) @ box.axes
        noise, height = NOISE + NOISE_GROWTH * distance**2, box.size[2]
        upper_part = max(noise, height / 4) - height / 2
        ends = _ray_ends(rays, lengths, origin, box.size / 2, upper_part)
        total, crossing, before, inside, raised = ends
        off_center = math.hypot(*(origin + distance * total / max(crossing, 1)))
        if crossing < FEWEST_RAYS or off_center > OFF_CENTER * radius:
            return Spot.OUT_OF_VIEW  # The image's edge cuts it, or part of it gives no depth.
        if before > HIDDEN_SHARE * crossing:
            return Spot.HIDDEN
        if height < 3 * noise:
            return Spot.FLAT if inside > OCCUPIED_SHARE * crossing else Spot.EMPTY
        return Spot.OCCUPIED if raised > OCCUPIED_SHARE * crossing else Spot.EMPTY

    @cached_property
    def _rays(self) -> tuple[np.ndarray, np.ndarray]:
        return self._sample(POINTS)

    def _sample(self, count: int) -> tuple[np.ndarray, np.ndarray]:
        """Return the (3, N) unit directions, in the frame's own axes, and the (N,) lengths."""
        points = self._frame.points
        step = round((points.size / 3 / count) ** (1 / (points.ndim - 1))) or 1
        if points.ndim == 2:
            points, step = points[None], step | 1  # An even step could keep to a few columns of the image.
        return _rays_to(points, step, *self._origin.tolist())


@kernel
def _rays_to(points: np.ndarray, step: int, x: float, y: float, z: float) -> tuple[np.ndarray, np.ndarray]:
    most = (points.shape[0] // step + 1) * (points.shape[1] // step + 1)
    directions, lengths, count = np.empty((3, most), np.float32), np.empty(most, np.float32), 0
    for row in range(0, points.shape[0], step):
        for column in range(0, points.shape[1], step):
            px, py, pz = points[row, column, 0], points[row, column, 1], points[row, column, 2]
            length = math.sqrt((px - x) ** 2 + (py - y) ** 2 + (pz - z) ** 2)
            if 0 < length < math.inf and (px or py or pz):
                scale = 1 / length
                directions[0, count] = scale * (px - x)
                directions[1, count] = scale * (py - y)
                directions[2, count] = scale * (pz - z)
                lengths[count] = length
                count += 1
    return directions[:, :count], lengths[:count]


@kernel
def _ray_ends(
    rays: np.ndarray, lengths: np.ndarray, origin: np.ndarray, half: np.ndarray, upper_part: float
) -> tuple[np.ndarray, int, int, int, int]:
    """Of the rays that cross a box, return sum and number, and how many end before, in and high in it."""
    total = np.zeros(3)
    crossing = before = inside = raised = 0
    for ray in range(len(rays)):
        entering, leaving, ends_inside = -math.inf, math.inf, True
        for axis in range(3):
            low, high = -half[axis] - origin[axis], half[axis] - origin[axis]
            entering = max(entering, min(low / rays[ray, axis], high / rays[ray, axis]))
            leaving = min(leaving, max(low / rays[ray, axis], high / rays[ray, axis]))
            ends_inside &= low - POSE_ERROR <= rays[ray, axis] * lengths[ray] <= high + POSE_ERROR
        if entering <= leaving:
            for axis in range(3):
                total[axis] += rays[ray, axis]
            crossing += 1
            before += not ends_inside and lengths[ray] < entering
            inside += ends_inside
            raised += ends_inside and origin[2] + rays[ray, 2] * lengths[ray] > upper_part
    return total, crossing, before, inside, raised


def check_spots(inventory: Inventory, depth: DepthSample, in_sight: Collection[Entry], now: float) -> None:
    """Look at the spots in view whose things were not found, those that have waited longest first."""
    table = inventory.table
    rows = table.within(depth.viewpoint, CHECKED_RANGE)
    rows = rows[table.column("checked_at", rows) < now]
    if not len(rows):
        return
    rows = rows[depth.may_show(table.centers(rows))]
    for entry in table.at(rows[np.argsort(table.column("checked_at", rows))[:CHECKED_SPOTS]]):
        if entry in table and entry not in in_sight:
            seconds = min(now - entry.checked_at, LONGEST_FRAME_S)
            entry.absence += seconds / _seconds_until_gone(entry, depth, in_sight)
            entry.checked_at = now
            table.put(entry)
            if entry.absence >= 1:
                inventory.retire(entry)


def _seconds_until_gone(entry: Entry, depth: DepthSample, in_sight: Collection[Entry]) -> float:
    """Return for how long frames must be like this one; infinite if it says nothing against the entry."""
    spot = depth.look_at(entry.box)
    if spot is Spot.EMPTY:
        return EMPTY_S
    if spot is Spot.OUT_OF_VIEW:
        return math.inf
    neighbours = [other for other in in_sight if same_spot(other.box, entry.box)]
    newcomers = [other for other in neighbours if other.arrived_at > entry.seen_at and other.standing_s]
    if any(_has_taken_the_spot(other, entry) for other in newcomers):
        return REPLACED_S
    if spot is Spot.HIDDEN:
        return math.inf
    named = [other.box for other in newcomers if other.category]
    if named and depth.look_at(entry.box, ignoring=named) is Spot.EMPTY:
        return REPLACED_S
    if entry.category and any(same_spot(other.box, entry.box, 0.0) for other in neighbours):
        return math.inf  # That may be this thing, cut out together with a neighbour or only in part.
    if math.dist(entry.box.center, depth.viewpoint) > 1.1 * entry.farthest:
        return math.inf
    return UNDETECTED_NAMED_S if entry.category and spot is Spot.OCCUPIED else UNDETECTED_S


def _has_taken_the_spot(newcomer: Entry, entry: Entry) -> bool:
    """A much smaller one may be a part of the thing, and one that is cut off may be anything."""
    is_part = diagonal(entry.box) > SIZE_RATIO * diagonal(newcomer.box) and not newcomer.category
    return newcomer.whole and not is_part and contains(newcomer.box, entry.box.center, MARGIN / 3)
