"""Merges fragments into things, and drops what is none. Two small classifiers decide."""

from __future__ import annotations

from collections.abc import Callable
from functools import cache
from pathlib import Path

import numpy as np
from scipy.sparse import coo_matrix
from scipy.sparse.csgraph import connected_components

from object_views.grid.grid import RangeImage
from object_views.segmentation.measures import Pairs, Regions
from object_views.segmentation.network import Prediction

WEIGHTS = Path(__file__).with_name("classifiers.npz")
SAME, CERTAINLY_SAME = -0.9, 3.0
"""Two regions merge from the first logit up if each is the other's best match, and else from the second."""
HIDDEN, CUT_IN_TWO = 0.1, 1.2
"""Two that do not touch gain the second if one nearer region hides the first share of both their outlines.
Real scenes have more such things than the simulated ones."""
BOTH_WHOLE, SURELY_WHOLE = 1.25, 2.0
"""Two that touch lose the first times the logit, up to the second, that the less likely is a whole thing."""
BOTH_HELD = 2.0
"""Two that touch gain this if both are held: a hand holds one thing."""
WHOLE = -0.5
"""A region is reported from this logit up."""
SLIVER = 0.36
"""Too little shows of one that has more than this share of its outline on the edge of the picture."""

Judge = Callable[[np.ndarray, Pairs], np.ndarray]
"""From each fragment's region, and pairs of regions, to the logit that a pair is one thing."""


def label_things(fragments: np.ndarray, prediction: Prediction, cells: RangeImage) -> np.ndarray:
    """Return (h, w) uint16 labels from 1, with 0 for no thing."""
    groups, regions = merge(fragments, prediction, cells, lambda _, pairs: _sameness(pairs))
    kept = wholeness(regions) > WHOLE
    return (np.cumsum(kept) * kept).astype(np.uint16)[groups].take(fragments)


def _sameness(pairs: Pairs) -> np.ndarray:
    both_whole = classify("whole", pairs.of_regions)[pairs.regions].min(axis=1).clip(0, SURELY_WHOLE)
    if_touching = BOTH_HELD * pairs.held - BOTH_WHOLE * both_whole
    if_apart = CUT_IN_TWO * (pairs.hidden > HIDDEN)
    return classify("same", pairs.measures) + np.where(pairs.touch, if_touching, if_apart)


def wholeness(regions: Regions) -> np.ndarray:
    """Return the logit that each region is a whole thing."""
    return np.where(regions.cut_shares() < SLIVER, classify("whole", regions.described()), -np.inf)


def merge(
    fragments: np.ndarray, prediction: Prediction, cells: RangeImage, judge: Judge
) -> tuple[np.ndarray, Regions]:
    """Merge in rounds, and measure anew after each. Return each fragment's region, and the regions."""
    regions = Regions.of(fragments, prediction, cells)
    groups = np.arange(len(regions.sums))
    while True:
        candidates = regions.pairs(prediction, cells)
        pairs, logits, count = candidates.regions, judge(groups, candidates), len(regions.sums)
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
