"""What appearance says about a view, and the decision drawn from it."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

MAX_CANDIDATES = 8
"""Categories that evidence keeps; the rest are too unlikely to matter."""
NEW_FRAME_SHARE = 0.3
"""Weight of the newest frame in a pool: one odd frame changes no label, and a few in a row do."""
HYSTERESIS = 0.7
"""A followed object keeps its name down to this share of the threshold, or of a rival's probability."""
CLEAR_ODDS = 9.0
"""A category that appearance makes this much less likely than the best cannot win by context."""
PRIOR_FLOOR = 0.005
"""Context never rules a category out."""
PRIOR_POWER = 0.6
"""Tempers the prior, which was itself learned from imperfect recognition."""


class Verdict(NamedTuple):
    """A decision about a view. The fields are those of `Answer`, with category ids for labels."""

    category: int | None
    known: bool
    confidence: float
    alternatives: tuple[tuple[int, float], ...] = ()


@dataclass(frozen=True)
class Evidence:
    """The probability of the likeliest categories. What is left to 1 is that of an object never taught.

    Attributes:
        threshold: The sum of the probabilities from which the object is known.
        exact: Whether the view is itself a stored one.
        named: The category that earlier frames gave the object, which it keeps through a near tie.
    """

    probabilities: Mapping[int, float]
    threshold: float
    exact: bool = False
    named: int | None = None

    def pooled(self, newer: Evidence) -> Evidence:
        """Return the running mean of this evidence and that of a newer frame of the same object."""
        if newer.exact or not self.probabilities:
            return newer
        pool = {category: (1 - NEW_FRAME_SHARE) * value for category, value in self.probabilities.items()}
        for category, value in newer.probabilities.items():
            pool[category] = pool.get(category, 0.0) + NEW_FRAME_SHARE * value
        so_far = self.decide()
        named = so_far.category if so_far.known else None
        return Evidence(dict(_ranked(pool)[:MAX_CANDIDATES]), newer.threshold, named=named)

    def decide(self, prior: Mapping[int, float] | None = None) -> Verdict:
        """Choose a category.

        Args:
            prior: For each category, the probability that it is in this scene. It shares out anew the
                probability of the categories that appearance leaves in doubt, and has no say in `known`.
        """
        ranked = _ranked(self.probabilities)
        if not ranked:
            return Verdict(None, False, 0.0)
        known = sum(self.probabilities.values()) >= self.threshold * (1 if self.named is None else HYSTERESIS)
        if prior:
            ranked = _ranked({**self.probabilities, **_reweighted(ranked, prior)})
        category, confidence = max(
            ranked, key=lambda item: item[1] * (1 if item[0] == self.named else HYSTERESIS)
        )
        return Verdict(
            category, known, min(confidence, 1.0), tuple(item for item in ranked if item[0] != category)
        )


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
