"""The legs of tables and chairs, which stand on the floor just as objects do."""

from __future__ import annotations

import numpy as np

from object_views.segmentation.footing import Footing
from object_views.segmentation.parts import NEAR, Parts, connected_groups
from object_views.segmentation.room import Room
from object_views.segmentation.surface import Surface
from object_views.segmentation.surroundings import IMAGE_EDGE, NOTHING, ROOM

WIDTH = 0.09
"""A leg is narrower than this, in metres, besides noise."""
POLE_HEIGHT, POLE_SLENDERNESS = 0.38, 4.0
"""What is this tall, in metres, and this many times as tall as wide, is a leg whatever is on it."""
SPLAY = 0.05
"""How far outside the seat or table top that it carries a leg may be, in metres."""


def find_legs(
    surface: Surface,
    parts: Parts,
    footing: Footing,
    met: np.ndarray,
    room: Room,
    possible: np.ndarray,
    furniture: np.ndarray,
) -> np.ndarray:
    """Return (k,) whether each of the `possible` objects is a leg, or a piece of one.

    Noise breaks a distant leg into pieces, so narrow parts above each other are judged as one column.
    """
    narrow = (parts.high - parts.low)[:, :2].max(axis=1) < WIDTH + 3 * surface.noise * parts.depth**2
    beneath = np.zeros(len(narrow), bool)
    for index, above in enumerate(room.supports[:-1]):
        beneath |= (footing.support > index) & (above.inset(parts.center) > -SPLAY)
    a, b = np.nonzero((parts.gap < 2 * NEAR) & narrow & narrow[:, None])
    aligned = np.abs(parts.center[a, :2] - parts.center[b, :2]).max(axis=1, initial=0) < WIDTH / 2
    columns = connected_groups(len(narrow), np.column_stack([a, b])[aligned])
    legs = np.zeros(len(narrow), bool)
    for column in set(columns[possible & (narrow | beneath)].tolist()):
        pieces = np.flatnonzero(columns == column)
        legs[pieces] = _is_leg(surface, parts, footing, met, pieces, furniture)
    return legs


def _is_leg(
    surface: Surface,
    parts: Parts,
    footing: Footing,
    met: np.ndarray,
    pieces: np.ndarray,
    furniture: np.ndarray,
) -> bool:
    """Whether a column is a tall pole, or goes up into furniture or out of the image."""
    highest = pieces[parts.high[pieces, 2].argmax()]
    length, width, height = (parts.high[pieces].max(axis=0) - parts.low[pieces].min(axis=0)).tolist()
    slenderness = height / max(length, width, 1e-3)
    if slenderness > POLE_SLENDERNESS and footing.top[highest] > POLE_HEIGHT:
        return True
    cells = parts.cells(highest)
    at_top = set(met[cells[surface.placed[cells, 2] > parts.high[highest, 2] - height / 5]].tolist()) - {
        NOTHING
    }
    over_it = [other for other in at_top if other >= 0 and furniture[other]]
    if furniture[highest] or parts.touch[highest, over_it].any():
        return True
    if footing.support[highest] > 0:  # There is a higher surface, so this one may be the floor.
        return (
            IMAGE_EDGE in at_top
            or ROOM in at_top
            or bool(over_it)
            or (bool(at_top) and slenderness > POLE_SLENDERNESS)
        )
    return slenderness > POLE_SLENDERNESS and (IMAGE_EDGE in at_top or bool(over_it))
