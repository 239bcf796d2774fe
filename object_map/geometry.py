"""Comparisons of boxes."""

from __future__ import annotations

import math

import numpy as np

from object_views import Box

MARGIN = 0.05
"""Two sightings of one thing lie this near each other's boxes, in metres, despite the error of the poses."""

SIZE_RATIO = 1.5
"""Their diagonals differ by less than this factor, unless part of the thing is out of view."""


def diagonal(box: Box) -> float:
    return math.hypot(*box.size.tolist())


def distance(one: np.ndarray, other: np.ndarray) -> float:
    return math.dist(one.tolist(), other.tolist())


def contains(box: Box, point: np.ndarray, margin: float = 0.0) -> bool:
    offsets, sizes = ((point - box.center) @ box.axes).tolist(), box.size.tolist()
    return all(abs(offset) <= size / 2 + margin for offset, size in zip(offsets, sizes, strict=True))


def same_spot(one: Box, other: Box, margin: float = MARGIN) -> bool:
    """Whether the centre of either box is in the other."""
    return contains(one, other.center, margin) or contains(other, one.center, margin)
