"""Patches as a graph whose edges run along surfaces. A set of patches is an (m,) array of bool."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from object_views.kernel import kernel
from object_views.segmentation.groups import connected_groups
from object_views.segmentation.step3_parts.patches import Patches


class PatchGraph(NamedTuple):
    """The set of `nodes`, and for each of e edges its two patches, its length and that of their border."""

    nodes: np.ndarray
    pairs: np.ndarray
    lengths: np.ndarray
    borders: np.ndarray

    @classmethod
    def of(cls, patches: Patches, nodes: np.ndarray) -> PatchGraph:
        a, b = patches.pairs.T
        lengths = np.linalg.norm(patches.center[a] - patches.center[b], axis=1)
        kept = (patches.borders[:, 3] > 1) & nodes[a] & nodes[b]
        borders = patches.borders[:, 3] * np.sqrt(patches.area / patches.sizes)[a]
        return cls(nodes, patches.pairs[kept].astype(np.intp), lengths[kept], borders[kept])

    def pieces(self, chosen: np.ndarray, edges: np.ndarray | bool = True) -> np.ndarray:
        """Number from 1 the pieces in which `edges` connect the `chosen` patches. The others get 0."""
        inside = chosen[self.pairs[:, 0]] & chosen[self.pairs[:, 1]] & edges
        return (connected_groups(len(chosen), self.pairs[inside]) + 1) * chosen

    def beside(self, chosen: np.ndarray) -> np.ndarray:
        """Return the other patches that meet the `chosen` ones."""
        met = np.zeros(len(chosen), bool)
        met[self.pairs[self._leaving(chosen)]] = True
        return met & ~chosen

    def border(self, chosen: np.ndarray) -> float:
        """Return the length, in metres, along which the `chosen` patches meet others."""
        return float(self.borders[self._leaving(chosen)].sum())

    def distances(self, start: np.ndarray, allowed: np.ndarray, limit: float = np.inf) -> np.ndarray:
        """Return (m,) the shortest way from `start` over `allowed` patches; inf if none is within `limit`."""
        return _relax(self.pairs, self.lengths, np.where(start, 0.0, np.inf), allowed, limit)

    def within(self, limit: float, start: np.ndarray, allowed: np.ndarray) -> np.ndarray:
        return self.distances(start, allowed, limit) < np.inf

    def _leaving(self, chosen: np.ndarray) -> np.ndarray:
        return chosen[self.pairs[:, 0]] != chosen[self.pairs[:, 1]]


@kernel
def _relax(
    pairs: np.ndarray, lengths: np.ndarray, distances: np.ndarray, allowed: np.ndarray, limit: float
) -> np.ndarray:
    """Bellman-Ford. Edges are in the order of the image, so a few sweeps each way are enough."""
    changed, step = True, 1
    while changed:
        changed, step = False, -step
        for edge in range(0 if step > 0 else len(pairs) - 1, len(pairs) if step > 0 else -1, step):
            for a, b in ((pairs[edge, 0], pairs[edge, 1]), (pairs[edge, 1], pairs[edge, 0])):
                if distances[a] + lengths[edge] < min(distances[b], limit) and allowed[b]:
                    distances[b], changed = distances[a] + lengths[edge], True
    return distances
