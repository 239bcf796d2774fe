"""The features of a view, cue by cue."""

from __future__ import annotations

import numpy as np

from codebook_learner.colour import alpha_beta, opponent_colours
from codebook_learner.surface import cell_means, normals
from object_views import View

VERSION = 1
DIMENSIONS = {"default": {"colour": 3, "shape": 4}, "paper": {"alpha_beta": 2}}
_DRAWS = np.random.RandomState(0).random_sample((2, 1500))


def describe(view: View, method: str) -> dict[str, np.ndarray]:
    """Return (N, D) features for each cue that the view has."""
    view = view.thinned()
    features = {}
    if view.colors is not None:
        if method == "paper":
            return {"alpha_beta": alpha_beta(view.colors) * 300}
        features["colour"] = opponent_colours(view.colors[:: len(view) // 1500 + 1])
    if view.points is not None and method != "paper":
        points = view.points - np.median(view.points, axis=0)
        radius = max(float(np.median(np.linalg.norm(points, axis=1))), 1e-3)
        patches = cell_means(points * np.float32(6 / radius), points)[0]
        directions = normals(patches, radius / 2.5)[0]
        i, j = (_DRAWS * len(patches)).astype(int)
        gap = patches[i] - patches[j]
        length = np.linalg.norm(gap, axis=1) + 1e-4
        a, b = (np.abs((directions[k] * gap).sum(axis=1)) / length for k in (i, j))
        c = np.abs((directions[i] * directions[j]).sum(axis=1))
        features["shape"] = np.column_stack([np.sqrt(length) * 100, (a + b) * 7, abs(a - b) * 10, c * 10])
    return features
