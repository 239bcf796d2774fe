"""From distances to probabilities, allowing for an object that was never taught."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from codebook_learner.classifier.matching import Candidate

SHARPNESS = 7.0
"""Log odds for each unit of distance: between two categories, and beyond the limit of a mismatch."""

# A logistic model of whether a view shows a taught object. The coefficients are log odds.
BIAS = -0.15
PER_DISTANCE = -5.5
"""Of the best category."""
PER_RIVAL_DISTANCE = 4.0
"""The mean of the next two: where taught objects are much alike, a match has to be closer."""
PER_SPREAD = 0.9
"""Of the best category's views: what has varied in the lessons may vary again."""
PER_LOG_VIEWS = -1.7
"""Of the same: more views come near anything. This fades to nothing as MANY_CATEGORIES are taught."""
MANY_CATEGORIES = 60
PER_MISSING_ASPECT = -1.8
"""Of colour and shape: without either, untaught objects fit by chance more often."""
HUB_CORRECTION = 0.4
"""A view that is near other categories is near untaught objects too. This share of that is taken back."""
WITH_EMBEDDING = 0.55
"""Two views of one object are farther apart in the pretrained models' aspects than in the others."""
LOOKALIKE_DISTANCE, LOOKALIKES = -0.45, 2
"""That a small memory has no close rival says little, so this many are assumed, at this distance."""


def probabilities(candidates: Sequence[Candidate], categories: int) -> dict[int, float]:
    """The probability of each of the candidates, which are the nearest of all `categories`, in order."""
    if not candidates:
        return {}
    best, distances = candidates[0], np.array([candidate.distance for candidate in candidates])
    corrected = distances + HUB_CORRECTION * np.array([candidate.hubness for candidate in candidates])
    rivals = np.sort(corrected[1:])[:2].mean() if len(distances) > 1 else LOOKALIKE_DISTANCE
    rivals += (LOOKALIKE_DISTANCE - rivals) * LOOKALIKES / (LOOKALIKES + categories - 1)
    log_odds = (
        BIAS
        + PER_DISTANCE * corrected[0]
        + PER_RIVAL_DISTANCE * rivals
        + PER_SPREAD * best.spread
        + PER_LOG_VIEWS * np.log(best.views) * max(1 - categories / MANY_CATEGORIES, 0)
        + PER_MISSING_ASPECT * len({"colour", "shape"} - best.by_aspect.keys())
        + WITH_EMBEDDING * ("dinov2" in best.by_aspect)
    )
    # A few categories do not show how common a colour or a shape is, so each has to fit by itself.
    mismatch = max(best.by_aspect.get("colour", 0.0), best.by_aspect.get("shape", 0.0))
    log_odds = min(log_odds, SHARPNESS * (1 + np.log(len(candidates)) / 2 - mismatch))
    odds = np.exp(SHARPNESS * (best.distance - distances))
    shares = odds / odds.sum() / (1 + np.exp(-log_odds))
    return {candidate.category: float(share) for candidate, share in zip(candidates, shares, strict=True)}
