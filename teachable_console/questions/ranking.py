"""The questions that are worth asking, most useful first."""

from __future__ import annotations

import time
from collections import Counter
from collections.abc import Callable, Collection
from dataclasses import dataclass

from object_views import View
from teachable.results import LabelProbability, Recognition
from teachable_console.questions.grouping import alike_groups
from teachable_console.questions.sightings import DoubtfulView

MAX_GROUP = 12
"""Sightings in one question: as many as a person checks at a glance."""


@dataclass(frozen=True)
class Question:
    sightings: list[DoubtfulView]

    @property
    def worth(self) -> float:
        return sum(one.worth for one in self.sightings)

    @property
    def guesses(self) -> list[LabelProbability]:
        """The sightings' own, averaged."""
        sums: Counter[str] = Counter()
        for one in self.sightings:
            sums.update(dict(one.guesses))
        return [LabelProbability(label, total / len(self.sightings)) for label, total in sums.most_common()]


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
            due = sorted(outdated(listed), key=lambda one: -one.worth)[:2]
        if not due:
            return [each for each in questions if each.sightings]
        for one in due:
            answer = ask(one.view)
            one.confidence = 1.0 if answer.ignored else answer.confidence
            one.guesses, one.asked_at = answer.alternatives, lessons
