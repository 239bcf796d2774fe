"""What is remembered of the place where the camera is."""

from __future__ import annotations

import math

import numpy as np

from object_map.entries.table import EntryTable

FROM_CAMERA, FROM_ANCHOR = 2.5, 2.0
"""In metres. The second keeps two places apart while the camera is between them."""


def rows_near(table: EntryTable, viewpoint: np.ndarray, anchor: np.ndarray | None = None) -> np.ndarray:
    """Return the rows of the named things that stand near the camera.

    What was last seen from its far side is left out, since that may have been from beyond a wall.

    Args:
        anchor: They also stand near this position; by default, near the one of them that was seen last.
    """
    rows = table.within(viewpoint, FROM_CAMERA)
    rows = rows[(table.column("category", rows) > 0) & table.column("standing", rows)]
    centers = table.centers(rows)
    same_side = ((viewpoint - centers) * (table.column("viewpoint", rows) - centers)).sum(axis=1) > 0
    rows, centers = rows[same_side], centers[same_side]
    if not len(rows):
        return rows
    anchor = centers[table.column("seen_at", rows).argmax()] if anchor is None else anchor
    return rows[((centers - anchor) ** 2).sum(axis=1) <= FROM_ANCHOR**2]


def categories_near(
    table: EntryTable, viewpoint: np.ndarray, anchor: np.ndarray | None = None
) -> frozenset[int]:
    return frozenset(table.column("category", rows_near(table, viewpoint, anchor)).tolist())


def context_at(table: EntryTable, position: np.ndarray) -> int:
    """Return the context of the nearest entry that has one, or 0 if none is near."""
    placed = [entry for entry in table.at(table.within(position, FROM_ANCHOR)) if entry.context_id]
    return min(placed, key=lambda entry: math.dist(entry.box.center, position)).context_id if placed else 0
