"""Merges fragments into things, and drops what is none. Two small classifiers decide."""

from __future__ import annotations

from collections.abc import Callable
from functools import cache
from pathlib import Path

import numpy as np
from scipy.sparse import coo_matrix
from scipy.sparse.csgraph import connected_components

from object_views.grid.grid import RangeImage
from object_views.segmentation.measures import CELLS, Regions
from object_views.segmentation.network import Prediction

WEIGHTS = Path(__file__).with_name("classifiers.npz")
SAME, CERTAINLY_SAME = 0.0, 3.0
"""Two regions merge from the first logit up if each is the other's best match, and else from the second."""
WHOLE = 0.0
"""A region is reported from this logit up."""

Judge = Callable[[np.ndarray, np.ndarray, np.ndarray], np.ndarray]
"""From each fragment's region, pairs of regions, and their measures, to the logit that a pair is one."""


def label_things(fragments: np.ndarray, prediction: Prediction, cells: RangeImage) -> np.ndarray:
    """Return (h, w) uint16 labels from 1, with 0 for no thing."""
    groups, regions = merge(fragments, prediction, cells, lambda _, __, measures: classify("same", measures))
    kept = (classify("whole", regions.described()) > WHOLE) & (regions.sums[:, CELLS] > 0)
    return (np.cumsum(kept) * kept).astype(np.uint16)[groups].take(fragments)


def merge(
    fragments: np.ndarray, prediction: Prediction, cells: RangeImage, judge: Judge
) -> tuple[np.ndarray, Regions]:
    """Merge in rounds, and measure anew after each. Return each fragment's region, and the regions."""
    regions = Regions.of(fragments, prediction, cells)
    groups = np.arange(len(regions.sums))
    while True:
        pairs, measures = regions.pairs(prediction, cells)
        logits, count = judge(groups, pairs, measures), len(regions.sums)
        best = np.full(count, SAME)
        np.maximum.at(best, pairs.ravel(), logits.repeat(2))
        is_best = logits[:, None] == best[pairs]
        chosen = pairs[is_best.all(axis=1) | (is_best[:, 1] & (logits > CERTAINLY_SAME))]
        if not len(chosen):
            return groups, regions
        merged = connected_components(
            coo_matrix((np.ones(len(chosen)), tuple(chosen.T)), (count, count)), False
        )[1]
        groups, regions = merged[groups], regions.merged(merged)


def classify(name: str, measures: np.ndarray) -> np.ndarray:
    """Return the logit of a perceptron with two hidden layers for each row."""
    values = measures.astype(np.float32)
    for layer in range(3):
        weights = _weights()[f"{name}{layer}"]
        values = (np.maximum(values, 0) if layer else values) @ weights[:-1] + weights[-1]
    return values[:, 0]


@cache
def _weights() -> dict[str, np.ndarray]:
    with np.load(WEIGHTS) as file:
        return dict(file)
