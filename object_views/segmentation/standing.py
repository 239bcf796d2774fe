"""Which parts are things that stand on a surface, and not furniture, noise or something in the air."""

from __future__ import annotations

import numpy as np

from object_views.segmentation.footing import Footing
from object_views.segmentation.parts import Parts
from object_views.segmentation.room import Room
from object_views.segmentation.surface import Surface
from object_views.segmentation.surroundings import IMAGE_EDGE, NOTHING, ROOM
from object_views.settings import ViewSettings

MIN_CELLS = 30
MIN_RELIEF = 1.7
"""A thing must rise to this many times the height that the surface's noise reaches."""
HIGHEST_BASE = 0.7
"""Piles of things reach this share of `max_size`. What begins higher up is a seat or a shelf."""
UNSEEN_BASE = 0.08
"""So much of a thing's base, in metres, may be missing from the depth image, as glass and black plastic are."""
MIN_RAISED_AREA = 6e-4
LEG_HEIGHT, LEG_SLENDERNESS = 0.15, 2.5
BACKREST_WIDTH, BACKREST_HEIGHT, BACKREST_INSET = 0.32, 0.25, 0.1


def find_standing(
    surface: Surface, parts: Parts, footing: Footing, met: np.ndarray, room: Room, settings: ViewSettings
) -> np.ndarray:
    """Return (k,) whether each part is an object on a surface. `met` is from `find_surroundings`."""
    size = parts.high - parts.low
    width = np.hypot(size[:, 0], size[:, 1])
    possible = (
        (footing.bottom < HIGHEST_BASE * settings.max_size)
        & (footing.top > MIN_RELIEF * footing.clearance)
        & (np.diff(parts.starts) >= MIN_CELLS)
        & (size.max(axis=1) < settings.max_size)
        & (footing.grounded | (parts.area > MIN_RAISED_AREA))
    )
    possible &= ~(
        (width > BACKREST_WIDTH) & (footing.top > BACKREST_HEIGHT) & (footing.inset < BACKREST_INSET)
    )
    for part in np.flatnonzero(possible).tolist():
        possible[part] = not _is_leg(surface, parts, part, footing, met, room, possible)
    cut = np.logical_or.reduceat(met[parts.members] == IMAGE_EDGE, parts.starts[:-1])
    standing = possible & ((footing.bottom < footing.clearance + UNSEEN_BASE) | cut & (footing.inset > 0))
    # What rests on a standing thing, or whose base is hidden by one, stands too.
    leans = (parts.touch + parts.hidden > 0) & (footing.support[:, None] == footing.support)
    while (more := possible & ~standing & leans[:, standing].any(axis=1)).any():
        standing |= more
    return standing


def _is_leg(
    surface: Surface,
    parts: Parts,
    part: int,
    footing: Footing,
    met: np.ndarray,
    room: Room,
    possible: np.ndarray,
) -> bool:
    """Whether a part goes up into furniture, or out of the image, and is slender or under a higher surface."""
    size = parts.high[part] - parts.low[part]
    slender = footing.top[part] > max(LEG_HEIGHT, LEG_SLENDERNESS * size[:2].max())
    beneath = any(above.inset(parts.center[part]) > -0.05 for above in room.supports[: footing.support[part]])
    if not (slender or beneath):
        return False
    cells = parts.cells(part)
    at_top = met[cells[surface.placed[cells, 2] > parts.high[part, 2] - 0.2 * size[2]]]
    at_top = at_top[at_top != NOTHING]
    if (at_top == IMAGE_EDGE).any():
        return beneath or footing.top[part] > 2 * LEG_SLENDERNESS * size[:2].max()
    return bool((at_top == ROOM).any() or not possible[at_top[at_top >= 0]].all())
