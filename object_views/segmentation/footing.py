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
PILE_OVERHANG = 0.25
"""The same for what rests on such a thing."""
MAX_SUNK = 0.4
"""Glass and reflections make a thing seem to reach this share of its height below the table."""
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


def find_footing(parts: Parts, room: Room) -> Footing:
    """Return the highest surface under each part."""
    count = len(parts.area)
    bottom, top, clearance, inset = np.full((4, count), np.inf)
    footing = Footing(np.full(count, -1), bottom, top, clearance, inset, np.zeros(count, bool))
    for index, support in enumerate(room.supports):
        level = support.height_under(parts.center)
        _place(footing, parts, index, level, support.clearance(parts.depth), support.inset(parts.center))
    return footing


@kernel
def _place(
    footing: Footing, parts: Parts, index: int, level: np.ndarray, clearance: np.ndarray, inset: np.ndarray
) -> None:
    """Give support `index` to parts that have none yet: those over it, then what rests on them."""
    for resting in (False, True):
        for part in range(len(level)):
            bottom, top = parts.low[part, 2] - level[part], parts.high[part, 2] - level[part]
            if footing.support[part] >= 0 or bottom < -max(MAX_SUNK * top, 3 * clearance[part]):
                continue
            if bottom < -3 * clearance[part] and inset[part] < OVERHANG:
                continue  # It goes down past the edge.
            grounded, overhang = bottom < clearance[part] + CONTACT, OVERHANG
            if grounded:
                overhang += (
                    min(parts.high[part, 0] - parts.low[part, 0], parts.high[part, 1] - parts.low[part, 1])
                    / 2
                )
            for other in range(len(level) if resting else 0):
                if parts.rests_on[part, other] and footing.support[other] == index:
                    overhang = PILE_OVERHANG
            if inset[part] > -overhang:
                footing.support[part], footing.bottom[part], footing.top[part] = index, bottom, top
                footing.clearance[part], footing.inset[part], footing.grounded[part] = (
                    clearance[part],
                    inset[part],
                    grounded,
                )


@kernel
def hides_its_base(surface: Surface, parts: Parts, footing: Footing, up: np.ndarray) -> np.ndarray:
    """Return (k,) whether the plumb line under each part lies behind the part itself, or in holes.

    Such a part may well reach down to its surface: a camera straight above a box sees only the lid.
    """
    points, width = surface.points, surface.width
    hides = footing.support >= 0
    for part in range(len(hides)):
        cells = parts.members[parts.starts[part] : parts.starts[part + 1] : 4]
        x = y = z = row = column = 0.0
        for i in cells:
            x, y, z = (
                x + points[i, 0] / len(cells),
                y + points[i, 1] / len(cells),
                z + points[i, 2] / len(cells),
            )
            row, column = row + i // width / len(cells), column + i % width / len(cells)
        for share in (0.2, 0.5, 0.8):
            drop = parts.center[part, 2] - parts.low[part, 2] + share * footing.bottom[part]
            depth = z - drop * up[2]
            v = row + ((y - drop * up[1]) / depth - y / z) / surface.cell_angle
            u = column + ((x - drop * up[0]) / depth - x / z) / surface.cell_angle
            inside = depth > 0 and 0 <= v < len(points) // width and 0 <= u < width
            j = int(v) * width + int(u) if inside else 0
            hides[part] &= inside and (parts.labels[j] == part or points[j, 2] == 0)
    return hides
