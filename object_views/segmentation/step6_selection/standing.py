"""Which parts are things that stand on a surface, and not furniture or something in the air."""

from __future__ import annotations

import numpy as np

from object_views.kernel import kernel
from object_views.segmentation.step2_background.support_planes import Background
from object_views.segmentation.step3_parts.contact import CONTACT, Contact
from object_views.segmentation.step3_parts.foreground import Foreground
from object_views.segmentation.step3_parts.parts import NEAR, Parts
from object_views.segmentation.step6_selection.surroundings import find_surroundings

UNSEEN_BASE = 0.08
"""So much of a thing's base, in metres, may have no depth, as glass and black plastic have none."""
LEG_WIDTH, LEG_HEIGHT = 0.09, 0.38
"""What is narrower than the first and taller than the second, in metres, is a leg whatever is on it."""


def find_standing(
    foreground: Foreground, parts: Parts, contact: Contact, background: Background, max_size: float
) -> np.ndarray:
    """Return (k,) whether each part is a thing on a surface, or on another such thing."""
    around = find_surroundings(foreground, parts, contact)
    size = parts.high - parts.low
    furniture = (contact.support < 0) | (size.max(axis=1) > max_size) | (contact.top > 1.3 * max_size)
    furniture |= around.behind_support > around.on_support + 2
    lengths = np.array([support.plane.length for support in background.supports] + [np.inf])[contact.support]
    furniture |= (
        (np.hypot(size[:, 0], size[:, 1]) > 0.7 * lengths) & (contact.inset < 0.08) & (contact.top > 0.2)
    )
    over = contact.inset > CONTACT
    firm = (contact.bottom < contact.clearance + CONTACT) & (over | (around.on_support > parts.outline / 8))
    firm |= (over | around.cut) & _hides_its_base(foreground, parts, contact, background.axes[2])
    firm &= ~furniture
    meets = parts.gap < NEAR
    meets |= meets.T
    on_a_thing = (parts.rests_on & (parts.center[:, None, 2] > parts.center[:, 2]))[:, firm].any(
        axis=1
    ) & over
    furniture = _spread(furniture, meets, ~firm & ~on_a_thing)
    narrow = size[:, :2].max(axis=1) < LEG_WIDTH + 3 * foreground.noise * parts.depth**2
    slender = size[:, 2] > 2 * size[:, :2].max(axis=1)
    carries = (meets & (parts.high[:, None, 2] < parts.center[:, 2] + NEAR))[:, furniture].any(axis=1)
    leg = (
        narrow.astype(int)
        + (carries | around.under_fixture | (around.cut & slender & (contact.support > 0)))
        + (contact.top > LEG_HEIGHT)
        >= 2
    )
    furniture = _spread(furniture | leg, meets, ~firm & ~on_a_thing)
    standing = ~furniture & (firm | (over & (contact.bottom < contact.clearance + UNSEEN_BASE)))
    leans = (parts.rests_on | (parts.hidden > 0)) & (contact.support[:, None] == contact.support)
    return _spread(standing, leans, ~furniture)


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
