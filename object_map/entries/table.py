"""The entries, with their positions in arrays for quick searches."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from object_map.entries.entry import Entry
from object_map.geometry import diagonal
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
