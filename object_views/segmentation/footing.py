"""The surface beneath each part, and how high the part is above it."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from object_views.kernel import kernel
from object_views.segmentation.parts import Parts
from object_views.segmentation.room import Room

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
    """Give support `index` the parts above it that have none yet: first those over it, then what rests on them."""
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
