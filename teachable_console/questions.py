"""Sightings, grouped and ranked as questions for a person."""

from __future__ import annotations

import time
from collections import Counter
from collections.abc import Callable, Collection
from dataclasses import dataclass

import numpy as np

from codebook_learner import Alternative
from object_views import View
from teachable_console.sightings import DoubtfulView
from teachable_core.results import Recognition
from teachable_core.seeing.kinds import alike_groups

SURELY_ALIKE = 0.4
"""Sightings this near the first of a question are ticked in advance."""
MAX_GROUP = 12
"""Sightings in one question: as many as a person checks at a glance."""


@dataclass(frozen=True)
class Question:
    sightings: list[DoubtfulView]

    @property
    def worth(self) -> float:
        return sum(one.worth for one in self.sightings)

    @property
    def ticked(self) -> list[DoubtfulView]:
        """Those that surely show the same thing as the first."""
        first = self.sightings[0].appearance
        return [one for one in self.sightings if np.linalg.norm(one.appearance - first) < SURELY_ALIKE]

    @property
    def guesses(self) -> list[Alternative]:
        """The sightings' own, averaged."""
        sums: Counter[str] = Counter()
        for one in self.sightings:
            sums.update(dict(one.answer.ranked if one.answer else ()))
        return [Alternative(label, total / len(self.sightings)) for label, total in sums.most_common()]


def rank_questions(
    sightings: Collection[DoubtfulView], ask: Callable[[View], Recognition], lessons: int, budget: float = 0.0
) -> list[Question]:
    """Group the sightings, and order the groups by how much doubt an answer would remove.

    A lesson outdates every confidence, and to ask about all again would keep the person waiting. So it asks
    until the first question is up to date, and about the others for what is left of `budget` seconds.

    Args:
        lessons: The revision of the lessons, above 0.
    """
    deadline, listed = time.monotonic() + budget, list(sightings)
    groups = [[listed[i] for i in group] for group in alike_groups([one.appearance for one in listed])]

    def question(group: list[DoubtfulView]) -> Question:
        return Question(sorted((one for one in group if one.worth), key=lambda one: -one.worth)[:MAX_GROUP])

    def outdated(some: list[DoubtfulView]) -> list[DoubtfulView]:
        return [one for one in some if one.asked_at != lessons]

    while True:
        questions = sorted(map(question, groups), key=lambda each: -each.worth)
        due = outdated(questions[0].sightings) if questions else []
        if not due and time.monotonic() < deadline:
            due = sorted(outdated(listed), key=lambda one: (not one.answered, -one.worth))[:2]
        if not due:
            return [each for each in questions if each.sightings]
        for one in due:
            one.ask(ask, lessons)
