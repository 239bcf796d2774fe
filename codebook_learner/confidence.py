"""From distances to probabilities, allowing for an object that was never taught."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from codebook_learner.matching import Candidate

SHARPNESS = 7.0
"""Log odds for each unit of distance: between two categories, and beyond the limit of a mismatch."""

# A logistic model of whether a view shows a taught object. The coefficients are log odds.
BIAS = 2.8
PER_DISTANCE = -6.2
"""Of the best category."""
PER_RIVAL_DISTANCE = 3.9
"""The mean of the next two: where taught objects are much alike, a match has to be closer."""
PER_SPREAD = 2.1
"""Of the best category's views: what has varied in the lessons may vary again."""
PER_LOG_VIEWS = -2.1
"""Of the same: the more of its sides a category has shown, the nearer a new view should come to one."""
PER_MISSING_ASPECT = -0.3
"""Of the USUAL_ASPECTS: without depth, or without colour, strangers fit by chance more often."""
USUAL_ASPECTS = 4
FAR = 0.45
"""The distance of an unrelated object. It stands in for rivals that have not been taught yet."""


def probabilities(candidates: Sequence[Candidate]) -> dict[int, float]:
    """The probability of each of the candidates, which come nearest first."""
    if not candidates:
        return {}
    best, distances = candidates[0], np.array([candidate.distance for candidate in candidates])
    log_odds = (
        BIAS
        + PER_DISTANCE * best.distance
        + PER_RIVAL_DISTANCE * np.mean([*distances, FAR, FAR][1:3])
        + PER_SPREAD * best.spread
        + PER_LOG_VIEWS * np.log(best.views)
        + PER_MISSING_ASPECT * max(USUAL_ASPECTS - len(best.by_aspect), 0)
    )
    # A few categories do not show how common a colour or a shape is, so each has to fit by itself.
    mismatch = max(best.by_aspect.get("colour", 0.0), best.by_aspect.get("shape", 0.0))
    log_odds = min(log_odds, SHARPNESS * (1 + np.log(len(candidates)) / 2 - mismatch))
    odds = np.exp(SHARPNESS * (best.distance - distances))
    shares = odds / odds.sum() / (1 + np.exp(-log_odds))
    return {candidate.category: float(share) for candidate, share in zip(candidates, shares, strict=True)}
