"""How well segments agree with the truth. A segment is an array of indices into the flattened frame."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping, Sequence

import numpy as np
from scipy.optimize import linear_sum_assignment

MATCHED_F = 0.75
WINDOW = 7
"""A listed object's segment is the one with the most pixels this near its point: 15 × 15 in all."""


def overlap_scores(segments: Sequence[np.ndarray], labels: np.ndarray) -> tuple[float, float]:
    """Match segments and true objects one to one by F. Return the scene's F, and the share matched.

    Args:
        segments: What was found.
        labels: (H, W) number of the true object in each pixel; 0 is none.
    """
    labels = labels.ravel()
    true_sizes = np.bincount(labels)
    objects = np.flatnonzero(true_sizes[1:]) + 1
    if not segments or not len(objects):
        agree = float(len(segments) == len(objects))
        return agree, agree
    shared = np.array(
        [np.bincount(labels[segment], minlength=len(true_sizes))[objects] for segment in segments]
    )
    found_sizes, true_sizes = np.array([len(segment) for segment in segments]), true_sizes[objects]
    f = 2 * shared / (found_sizes[:, None] + true_sizes)
    pairs = linear_sum_assignment(-f)
    scene_f = 2 * shared[pairs].sum() / (found_sizes.sum() + true_sizes.sum())
    return float(scene_f), np.count_nonzero(f[pairs] > MATCHED_F) / len(objects)


def objects_alone(
    segments: Sequence[np.ndarray], shape: tuple[int, ...], pixels: Mapping[str, Sequence[int]]
) -> list[str]:
    """Return the listed objects whose segment is that of no other. `pixels` gives a point (u, v) on each."""
    image = np.zeros(shape, int)
    for number, segment in enumerate(segments, 1):
        image.ravel()[segment] = number
    owners = {}
    for name, (u, v) in pixels.items():
        window = image[max(v - WINDOW, 0) : v + WINDOW + 1, max(u - WINDOW, 0) : u + WINDOW + 1]
        if window.any():
            owners[name] = np.bincount(window[window > 0]).argmax()
    shares = Counter(owners.values())
    return [name for name, owner in owners.items() if shares[owner] == 1]
