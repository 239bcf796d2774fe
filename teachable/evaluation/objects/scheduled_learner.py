"""The method as printed in Section VI of Oliveira et al.: no duplicate filter, and no release gate."""

from __future__ import annotations

from collections.abc import Iterable

import numpy as np

from codebook_learner.answer import Answer
from codebook_learner.classifier.in_memory import InMemoryMatcher
from codebook_learner.codebook import Codebook
from codebook_learner.codebook.em import fit_mixture
from codebook_learner.codebook.update import CountedMixture, absorb_as_published
from codebook_learner.features import FLOOR, describe
from codebook_learner.settings import ObjectSettings
from object_views import View

PATIENCE = 75
"""Questions without a new category after which a dynamic codebook is updated."""
OFFLINE_FEATURES = 10_000
"""The most features that the first codebook is fitted to."""
_CUE = "alpha_beta"
_SETTINGS = ObjectSettings(method="paper")


class ScheduledLearner:
    """α, β words, either static or updated by the paper's rule, which needs a teacher who keeps asking.

    Attributes:
        updates: How many questions had been asked at each update of the codebook.
    """

    def __init__(self, offline_views: Iterable[View], words: int, dynamic: bool, seed: int = 0) -> None:
        self._random = np.random.default_rng(seed)
        features = np.concatenate([_features(view) for view in offline_views])
        sample = self._random.permutation(features)[:OFFLINE_FEATURES]
        self._words = CountedMixture(fit_mixture(sample, words, FLOOR, self._random), len(features))
        self._lessons = InMemoryMatcher(Codebook({_CUE: self._words.mixture}), _SETTINGS)
        self._dynamic = dynamic
        self._labels: set[str] = set()
        self._new_views: list[View] = []
        self._questions = self._last_progress = 0
        self.updates: list[int] = []

    @property
    def words(self) -> int:
        """The size of the codebook."""
        return len(self._words.mixture)

    def teach(self, label: str, view: View) -> None:
        """Store a view under a label."""
        if label not in self._labels:
            self._labels.add(label)
            self._last_progress = self._questions
        self._lessons.add(label, view.thinned())
        if self._dynamic:
            self._new_views.append(view)

    def correct(self, label: str, view: View) -> None:
        """Give the right label after a wrong answer."""
        self.teach(label, view)

    def ask(self, view: View) -> Answer:
        """Say what a view shows. If learning has stalled, the views taught since the last update make one."""
        if self._new_views and self._questions - self._last_progress >= PATIENCE:
            for taught in self._new_views:
                self._words = absorb_as_published(
                    self._words, _features(taught), _SETTINGS.max_words, self._random
                )
            self._lessons.offer(Codebook({_CUE: self._words.mixture}))
            self._lessons.finish()
            self._new_views, self._last_progress = [], self._questions
            self.updates.append(self._questions)
        self._questions += 1
        return self._lessons.ask(view)


def _features(view: View) -> np.ndarray:
    if view.colors is None:
        raise ValueError("the paper's method needs colours, and a view has none; use views with colours")
    return describe(view, "paper")[_CUE]
