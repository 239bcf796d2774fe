"""The surface beneath each part, and how high the part is above it."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from object_views.kernel import kernel
from object_views.segmentation.step2_background.support_planes import Background
from object_views.segmentation.step3_parts.parts import Parts

OVERHANG = 0.15
"""How far beyond the seen part of a surface the centre of a thing on it may be, in metres."""
MAX_SUNK = 0.4
"""Glass and reflections make a thing seem to reach this share of its height below the table."""
CONTACT = 0.02
"""A part this near its surface, in metres beyond the clearance, stands on it."""


class Contact(NamedTuple):
    """How each of k parts relates to the surface beneath it.

    Attributes:
        support: (k,) index of that surface, or -1.
        bottom, middle, top: (k,) least, mean and greatest height above it.
        clearance: (k,) the height that its noise reaches.
        inset: (k,) how far inside its outline the part's centre is.
        grounded: (k,) whether the part is seen to reach down to it.
    """

    support: np.ndarray
    bottom: np.ndarray
    middle: np.ndarray
    top: np.ndarray
    clearance: np.ndarray
    inset: np.ndarray
    grounded: np.ndarray


def find_contact(parts: Parts, background: Background) -> Contact:
    """Return the highest surface under each part."""
    count = len(parts.area)
    bottom, middle, top, clearance, inset = np.full((5, count), np.inf)
    contact = Contact(np.full(count, -1), bottom, middle, top, clearance, inset, np.zeros(count, bool))
    for index, support in enumerate(background.supports):
        level = support.height_under(parts.center)
        _place(contact, parts, index, level, support.clearance(parts.depth), support.inset(parts.center))
    return contact


@kernel
def _place(
    contact: Contact, parts: Parts, index: int, level: np.ndarray, clearance: np.ndarray, inset: np.ndarray
) -> None:
    """Give support `index` to the parts over it that have none yet."""
    for part in range(len(level)):
        bottom, top = parts.low[part, 2] - level[part], parts.high[part, 2] - level[part]
        sunk = max(3 * clearance[part], MAX_SUNK * top if inset[part] > CONTACT else 0)
        if contact.support[part] < 0 and bottom > -sunk and inset[part] > -OVERHANG:
            contact.support[part], contact.bottom[part], contact.top[part] = index, bottom, top
            contact.middle[part] = parts.center[part, 2] - level[part]
            contact.clearance[part], contact.inset[part] = clearance[part], inset[part]
            contact.grounded[part] = bottom < clearance[part] + CONTACT
