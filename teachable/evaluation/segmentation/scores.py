"""How well segments agree with the truth. A segment is an array of indices into the flattened frame."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping, Sequence

import numpy as np
from scipy.optimize import linear_sum_assignment

MATCHED_F, ROUGH_F = 0.75, 0.5
"""An object is cut out by a segment with an F above the first, and roughly above the second."""
WINDOW = 7
"""A listed object's segment is the one with the most pixels this near its point: 15 × 15 in all."""


def overlaps(segments: Sequence[np.ndarray], labels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the (m,) numbers of the true objects, and (n, m) the F of each segment with each.

    Args:
        segments: What was found.
        labels: (H, W) number of the true object in each pixel; 0 is none.
    """
    numbers, shared, sizes = _pixel_counts(segments, labels)
    return numbers, 2 * shared / sizes


def overlap_scores(segments: Sequence[np.ndarray], labels: np.ndarray) -> tuple[float, float]:
    """Match segments and true objects one to one by F. Return the scene's F, and the share matched."""
    numbers, shared, sizes = _pixel_counts(segments, labels)
    if not shared.size:
        agree = float(len(segments) == len(numbers))
        return agree, agree
    f = 2 * shared / sizes
    pairs = linear_sum_assignment(-f)
    scene_f = 2 * shared[pairs].sum() / (sum(map(len, segments)) + np.count_nonzero(labels))
    return float(scene_f), np.count_nonzero(f[pairs] > MATCHED_F) / len(numbers)


def cut_out_counts(segments: Sequence[np.ndarray], labels: np.ndarray) -> dict[str, int]:
    """Count the true objects, those cut out well or roughly, and the segments that fit none even roughly."""
    numbers, f = overlaps(segments, labels)
    best = f.max(axis=0, initial=0)
    return {
        "objects": len(numbers),
        "cut_out": int((best > MATCHED_F).sum()),
        "roughly": int((best > ROUGH_F).sum()),
        "spurious": int((f.max(axis=1, initial=0) <= ROUGH_F).sum()),
    }


def _pixel_counts(segments: Sequence[np.ndarray], labels: np.ndarray) -> tuple[np.ndarray, ...]:
    """Return the objects' numbers, and (n, m) the pixels that each pair has in common and in all."""
    labels = labels.ravel()
    true_sizes = np.bincount(labels)
    numbers = np.flatnonzero(true_sizes[1:]) + 1
    shared = [np.bincount(labels[segment], minlength=len(true_sizes))[numbers] for segment in segments]
    sizes = np.add.outer([len(segment) for segment in segments], true_sizes[numbers])
    return numbers, np.reshape(shared, sizes.shape), sizes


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
