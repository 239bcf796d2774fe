"""Which parts are things that stand on a surface, and not furniture or something in the air."""

from __future__ import annotations

import numpy as np

from object_views.kernel import kernel
from object_views.segmentation.step2_background.support_planes import Background
from object_views.segmentation.step3_parts.contact import Contact
from object_views.segmentation.step3_parts.foreground import Foreground
from object_views.segmentation.step3_parts.parts import NEAR, Parts
from object_views.segmentation.step6_selection.surroundings import Surroundings, find_surroundings

UNSEEN_BASE = 0.08
"""So much of a thing's base, in metres, may have no depth, as glass and black plastic have none."""
EDGE = 0.07
"""A thing that is seen to meet its surface may be this far beyond what is seen of it, in metres."""
SLIM, LEG_HEIGHT, ARM_LENGTH = 0.09, 0.38, 0.25
"""Arms and legs are narrower than the first, in metres. Legs are taller than the second, and arms longer."""
HIGHEST_PILE = 1.3
"""Piles of things reach this many times `max_size`. What ends higher up is a shelf, or on one."""


def find_standing(
    foreground: Foreground, parts: Parts, contact: Contact, background: Background, max_size: float
) -> np.ndarray:
    """Return (k,) whether each part is a thing on a surface, or on another such thing."""
    around = find_surroundings(foreground, parts, contact)
    furniture = _is_out_of_place(parts, contact, around, background, max_size)
    over = contact.inset > 0
    firm = contact.grounded & (over | ((around.on_support > parts.outline / 8) & (contact.inset > -EDGE)))
    firm |= (over | around.cut) & _hides_its_base(foreground, parts, contact, background.axes[2])
    firm &= ~furniture
    above = parts.center[:, None, 2] > parts.center[:, 2]
    loose = ~firm & ~(over & (parts.rests_on & above)[:, firm].any(axis=1))
    meets = (parts.gap < NEAR) | (parts.gap.T < NEAR)
    furniture = _spread(furniture, meets, loose)
    under_furniture = (
        (meets | ((parts.hidden > 0) & (contact.support[:, None] > 0)))
        & (parts.high[:, None, 2] < parts.center[:, 2] + NEAR)
    )[:, furniture]
    furniture = _spread(
        furniture | _is_leg(foreground, parts, contact, around, under_furniture.any(axis=1)), meets, loose
    )
    standing = ~furniture & (firm | (over & (contact.bottom < contact.clearance + UNSEEN_BASE)))
    leans = (parts.rests_on | (parts.hidden > 0)) & (contact.support[:, None] == contact.support)
    return _spread(standing, leans, ~furniture)


def _is_out_of_place(
    parts: Parts, contact: Contact, around: Surroundings, background: Background, max_size: float
) -> np.ndarray:
    """Return (k,) whether each part is too large, is behind its surface, or is a backrest or an arm."""
    size = parts.high - parts.low
    length = np.hypot(size[:, 0], size[:, 1])
    large = (size.max(axis=1) > max_size) | (contact.top > HIGHEST_PILE * max_size)
    behind = around.behind_support > around.on_support + 2
    seats = np.array([*(support.plane.length for support in background.supports), np.inf])[contact.support]
    backrest = (length > 0.7 * seats) & (contact.inset < UNSEEN_BASE) & (contact.top > ARM_LENGTH)
    arm = around.cut & (length > ARM_LENGTH) & (parts.area < length * SLIM) & (contact.middle > UNSEEN_BASE)
    return (contact.support < 0) | large | behind | backrest | arm


def _is_leg(
    foreground: Foreground, parts: Parts, contact: Contact, around: Surroundings, under_furniture: np.ndarray
) -> np.ndarray:
    """Return (k,) whether each part is two of these: slim, tall, and going up into something."""
    width = (parts.high - parts.low)[:, :2].max(axis=1)
    slim = width < SLIM + 3 * foreground.noise * parts.depth**2
    leaves_the_image = around.cut & (contact.top > 2 * width) & (contact.support > 0)
    goes_up = under_furniture | around.under_surface | leaves_the_image
    return np.sum([slim, contact.top > LEG_HEIGHT, goes_up], axis=0) >= 2


def _spread(chosen: np.ndarray, links: np.ndarray, allowed: np.ndarray) -> np.ndarray:
    """Return `chosen`, and the `allowed` parts from which (k, k) `links` lead to them."""
    while (more := allowed & ~chosen & links[:, chosen].any(axis=1)).any():
        chosen = chosen | more
    return chosen


@kernel
def _hides_its_base(foreground: Foreground, parts: Parts, contact: Contact, up: np.ndarray) -> np.ndarray:
    """Return (k,) whether the plumb line under each part lies behind the part, in holes or out of the image.

    Such a part may well reach down to its surface: a camera straight above a box sees only the lid.
    """
    points, width = foreground.points, foreground.width
    hides = contact.support >= 0
    for part in range(len(hides)):
        cells = parts.members[parts.starts[part] : parts.starts[part + 1] : 4]
        x = y = z = row = column = 0.0
        for i in cells:
            x, y, z = x + points[i, 0], y + points[i, 1], z + points[i, 2]
            row, column = row + i // width, column + i % width
        x, y, z, row, column = (
            x / len(cells),
            y / len(cells),
            z / len(cells),
            row / len(cells),
            column / len(cells),
        )
        for share in (0.2, 0.5, 0.8):
            drop = parts.center[part, 2] - parts.low[part, 2] + share * contact.bottom[part]
            depth = z - drop * up[2]
            v = row + ((y - drop * up[1]) / depth - y / z) / foreground.cell_angle
            u = column + ((x - drop * up[0]) / depth - x / z) / foreground.cell_angle
            if depth > 0 and 0 <= v < len(points) // width and 0 <= u < width:
                j = int(v) * width + int(u)
                hides[part] &= parts.labels[j] == part or points[j, 2] == 0
            else:
                hides[part] &= contact.inset[part] > 0 or contact.bottom[part] < UNSEEN_BASE
    return hides
