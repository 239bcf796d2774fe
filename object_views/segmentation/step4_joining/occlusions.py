"""Objects that something in front of them cuts in two."""

from __future__ import annotations

import numpy as np

from object_views.kernel import kernel
from object_views.segmentation.step3_parts.foreground import Foreground
from object_views.segmentation.step3_parts.parts import Parts

TANGENT_CELLS, MIN_TANGENT_CELLS = 8, 3
MAX_GAP = 0.2
"""The widest occluder, in metres."""
KINK = 0.25
"""How far, in radians, a surface may turn from the line to its continuation."""
MIN_LINES, MIN_SHARE = 5, 0.4
"""So many rows or columns, and this share of the smaller piece's, must continue into the other piece."""
ALIKE = 0.35
"""The pieces must have this share of their colours in common. The two ends of a printed box differ."""


def find_continuations(foreground: Foreground, parts: Parts, max_size: float) -> list[tuple[int, int]]:
    """Return the pairs of parts whose surfaces line up behind what lies between them."""
    votes = _vote(foreground, parts.labels, parts.border, len(parts.area))
    pairs = []
    for direction, a, b in np.argwhere(votes >= MIN_LINES).tolist():
        lines = min(np.ptp(np.divmod(parts.cells(part), foreground.width)[direction]) + 1 for part in (a, b))
        size = np.maximum(parts.high[a], parts.high[b]) - np.minimum(parts.low[a], parts.low[b])
        if (
            votes[direction, a, b] > MIN_SHARE * lines
            and parts.likeness(a, b) > ALIKE
            and size.max() < max_size
        ):
            pairs.append((a, b))
    return pairs


@kernel
def _vote(foreground: Foreground, labels: np.ndarray, border: np.ndarray, count: int) -> np.ndarray:
    """Return (2, k, k): in how many rows, and columns, one part carries on as the other."""
    points = foreground.points
    votes = np.zeros((2, count, count), np.int32)
    for direction in range(2):
        stride, linked = foreground.width if direction else 1, foreground.linked[direction]
        for cell in border:
            i = int(np.int64(cell))
            if labels[i + stride] == labels[i]:
                continue
            before = _follow(labels, linked, i, -stride)
            if before < MIN_TANGENT_CELLS:
                continue
            z = points[i, 2]
            # Inverse depth is linear on a plane.
            slope = (1 / z - 1 / points[i - before * stride, 2]) / before
            room = (
                (len(labels) - 1 - i) // stride if direction else foreground.width - 1 - i % foreground.width
            )
            for steps in range(2, min(int(MAX_GAP / (z * foreground.cell_angle)), room)):
                j = i + steps * stride
                if points[j, 2] == 0:
                    continue
                behind = points[j, 2] - 1 / max(1 / z + slope * steps, 1e-3)
                tolerance = z * (2 * foreground.noise * z + KINK * steps * foreground.cell_angle)
                if behind > 2 * tolerance or labels[j] == labels[i]:
                    break
                if labels[j] >= 0 and labels[j] != labels[j - stride] and behind > -2 * tolerance:
                    after = _follow(labels, linked, j, stride)
                    if (
                        after >= MIN_TANGENT_CELLS
                        and _in_line(points, i - before * stride, i, j)
                        and _in_line(points, i, j, j + after * stride)
                    ):
                        votes[direction, labels[i], labels[j]] += 1
                        break
    return votes


@kernel
def _follow(labels: np.ndarray, linked: np.ndarray, i: int, stride: int) -> int:
    """Return how many steps from cell `i` stay on its part without a jump."""
    steps = 0
    while steps < TANGENT_CELLS and labels[i + stride] == labels[i] and linked[min(i, i + stride)]:
        i, steps = i + stride, steps + 1
    return steps


@kernel
def _in_line(points: np.ndarray, a: int, b: int, c: int) -> bool:
    product = first = second = 0.0
    for axis in range(3):
        u, v = points[b, axis] - points[a, axis], points[c, axis] - points[b, axis]
        product, first, second = product + u * v, first + u * u, second + v * v
    return product > np.cos(KINK) * np.sqrt(first * second)
