"""The stored views as rows of arrays, which one matrix product can search."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np


class ViewTable:
    """A vector of `length` numbers, a category and an id for each view."""

    def __init__(self, length: int, capacity: int = 0) -> None:
        self._vectors = np.empty((capacity, length), np.float32)
        self._categories = np.empty(capacity, np.int64)
        self._row_of_view: dict[int, int] = {}
        self.view_ids: list[int] = []

    def __len__(self) -> int:
        return len(self.view_ids)

    @property
    def vectors(self) -> np.ndarray:
        """(N, length)."""
        return self._vectors[: len(self)]

    @property
    def categories(self) -> np.ndarray:
        """(N,)."""
        return self._categories[: len(self)]

    def extend(self, view_ids: Sequence[int], categories: Sequence[int], vectors: np.ndarray) -> None:
        """Append views that the table does not hold."""
        start, stop = len(self), len(self) + len(view_ids)
        if stop > len(self._vectors):
            self._vectors, self._categories = (
                _grown(rows, 2 * stop) for rows in (self.vectors, self.categories)
            )
        self._vectors[start:stop], self._categories[start:stop] = vectors, categories
        self._row_of_view.update(zip(view_ids, range(start, stop), strict=True))
        self.view_ids += view_ids

    def discard(self, view_id: int) -> None:
        """Drop a view if the table holds it; the last row takes its place."""
        if (row := self._row_of_view.pop(view_id, None)) is None:
            return
        moved = self.view_ids.pop()
        if moved != view_id:
            self._vectors[row], self._categories[row] = self._vectors[len(self)], self._categories[len(self)]
            self.view_ids[row], self._row_of_view[moved] = moved, row


def _grown(rows: np.ndarray, capacity: int) -> np.ndarray:
    grown = np.empty((capacity, *rows.shape[1:]), rows.dtype)
    grown[: len(rows)] = rows
    return grown
