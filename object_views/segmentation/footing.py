"""The surface beneath each part, and how high the part is above it."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from object_views.kernel import kernel
from object_views.segmentation.parts import Parts
from object_views.segmentation.room import Room
from object_views.segmentation.surface import Surface

OVERHANG = 0.04
"""How far beyond the seen part of a surface the centre of a thing on it may be, in metres."""
CONTACT = 0.02
"""A part this near its surface, in metres beyond the clearance, stands on it."""


class Footing(NamedTuple):
    """How each of k parts relates to the room.

    Attributes:
        support: (k,) index of the surface beneath, or -1.
        bottom, top: (k,) heights above it.
        clearance: (k,) the height that its noise reaches.
        inset: (k,) how far inside its outline the part's centre is.
        grounded: (k,) whether the part is seen to reach down to it.
    """

    support: np.ndarray
    bottom: np.ndarray
    top: np.ndarray
    clearance: np.ndarray
    inset: np.ndarray
    grounded: np.ndarray


def find_footing(surface: Surface, parts: Parts, room: Room) -> Footing:
    """Return the highest surface under each part."""
    count = len(parts.area)
    support, clearance, inset = np.full(count, -1), np.zeros(count), np.zeros(count)
    bottom, top = np.full(count, np.inf), np.full(count, np.inf)
    for index, each in enumerate(room.supports):
        lowest, highest, beside = _heights(
            surface, parts.members, parts.starts, each.plane.normal, each.plane.distance, each.number
        )
        noise = each.clearance(parts.depth)
        for part in np.flatnonzero((support < 0) & (lowest > -noise)).tolist():
            inset[part] = each.inset(parts.center[part])
            if inset[part] > -OVERHANG * (3 if beside[part] else 1):
                support[part], bottom[part], top[part], clearance[part] = (
                    index,
                    lowest[part],
                    highest[part],
                    noise[part],
                )
    return Footing(support, bottom, top, clearance, inset, bottom < clearance + CONTACT)


@kernel
def _heights(
    surface: Surface,
    members: np.ndarray,
    starts: np.ndarray,
    normal: np.ndarray,
    distance: float,
    number: int,
) -> tuple[np.ndarray, ...]:
    """Return each part's least and greatest height above a plane, and whether it runs into that plane's cells."""
    points, kinds, width = surface.points, surface.kinds, surface.width
    count = len(starts) - 1
    lowest, highest, beside = np.full(count, np.inf), np.full(count, -np.inf), np.zeros(count, np.bool_)
    for part in range(count):
        for i in members[starts[part] : starts[part + 1]]:
            height = normal[0] * points[i, 0] + normal[1] * points[i, 1] + normal[2] * points[i, 2] + distance
            lowest[part], highest[part] = min(lowest[part], height), max(highest[part], height)
            if height < CONTACT:
                beside[part] |= number in (kinds[i - 1], kinds[i + 1], kinds[i - width], kinds[i + width])
    return lowest, highest, beside
