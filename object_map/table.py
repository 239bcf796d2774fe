"""The entries with their positions in arrays, for quick searches of what is near a place."""

from __future__ import annotations

import math
from collections.abc import Iterator

import numpy as np

from object_map.entry import Entry, diagonal
from object_views.kernel import kernel

_COLUMNS = np.dtype(
    [
        ("viewpoint", float, 3),
        ("radius", float),
        ("category", int),
        ("standing", bool),
        ("seen_at", float),
        ("checked_at", float),
    ]
)
FROM_CAMERA, FROM_ANCHOR = 2.5, 2.0
"""In metres. The second keeps two places apart while the camera is between them."""


class EntryTable:
    """One row for each entry. Removing one moves the last into its row.

    Attributes:
        entries: By row.
    """

    def __init__(self) -> None:
        self.entries: list[Entry] = []
        self._rows: dict[Entry, int] = {}
        self._centers = np.zeros((3, 64))
        self._columns = np.zeros(64, _COLUMNS)

    def __len__(self) -> int:
        return len(self.entries)

    def __iter__(self) -> Iterator[Entry]:
        return iter(self.entries)

    def __contains__(self, entry: object) -> bool:
        return entry in self._rows

    def put(self, entry: Entry) -> None:
        """Add an entry, or take note of its changes."""
        row = self._rows.setdefault(entry, len(self.entries))
        if row == len(self.entries):
            self.entries.append(entry)
        if row == len(self._columns):
            self._centers, self._columns = np.tile(self._centers, 2), np.tile(self._columns, 2)
        self._centers[:, row] = entry.box.center
        category = entry.category if entry.confirmed else 0
        radius, standing = diagonal(entry.box) / 2, entry.standing_s > 0
        self._columns[row] = entry.viewpoint, radius, category, standing, entry.seen_at, entry.checked_at

    def remove(self, entry: Entry) -> None:
        row, last = self._rows.pop(entry), self.entries.pop()
        if last is not entry:
            self.entries[row], self._rows[last] = last, row
            self.put(last)

    def within(self, point: np.ndarray, distance: float) -> np.ndarray:
        """Return the rows of the entries whose centres are this near."""
        return _rows_within(self._centers, len(self), *point.tolist(), float(distance))

    def centers(self, rows: np.ndarray) -> np.ndarray:
        return self._centers.take(rows, axis=1).T

    def column(self, name: str, rows: np.ndarray) -> np.ndarray:
        """Return one of `_COLUMNS`. An entry's `category` is 0 until it is confirmed."""
        return self._columns[name][rows]

    def at(self, rows: np.ndarray) -> list[Entry]:
        return [self.entries[row] for row in rows.tolist()]

    def of_category(self, category: int) -> list[Entry]:
        """Return the confirmed entries of a category."""
        return self.at(np.flatnonzero(self._columns["category"][: len(self)] == category))


@kernel
def _rows_within(
    centers: np.ndarray, count: int, x: float, y: float, z: float, distance: float
) -> np.ndarray:
    rows, found = np.empty(count, np.int64), 0
    for row in range(count):
        if (centers[0, row] - x) ** 2 + (centers[1, row] - y) ** 2 + (
            centers[2, row] - z
        ) ** 2 <= distance**2:
            rows[found] = row
            found += 1
    return rows[:found]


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
