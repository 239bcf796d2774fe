"""Quarter turns of a range image, so that it does not matter how a camera is mounted."""

from __future__ import annotations

import cv2
import numpy as np

from object_views.grid.grid import RangeImage

EVERY = 4
"""Slopes are taken between cells so far apart."""
_ROTATIONS = {1: cv2.ROTATE_90_COUNTERCLOCKWISE, 2: cv2.ROTATE_180, 3: cv2.ROTATE_90_CLOCKWISE}


def usual_turns(cells: RangeImage) -> int:
    """Return the quarter turns to the left after which steep surfaces recede upwards, as a table does."""
    height, width = (side // EVERY for side in cells.depth.shape)
    depth = np.where(cells.depth > 0, cells.depth, np.nan)
    depth = np.log(cv2.resize(depth, (max(width, 1), max(height, 1)), interpolation=cv2.INTER_AREA))
    votes = []
    for axis, pitch in ((0, cells.rays[3]), (1, cells.rays[1])):
        slopes = np.diff(depth, axis=axis) / (EVERY * pitch)
        slopes = slopes[abs(slopes) < 6]  # Anything steeper is a jump from one surface to another.
        votes.append((slopes**3 / (1 + slopes**2) ** 1.5).sum())
    down, right = votes
    return int(np.argmax([-down, right, down, -right]))


def turned(image: np.ndarray, turns: int) -> np.ndarray:
    """As `np.rot90`, but contiguous."""
    return cv2.rotate(image, _ROTATIONS[turns % 4]) if turns % 4 else image


def turned_cells(cells: RangeImage, turns: int) -> RangeImage:
    rays, (height, width) = cells.rays, cells.depth.shape
    for _ in range(turns % 4):
        rays = np.array([rays[2], rays[3], -rays[0] - rays[1] * (width - 1), rays[1]])
        height, width = width, height
    return RangeImage(turned(cells.depth, turns), turned(cells.colors, turns), rays)
