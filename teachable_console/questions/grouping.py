"""Which views probably show one thing, before any of them has a name."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from scipy.cluster.hierarchy import fcluster, linkage

from codebook_learner.features.colour import opponent_colours, tints
from object_views import View

ALIKE = 1.0
"""The greatest distance between two appearances in one group."""
_QUANTILES = (0.1, 0.3, 0.5, 0.7, 0.9)
_COLOR_STEP, _SIZE_STEP = 7.0, 0.5
_NOISE = 0.003  # Metres.


def appearance(view: View) -> np.ndarray:
    """Describe a view by the quantiles of its colours, and its extents. Turning it changes neither."""
    colors, extents = np.zeros(3 * len(_QUANTILES)), np.zeros(3)
    if view.colors is not None:
        colors = np.quantile(tints(opponent_colours(view.colors)), _QUANTILES, axis=0).ravel()
    if view.points is not None:
        spreads = np.linalg.svd(view.points - view.points.mean(axis=0), compute_uv=False) / len(view) ** 0.5
        extents[: len(spreads)] = np.log1p(spreads / _NOISE)
    return np.concatenate([colors / _COLOR_STEP, extents / _SIZE_STEP])


def alike_groups(appearances: Sequence[np.ndarray]) -> list[list[int]]:
    """Return positions in `appearances`, grouped by complete linkage."""
    if len(appearances) < 2:
        return [[0]] * len(appearances)
    numbers = fcluster(linkage(np.array(appearances), "complete"), ALIKE, "distance")
    return [np.flatnonzero(numbers == number).tolist() for number in np.unique(numbers)]
