"""From the nearest categories to probabilities, and from those to an answer."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from codebook_learner.answer import Alternative, Answer
from codebook_learner.classifier.matching import MAX_CANDIDATES, Candidate

NEW_FRAME_SHARE = 0.3
"""Weight of the newest frame in a pool: one odd frame changes no label, and a few in a row do."""
HYSTERESIS = 0.7
"""A followed object keeps its name down to this share of the threshold, or of a rival's probability."""
TIE_ODDS, EQUAL_ODDS = 1.5, 1.1
"""A category gives no label unless it is so much likelier than the next: in all, and by appearance alone."""
CLEAR_ODDS = 9.0
"""A category that appearance makes this much less likely than the best cannot win by context."""
PRIOR_FLOOR = 0.005
"""Context never rules a category out."""
PRIOR_POWER = 0.6
"""Tempers the prior, which was itself learned from imperfect recognition."""
SHARPNESS = 7.0
"""Log odds for each unit of distance: between two categories, and beyond the limit of a mismatch."""
# A logistic model of whether a view shows a taught object. The coefficients are log odds.
BIAS = -0.2
PER_DISTANCE = -5.6
"""Of the best category."""
PER_RIVAL_DISTANCE = 3.5
"""The mean of the next two: where taught objects are much alike, a match has to be closer."""
PER_SPREAD = 0.9
"""Of the best category's views: what has varied in the lessons may vary again."""
PER_LOG_VIEWS = -1.05
"""Of the same: more views come near anything. It fades to nothing from half of MANY_CATEGORIES on."""
MANY_CATEGORIES = 80
PER_MISSING_ASPECT = {"colour": -2.5, "shape": -0.62}
"""Without either, untaught objects fit by chance more often."""
SHAPE_ALONE_ODDS = 1 / 9
"""Things that were taught in colour often share a shape. With this, no more get a wrong label without it."""
HUB_CORRECTION = 0.4
"""A view that is near other categories is near untaught objects too. This share of that is taken back."""
WITH_EMBEDDING = 0.5
"""Two views of one object are farther apart in the pretrained aspects, which also make up for depth."""
LOOKALIKE_DISTANCE, LOOKALIKES = -0.62, 2
"""That a small memory has no close rival says little, so this many are assumed, at this distance."""


@dataclass(frozen=True)
class Evidence:
    """The probability of the likeliest categories. What is left to 1 is that of an object never taught.

    Attributes:
        threshold: The sum of the probabilities from which the object is known.
        lessons: For each category, the views that this one is most like.
        exact: Whether the view is itself a stored one.
        named: The category that earlier frames gave the object, which it keeps through a near tie.
    """

    probabilities: Mapping[int, float]
    threshold: float
    lessons: Mapping[int, tuple[int, ...]] = field(default_factory=dict)
    exact: bool = False
    named: int | None = None

    def pooled(self, newer: Evidence) -> Evidence:
        """Return the running mean of this evidence and that of a newer frame of the same object."""
        if newer.exact or not self.probabilities:
            return newer
        pool = {category: (1 - NEW_FRAME_SHARE) * value for category, value in self.probabilities.items()}
        for category, value in newer.probabilities.items():
            pool[category] = pool.get(category, 0.0) + NEW_FRAME_SHARE * value
        pool = dict(_ranked(pool)[:MAX_CANDIDATES])
        lessons = {key: newer.lessons.get(key) or self.lessons.get(key, ()) for key in pool}
        return Evidence(pool, newer.threshold, lessons, named=self.decide().label)

    def doubted(self, factor: float) -> Evidence:
        """Return this with the odds that the object was taught at all multiplied by `factor`."""
        total = sum(self.probabilities.values())
        scale = factor / (factor * total + 1 - total)
        return replace(self, probabilities={key: scale * value for key, value in self.probabilities.items()})

    def decide(self, prior: Mapping[int, float] | None = None) -> Answer[int]:
        """Choose a category.

        Args:
            prior: For each category, the probability that it is in this scene. It shares out anew the
                probability of the categories that appearance leaves in doubt, and can settle a near tie.
        """
        ranked = _ranked(self.probabilities)
        if not ranked:
            return Answer(None, False, 0.0)
        known = sum(self.probabilities.values()) >= self.threshold * (1 if self.named is None else HYSTERESIS)
        tied = self._is_tie(ranked, EQUAL_ODDS)
        if prior:
            ranked = _ranked({**self.probabilities, **_reweighted(ranked, prior)})
        tied = tied or self._is_tie(ranked, TIE_ODDS)
        category, confidence = max(
            ranked, key=lambda item: item[1] * (1 if item[0] == self.named else HYSTERESIS)
        )
        others = tuple(Alternative(*item) for item in ranked if tied or item[0] != category)
        return Answer(category, known and not tied, min(confidence, 1.0), others)

    def _is_tie(self, ranked: list[tuple[int, float]], odds: float) -> bool:
        """Earlier frames settle one. A threshold of 0 asks for a label in any case."""
        close = [category for category, value in ranked if value * odds > ranked[0][1]]
        return len(close) > 1 and self.named not in close and self.threshold > 0


def _ranked(probabilities: Mapping[int, float]) -> list[tuple[int, float]]:
    return sorted(probabilities.items(), key=lambda item: -item[1])


def _reweighted(ranked: list[tuple[int, float]], prior: Mapping[int, float]) -> dict[int, float]:
    """Bayes' rule among the close rivals that the prior knows."""
    rivals = {
        category: value
        for category, value in ranked
        if value * CLEAR_ODDS > ranked[0][1] and category in prior
    }
    joint = {
        category: value * (prior[category] + PRIOR_FLOOR) ** PRIOR_POWER for category, value in rivals.items()
    }
    return {category: value / sum(joint.values()) * sum(rivals.values()) for category, value in joint.items()}


def probabilities(candidates: Sequence[Candidate], categories: int) -> dict[int, float]:
    """The probability of each of the candidates, which are the nearest of all `categories`, in order."""
    if not candidates:
        return {}
    best, distances = candidates[0], np.array([candidate.distance for candidate in candidates])
    corrected = distances + HUB_CORRECTION * np.array([candidate.hubness for candidate in candidates])
    rivals = np.sort(corrected[1:])[:2].mean() if len(distances) > 1 else LOOKALIKE_DISTANCE
    rivals += (LOOKALIKE_DISTANCE - rivals) * LOOKALIKES / (LOOKALIKES + categories - 1)
    for_missing = sum(odds for aspect, odds in PER_MISSING_ASPECT.items() if aspect not in best.by_aspect)
    log_odds = (
        BIAS
        + PER_DISTANCE * corrected[0]
        + PER_RIVAL_DISTANCE * rivals
        + PER_SPREAD * best.spread
        + PER_LOG_VIEWS * np.log(best.views) * min(max(2 - 2 * categories / MANY_CATEGORIES, 0), 1)
        + (WITH_EMBEDDING if "dinov2" in best.by_aspect else for_missing)
    )
    # A few categories do not show how common a colour or a shape is, so each has to fit by itself.
    mismatch = max(best.by_aspect.get("colour", 0.0), best.by_aspect.get("shape", 0.0))
    log_odds = min(log_odds, SHARPNESS * (1 + np.log(len(candidates)) / 2 - mismatch))
    odds = np.exp(SHARPNESS * (best.distance - distances))
    shares = odds / odds.sum() / (1 + np.exp(-log_odds))
    return {candidate.category: float(share) for candidate, share in zip(candidates, shares, strict=True)}
