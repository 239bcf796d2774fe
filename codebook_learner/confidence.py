"""From distances to probabilities, allowing for an object that was never taught."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from codebook_learner.matching import Candidate, fuse_aspects
from codebook_learner.metric import Metric

SHARPNESS = 7.0
"""Log odds between two categories, for each unit of distance."""

# The log odds that a view is of a taught object are linear in four things, and up to twice as steep for a
# category that was shown from many sides.
BIAS = -0.9
PER_MISFIT = -4.0
"""The best category's distance, but with MISFIT_NOISE: one perfect aspect cannot make up for the others."""
PER_RIVAL_DISTANCE = 1.1
"""The mean distance of its RIVALS: where taught objects are much alike, a match has to be closer."""
PER_UNIFORMITY = -7.5
"""How far its own views lie within USUAL_SPREAD: what looked alike from many sides should do so again."""
PER_MISSING_ASPECT = -0.55
"""Of the USUAL_ASPECTS: without depth, or without colour, strangers fit by chance more often."""
USUAL_ASPECTS = 4
MISFIT_NOISE = 0.15
USUAL_SPREAD = -0.45
REPEAT = 0.15
"""Squared distance within which a view mostly repeats another, and so shows no new side."""
RIVALS = 4
FAR = 0.4
"""The distance of an unrelated object. It stands in for rivals that have not been taught yet."""

# A few lessons do not show how common a colour or a shape is, so both have to fit.
SHAPE_LIMITS = {"shape": 0.5}
LOOK_LIMITS = {"colour": 0.3, "texture": 0.5, "deep": 0.5}
"""Squared distances at which the odds are even at best. One aspect of each group has to be within its own."""
SHAPE_LIMIT_PER_RIVAL = 0.1
LOOK_LIMIT_PER_RIVAL = 0.05
"""Distances widen as more categories are taught. Experience of the best one also adds up to 1."""
LIMIT_SHARPNESS = 7.0


def probabilities(candidates: Sequence[Candidate], metric: Metric) -> dict[int, float]:
    """The probability of each of the candidates, which come nearest first."""
    if not candidates:
        return {}
    distances = np.array([candidate.distance for candidate in candidates])
    odds = np.exp(SHARPNESS * (distances[0] - distances))
    shares = odds / odds.sum() / (1 + np.exp(-_log_odds_of_taught(candidates[0], distances[1:], metric)))
    return {candidate.category: float(share) for candidate, share in zip(candidates, shares, strict=True)}


def _log_odds_of_taught(best: Candidate, rivals: np.ndarray, metric: Metric) -> float:
    misfit = fuse_aspects(best.by_aspect[:, None], metric.weights, MISFIT_NOISE)[0]
    rival_distance = np.minimum([*rivals, *[FAR] * RIVALS], FAR)[:RIVALS].mean()
    missing = max(USUAL_ASPECTS - np.isfinite(best.by_aspect).sum(), 0)
    log_odds = BIAS + PER_MISFIT * misfit + PER_RIVAL_DISTANCE * rival_distance + PER_MISSING_ASPECT * missing
    uniformity, experience = _variety(best.products, metric.weights)
    log_odds = (log_odds + PER_UNIFORMITY * uniformity * experience) * (1 + experience)
    distances = dict(zip(metric.names, best.by_aspect, strict=True))
    for limits, per_rival in ((SHAPE_LIMITS, SHAPE_LIMIT_PER_RIVAL), (LOOK_LIMITS, LOOK_LIMIT_PER_RIVAL)):
        slack = np.fmax.reduce([limit - distances.get(aspect, np.nan) for aspect, limit in limits.items()])
        log_odds = np.fmin(log_odds, LIMIT_SHARPNESS * (slack + experience + per_rival * len(rivals)))
    return float(log_odds)


def _variety(products: np.ndarray, weights: np.ndarray) -> tuple[float, float]:
    """How much less than usual a category's views differ, and experience: 0 for one side, 1 for many."""
    to_query = np.diagonal(products, axis1=1, axis2=2)
    between = to_query[:, :, None] + to_query[:, None, :] - 2 * products
    repeats = np.nansum(np.exp(-np.fmax.reduce(between) / REPEAT), axis=1)
    sides = (1 / repeats[repeats > 0]).sum()
    counts = np.isfinite(to_query).sum(axis=1)
    spreads = np.nansum(between, axis=(1, 2)) / np.where(counts > 1, counts * (counts - 1), np.nan)
    spread = fuse_aspects(spreads[:, None], weights, MISFIT_NOISE)[0]
    return float(np.fmax(USUAL_SPREAD - spread, 0)), float(1 - 1 / sides) ** 2
