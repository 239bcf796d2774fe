"""Evidence that a part stands on something although the camera does not see where they meet."""

from __future__ import annotations

import numpy as np

from object_views.kernel import kernel
from object_views.segmentation.step3_parts.contact import Contact
from object_views.segmentation.step3_parts.foreground import Foreground
from object_views.segmentation.step3_parts.parts import Parts

UNSEEN_BASE = 0.08
"""So much of a thing's base, in metres, may have no depth, as glass and black plastic have none."""
FOOTPRINT = np.array([(-1, -0.3), (1, -0.3), (0, -1), (-1, -1), (1, -1)])
MARGIN = 0.05
"""A surface is looked for this many metres beside and before a part, at the `FOOTPRINT`'s places."""


@kernel
def hides_its_base(foreground: Foreground, parts: Parts, contact: Contact, axes: np.ndarray) -> np.ndarray:
    """Return (k,) whether the plumb line under each part lies behind the part, in holes or out of the image.

    Such a part may well reach down to its surface: a camera straight above a box sees only the lid.
    """
    hides = contact.support >= 0
    for part in np.flatnonzero(hides):
        x, y = parts.center[part, 0], parts.center[part, 1]
        for share in (0.2, 0.5, 0.8):
            cell = _cell_at(
                foreground, parts, part, axes, x, y, parts.low[part, 2] - share * contact.bottom[part]
            )
            if cell >= 0:
                hides[part] &= parts.labels[cell] == part or foreground.points[cell, 2] == 0
            else:
                hides[part] &= contact.inset[part] > 0 or contact.bottom[part] < UNSEEN_BASE
    return hides


@kernel
def has_unseen_surface(foreground: Foreground, parts: Parts, axes: np.ndarray) -> np.ndarray:
    """Return (k,) whether round the foot of each part there are only holes, or a thin edge at that height.

    That is how a table of glass or gloss looks, and a shelf at the height of the camera.
    """
    stands = np.ones(len(parts.area), np.bool_)
    for part in range(len(stands)):
        low, high = parts.low[part], parts.high[part]
        for right, away in FOOTPRINT:
            x = (low[0] + high[0]) / 2 + right * ((high[0] - low[0]) / 2 + MARGIN)
            cell = _cell_at(foreground, parts, part, axes, x, low[1] + away * MARGIN, low[2] - MARGIN / 4)
            if cell < 0 or foreground.at_edge[cell] or foreground.kinds[cell] >= 0:
                stands[part] = False
            elif parts.labels[cell] >= 0:
                bottom, top = parts.low[parts.labels[cell], 2], parts.high[parts.labels[cell], 2]
                stands[part] &= abs(top - low[2]) < MARGIN / 2 and top - bottom < MARGIN
    return stands


@kernel
def _cell_at(
    foreground: Foreground, parts: Parts, part: int, axes: np.ndarray, x: float, y: float, z: float
) -> int:
    """Return the cell that shows a place near `part`, given in the background's `axes`; -1 if none does."""
    known, width = np.int64(parts.members[parts.starts[part]]), foreground.width
    point = foreground.points[known]
    across, down, depth = x * axes[0] + y * axes[1] + z * axes[2]
    v = known // width + 0.5 + (down / depth - point[1] / point[2]) / foreground.cell_angle
    u = known % width + 0.5 + (across / depth - point[0] / point[2]) / foreground.cell_angle
    inside = depth > 0 and 0 <= v < len(foreground.points) // width and 0 <= u < width
    return int(v) * width + int(u) if inside else -1
