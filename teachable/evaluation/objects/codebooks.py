"""The paper's experiment: dynamic against static codebooks, under the simulated teacher."""

from __future__ import annotations

from collections.abc import Sequence
from random import Random
from typing import NamedTuple

from teachable.evaluation.objects.dataset import Dataset
from teachable.evaluation.objects.scheduled_learner import ScheduledLearner
from teachable.evaluation.objects.teacher import Session, run_teacher

DYNAMIC_REPRESENTATIVENESS = 0.05
OFFLINE_VIEWS = 3
"""Of each category that the first codebook is made from."""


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
