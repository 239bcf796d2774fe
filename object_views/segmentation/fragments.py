"""Cuts whatever may be a thing into fragments along the network's borders, by a watershed."""

from __future__ import annotations

import cv2
import numpy as np

from object_views.grid.grid import FAR
from object_views.kernel import kernel
from object_views.segmentation.network import Prediction

LEAST_PEAK, PEAK_WINDOW = 0.6, 7
"""A cell may be of a thing if the probability of that reaches the first within so many cells a side, and
if its own is at least half of that peak. So a faint thing keeps its width, and a sure one gains none."""
SEED, MIN_SEED = 0.05, 6
"""A fragment grows from where the probability of a border is below the first, over so many cells."""
JUMP = 0.12
"""A jump in depth of this share is a border, whatever the network says."""
MIN_CELLS, MAX_FRAGMENTS = 4, 1500
"""Smaller fragments are dropped, and of too many, the smallest."""
_LEVELS = 16


def find_fragments(prediction: Prediction, depth: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return (h, w) int32 labels, with 0 for no fragment, and the margin of `Outlines`."""
    window = np.ones((PEAK_WINDOW, PEAK_WINDOW), np.uint8)
    peak = cv2.dilate(prediction.thing, window)
    half = np.maximum(_probability(peak), LEAST_PEAK) / 2
    margin = prediction.thing - cv2.log(half / (1 - half))
    margin = np.minimum(
        margin, np.abs(margin) * np.sign(peak - np.float32(np.log(LEAST_PEAK / (1 - LEAST_PEAK))))
    )
    inside = margin > 0
    deep = cv2.erode(inside.view(np.uint8), window, iterations=2).view(bool)
    border = _probability(
        np.where(deep, np.maximum(prediction.contact, prediction.outline), prediction.contact)
    )
    border[_jumps(depth)] = 1
    seeds = _seeds(inside & (border < SEED), prediction.outline < 0)
    fragments = _flood(np.pad(seeds, 1), np.pad(inside, 1), np.pad(border, 1))[1:-1, 1:-1]
    sizes = np.bincount(fragments[inside], minlength=1)
    kept = (sizes >= MIN_CELLS) & (np.argsort(np.argsort(-sizes)) < MAX_FRAGMENTS)
    return (np.cumsum(kept) * kept).astype(np.int32).take(fragments), margin


def _seeds(calm: np.ndarray, off_outline: np.ndarray) -> np.ndarray:
    """Label the `calm` areas. An outline cuts one too, unless it is so thin that nothing else is left."""
    count, areas = cv2.connectedComponents(calm.view(np.uint8), connectivity=4)
    cores = calm & off_outline
    is_thin = np.bincount(areas[cores], minlength=count) < MIN_SEED
    return cv2.connectedComponents(
        (cores | (calm & is_thin.take(areas.astype(np.intp)))).view(np.uint8), connectivity=4
    )[1]


def _jumps(depth: np.ndarray) -> np.ndarray:
    square = np.ones((3, 3), np.uint8)
    nearest = cv2.erode(np.where(depth > 0, depth, np.float32(FAR)), square)
    return cv2.dilate(depth, square) / (1 + JUMP) > nearest


def _probability(logits: np.ndarray) -> np.ndarray:
    return 1 / (1 + cv2.exp(-logits))


@kernel
def _flood(seeds: np.ndarray, inside: np.ndarray, border: np.ndarray) -> np.ndarray:
    """Grow the seeds over `inside`, where `border` is lowest first. What none reaches becomes a seed."""
    width, labels, free, heights = seeds.shape[1], seeds.ravel(), inside.ravel(), border.ravel()
    sizes = np.bincount(labels)
    count = len(sizes)
    first, following = np.full(_LEVELS, -1), np.empty(len(labels), np.int64)  # A queue for each level.
    last = np.full(_LEVELS, -1)
    for i in range(len(labels)):
        if labels[i] and sizes[labels[i]] < MIN_SEED:
            labels[i] = 0
        free[i] &= labels[i] == 0
    for i in range(width, len(labels) - width):
        if labels[i] and (free[i - 1] or free[i + 1] or free[i - width] or free[i + width]):
            _enqueue(first, last, following, 0, i)
    for unreached in range(len(labels)):
        if unreached and free[unreached]:
            labels[unreached], free[unreached], count = count, False, count + 1
            _enqueue(first, last, following, 0, unreached)
        elif unreached:
            continue
        for level in range(_LEVELS):
            while first[level] >= 0:
                i = first[level]
                first[level] = following[i]
                for j in (i - 1, i + 1, i - width, i + width):
                    if free[j]:
                        labels[j], free[j] = labels[i], False
                        _enqueue(first, last, following, max(level, int(heights[j] * (_LEVELS - 1))), j)
    return seeds


@kernel
def _enqueue(first: np.ndarray, last: np.ndarray, following: np.ndarray, level: int, cell: int) -> None:
    if first[level] < 0:
        first[level] = cell
    else:
        following[last[level]] = cell
    last[level], following[cell] = cell, -1
