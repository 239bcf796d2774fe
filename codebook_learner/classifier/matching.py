"""Finding the categories nearest to a view, among the stored views."""

from __future__ import annotations

from collections.abc import Sequence
from math import isnan
from typing import NamedTuple

import numpy as np

from codebook_learner.classifier.metric import Metric

MAX_CANDIDATES = 8
"""Categories that evidence keeps; the rest are too unlikely to matter."""
MAX_NEIGHBOURS = 16
"""Views of a category that a query is compared with."""
NOISE = 0.1
"""Squared distance, of at most 4, below which two views are equally alike."""
STIFFNESS = 0.4
"""Resistance of a category to being stretched from its mean towards the query."""
OCCAM_EXPONENT = 0.07
"""Distances grow with this power of the number of views, since more views come near anything."""
NEARLY_AS_NEAR = 0.15
"""A view that is this much farther than another still gives its category a third of the odds."""

HUB_NEIGHBOURS, HUB_SAMPLE = 6, 400
"""A view's nearness to other categories is the mean over so many views, the nearest of about so many."""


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


class Candidate(NamedTuple):
    """A category near the query.

    Attributes:
        distance: By which candidates are ranked.
        spread: The same kind of distance between the category's own views, on average.
        hubness: How much nearer its nearest view is to other categories than those of all candidates are.
        views: How many of its views were compared.
        by_aspect: The squared distances that `distance` is made of, in the aspects that both sides have.
        view_ids: The nearest view, and then those that are nearly as near.
    """

    category: int
    distance: float
    spread: float
    hubness: float
    views: int
    by_aspect: dict[str, float]
    view_ids: tuple[int, ...]


def nearest_categories(table: ViewTable, metric: Metric, query: np.ndarray) -> list[Candidate]:
    """The categories nearest to an (L,) projected query, nearest first.

    A distance is the weighted mean, over the aspects that both sides have, of the log squared distance. With
    logarithms, an aspect that fits nothing, as colour does under a new lamp, leaves the choice to the others.
    """
    if not len(table) or not metric.parts:
        return []
    to_views = np.array([2 - 2 * (table.vectors[:, part] @ query[part]) for part in metric.parts])
    fused = _fuse_aspects(to_views, metric.weights)
    neighbours = _neighbours(fused, table.categories)
    if not neighbours:
        return []
    rows = np.full((len(neighbours), max(map(len, neighbours))), -1)
    for padded, members in zip(rows, neighbours, strict=True):
        padded[: len(members)] = members
    offsets = table.vectors[rows] - query
    offsets[rows < 0] = np.nan
    products = np.array([offsets[..., part] @ offsets[..., part].swapaxes(1, 2) for part in metric.parts])
    by_aspect, variances = category_distances(products.astype(np.float64))
    isolation = _isolation(table, metric, rows[:, 0])
    distances = _fuse_aspects(by_aspect, metric.weights)
    spreads = _fuse_aspects(2 * variances, metric.weights)
    columns = by_aspect.T.tolist()
    candidates = [
        Candidate(
            int(table.categories[members[0]]),
            distances[i],
            spreads[i],
            isolation.mean() - isolation[i],
            len(members),
            {name: value for name, value in zip(metric.names, columns[i], strict=True) if not isnan(value)},
            tuple(
                table.view_ids[row] for row in members[fused[members] <= fused[members[0]] + NEARLY_AS_NEAR]
            ),
        )
        for i, members in enumerate(neighbours)
    ]
    return sorted(candidates, key=lambda candidate: candidate.distance)


def category_distances(products: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Squared distances from a query to categories, which reach between and beyond their views.

    Each is the least of |Σ α_i e_i|² + r |α - 1/n|² over α that sum to 1, or the nearest view's if that is
    less; r is STIFFNESS times the views' variance.

    Args:
        products: (..., V, V) dot products of the offsets e_i from the query to the views; NaN for no view.

    Returns:
        (...) distances and (...) variances, both NaN for a category without views.
    """
    to_views = np.diagonal(products, axis1=-2, axis2=-1)
    present = ~np.isnan(to_views)
    counts = np.maximum(present.sum(axis=-1), 1)
    products = np.where(np.isnan(products), 0, products)
    variances = np.einsum("...ii", products) / counts - products.sum(axis=(-2, -1)) / counts**2
    ridges = STIFFNESS * variances + 1e-4
    systems = products + ridges[..., None, None] * np.eye(products.shape[-1])
    totals = np.linalg.solve(systems, present[..., None].astype(np.float64)).sum(axis=(-2, -1))
    to_hulls = 1 / np.where(totals > 0, totals, np.nan) - ridges / counts
    distances = np.minimum(to_hulls, np.fmin.reduce(to_views, axis=-1)) * counts**OCCAM_EXPONENT
    return distances, np.where(totals > 0, variances, np.nan)


def nearest_histograms(table: ViewTable, query: np.ndarray) -> list[tuple[int, float, int]]:
    """The paper's rule: the nearest histogram wins. Shares go by inverse squared Euclidean distance.

    Returns:
        Each category with its share and its nearest view.
    """
    if not table.vectors.size:
        return []
    distances = ((table.vectors - query) ** 2).sum(axis=1)
    rows = [members[0] for members in _neighbours(distances, table.categories)]
    nearness = 1 / (distances[rows].astype(np.float64) + 1e-12)
    shares = zip(rows, (nearness / nearness.sum()).tolist(), strict=True)
    return [(int(table.categories[row]), share, table.view_ids[row]) for row, share in shares]


def _isolation(table: ViewTable, metric: Metric, rows: np.ndarray) -> np.ndarray:
    """How far each row is from the nearest views of other categories; all 0 if one has none to compare."""
    sample = slice(None, None, len(table) // HUB_SAMPLE + 1)
    ones, others = table.vectors[rows], table.vectors[sample]
    squared = np.array([2 - 2 * (ones[:, part] @ others[:, part].T).ravel() for part in metric.parts])
    distances = _fuse_aspects(squared, metric.weights).reshape(len(rows), -1)
    distances[table.categories[rows, None] == table.categories[sample]] = np.nan
    nearest = np.sort(distances)[:, :HUB_NEIGHBOURS]
    nearest = nearest[:, ~np.isnan(nearest).any(axis=0)]
    return nearest.sum(axis=1) / max(nearest.shape[1], 1)


def _fuse_aspects(squared: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """(N,) weighted mean logs of (A, N) squared distances, leaving out NaN; NaN where all are."""
    present = ~np.isnan(squared)
    totals = weights @ present.astype(np.float32)
    return weights @ np.log(np.where(present, squared + NOISE, 1)) / np.where(totals > 0, totals, np.nan)


def _neighbours(distances: np.ndarray, categories: np.ndarray) -> list[np.ndarray]:
    """For each of the categories with the nearest views, the rows of those views, nearest first."""
    left = np.where(np.isnan(distances), np.inf, distances)
    neighbours: list[np.ndarray] = []
    while len(neighbours) < MAX_CANDIDATES and np.isfinite(left[nearest := left.argmin()]):
        rows = np.flatnonzero(categories == categories[nearest])
        members = rows[left[rows].argsort(kind="stable")[:MAX_NEIGHBOURS]]
        neighbours.append(members[np.isfinite(left[members])])
        left[rows] = np.inf
    return neighbours
