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
    centers, seen_from = table.centers(rows), table.column("viewpoint", rows)
    same_side = np.einsum("ij,ij->i", viewpoint - centers, seen_from - centers) > 0
    kept = same_side & (table.column("category", rows) > 0) & table.column("standing", rows)
    if not kept.any():
        return rows[:0]
    if anchor is None:
        anchor = centers[np.where(kept, table.column("seen_at", rows), -1).argmax()]
    offsets = centers - anchor
    return rows[kept & (np.einsum("ij,ij->i", offsets, offsets) <= FROM_ANCHOR**2)]


def categories_near(
    table: EntryTable, viewpoint: np.ndarray, anchor: np.ndarray | None = None
) -> frozenset[int]:
    return frozenset(table.column("category", rows_near(table, viewpoint, anchor)).tolist())


def context_at(table: EntryTable, position: np.ndarray) -> int:
    """Return the context of the nearest entry that has one, or 0 if none is near."""
    placed = [entry for entry in table.at(table.within(position, FROM_ANCHOR)) if entry.context_id]
    return min(placed, key=lambda entry: math.dist(entry.box.center, position)).context_id if placed else 0
