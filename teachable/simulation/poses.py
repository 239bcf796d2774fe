"""Where the camera is, and how it moves."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from teachable.simulation.meshes import turn, unit

TABLE_HEIGHT = 0.72
EYE_HEIGHT = 1.35
EYE_DISTANCE = 0.75


@dataclass(frozen=True, eq=False)
class Pose:
    """The camera in the room.

    Attributes:
        rotation: (3, 3) whose columns are the optical axes: right, down and forward.
        position: (3,) in metres.
    """

    rotation: np.ndarray
    position: np.ndarray

    @property
    def matrix(self) -> np.ndarray:
        """(4, 4), as `Frame.pose` takes it."""
        return np.vstack([np.column_stack([self.rotation, self.position]), [0, 0, 0, 1]])


def look_at(eye: ArrayLike, target: ArrayLike) -> Pose:
    """A level camera at `eye` with `target` in the middle of its picture."""
    position = np.array(eye, float)
    forward = np.array(target, float) - position
    if not forward.any():
        raise ValueError(f"the camera cannot look at its own position {position}")
    right = unit(np.cross(forward, (0, 0, 1))) if forward[:2].any() else np.array([1.0, 0.0, 0.0])
    return Pose(np.column_stack([right, np.cross(unit(forward), right), unit(forward)]), position)


def facing_table(azimuth: float = 0.0, distance: float = EYE_DISTANCE, height: float = EYE_HEIGHT) -> Pose:
    """Looking at the main table from `azimuth` degrees to the right of its front."""
    return look_at(turn("z", azimuth) @ (0, -distance, height), (0, 0, TABLE_HEIGHT + 0.05))


def orbit(count: int, start: float = -20.0, end: float = 20.0) -> list[Pose]:
    """Going round the main table, from one azimuth to another."""
    return [facing_table(azimuth) for azimuth in np.linspace(start, end, count)]


def drive_past(count: int, length: float = 1.0) -> list[Pose]:
    """Driving along the main table without turning, so that things enter and leave the picture."""
    middle = facing_table()
    offsets = np.linspace(-length / 2, length / 2, count)
    return [Pose(middle.rotation, np.add(middle.position, (offset, 0, 0))) for offset in offsets]


def down_corridor(count: int, length: float = 1.5) -> list[Pose]:
    """Driving forward along the corridor."""
    return [look_at((0, y, EYE_HEIGHT), (0, y + 2, 0.3)) for y in np.linspace(-length, 0, count)]
