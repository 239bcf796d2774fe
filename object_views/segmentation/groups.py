"""Groups of connected nodes, for the steps that join blocks, patches or parts."""

from __future__ import annotations

import numpy as np
from numpy.typing import ArrayLike

from object_views.kernel import kernel


def connected_groups(count: int, pairs: ArrayLike) -> np.ndarray:
    """Return (count,) group numbers from 0, the same for any two nodes that a chain of `pairs` connects."""
    return _union_find(count, np.ascontiguousarray(pairs, np.int64).reshape(-1, 2))


def rod_lengths(positions: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """Return for each group the length of the rod that spreads as its nodes' (N, D) `positions` do."""
    counts = np.maximum(np.bincount(groups), 1)
    variance = sum(
        np.bincount(groups, x * x) / counts - (np.bincount(groups, x) / counts) ** 2 for x in positions.T
    )
    return np.sqrt(12 * np.maximum(variance, 0))


@kernel
def _union_find(count: int, pairs: np.ndarray) -> np.ndarray:
    first = np.arange(count)
    for k in range(len(pairs)):
        a, b = pairs[k, 0], pairs[k, 1]
        while first[a] != a or first[b] != b:
            first[a], first[b] = first[first[a]], first[first[b]]
            a, b = first[a], first[b]
        first[max(a, b)] = min(a, b)
    found = 0
    for i in range(count):
        first[i], found = (found, found + 1) if first[i] == i else (first[first[i]], found)
    return first
