"""The method as printed in Section VI of Oliveira et al., and its comparison with static codebooks."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from random import Random
from typing import NamedTuple

import numpy as np

from codebook_learner.answer import Answer
from codebook_learner.codebook.mixture import Codebook, fit_mixture
from codebook_learner.codebook.update import CountedMixture, absorb_as_published
from codebook_learner.features.cues import FLOOR, describe
from codebook_learner.learner import InMemoryMatcher
from codebook_learner.settings import ObjectSettings
from object_views import View
from teachable.evaluation.objects.protocols import Dataset, Session, run_teacher

STALLED_AFTER = 75
"""Questions without a new category after which a dynamic codebook is updated."""
OFFLINE_FEATURES = 10_000
"""The most features that the first codebook is fitted to."""
_CUE = "alpha_beta"
_SETTINGS = ObjectSettings(method="paper")
DYNAMIC_REPRESENTATIVENESS = 0.05
OFFLINE_VIEWS = 3
"""Of each category that the first codebook is made from."""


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
        if self._new_views and self._questions - self._last_progress >= STALLED_AFTER:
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


class Design(NamedTuple):
    """A codebook to try.

    Attributes:
        words: At the start.
        representativeness: The share of the categories that those words are fitted to.
    """

    dynamic: bool
    words: int
    representativeness: float

    def __str__(self) -> str:
        return f"{'dynamic' if self.dynamic else 'static'} K={self.words} R={self.representativeness:g}"


class Trial(NamedTuple):
    """A session, the questions at which the codebook was updated, and its last size."""

    session: Session
    updates: Sequence[int]
    words: int

    def scores(self) -> dict[str, float]:
        """The session's scores, and the codebook's."""
        return {**self.session.scores(), "updates": len(self.updates), "last_words": self.words}


def designs(words: Sequence[int], representativeness: Sequence[float]) -> list[Design]:
    """Every static codebook of the grid, and a dynamic one of each size."""
    static = [Design(False, size, share) for share in representativeness for size in words]
    return static + [Design(True, size, DYNAMIC_REPRESENTATIVENESS) for size in words]


def make_learner(design: Design, dataset: Dataset, seed: int) -> ScheduledLearner:
    """Make the first codebook from random categories."""
    random = Random(f"offline {seed}")  # The teacher's own shuffle would pick the categories taught first.
    labels = random.sample(dataset.labels, max(round(design.representativeness * len(dataset.labels)), 1))
    paths = [path for label in labels for path in random.choices(dataset.paths(label), k=OFFLINE_VIEWS)]
    return ScheduledLearner(map(dataset.read, paths), design.words, design.dynamic, seed)


def run_design(design: Design, dataset: Dataset, seed: int) -> Trial:
    """Run the teacher on a new learner."""
    learner = make_learner(design, dataset, seed)
    return Trial(run_teacher(learner, dataset, seed), learner.updates, learner.words)
