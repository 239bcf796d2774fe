"""Asking about what the robot keeps seeing, and taking the answers."""

from __future__ import annotations

import threading

from object_views import View
from teachable_console.api.history import History, Reply
from teachable_console.api.lessons import Lessons, guesses
from teachable_console.feed import Feed
from teachable_console.questions import Question, rank_questions
from teachable_console.robot import Robot
from teachable_console.sightings import DoubtfulView
from teachable_core.errors import ErrorCode, RequestError

_MOST_LISTED = 40
_BUDGET = 0.25  # Seconds.


class Questions:
    def __init__(self, robot: Robot, feed: Feed, lessons: Lessons, history: History) -> None:
        self._robot, self._feed, self._lessons, self._history = robot, feed, lessons, history
        self._ranking = threading.Lock()
        self.calls = self.questions, self.answer, self.skip

    def questions(self, showing: list[int]) -> Reply:
        """Also tell how the question stands that a page is `showing`: None if it needs no answer any more."""
        with self._ranking:
            kept, lessons = self._feed.sightings.by_id(), self._feed.lessons
            shown = [kept[key] for key in showing if key in kept]
            for one in shown:
                one.ask(self._robot.ask, lessons)
            ranked = rank_questions(kept.values(), self._robot.ask, lessons, _BUDGET)
        is_open = len(shown) == len(showing) and any(one.worth for one in shown)
        return {
            "questions": [_described(each) for each in ranked[:_MOST_LISTED]],
            "showing": _described(Question(shown))
            if is_open and not any(one.answered for one in shown)
            else None,
            "up_to_date": all(one.asked_at == lessons for one in kept.values()),
        }

    def answer(
        self,
        sightings: list[int],
        label: str,
        ignore: bool = False,
        offered: bool = False,
        instead_of: str = "",
        mistake: bool = False,
    ) -> Reply:
        if not sightings:
            raise RequestError(ErrorCode.INVALID, "No picture is ticked. Tick one, or skip the question.")
        with self._ranking:
            named = self._open(sightings)
            reply = self._lessons.teach(
                [one.view for one in named], 0, label, ignore, offered, instead_of, mistake
            )
            for one in named:
                one.answered, one.confidence = True, 1.0
        return reply

    def skip(self, sightings: list[int]) -> Reply:
        kept, skipped = self._feed.sightings, self._open(sightings)
        return self._history.step(
            "skipping a question", "Skipped.", lambda: kept.drop(sightings), lambda: kept.put_back(skipped)
        )

    def view(self, sighting: int) -> View:
        if (kept := self._feed.sightings.by_id().get(sighting)) is None:
            raise RequestError(ErrorCode.UNKNOWN_ID, f"There is no sighting {sighting}.")
        return kept.view

    def _open(self, sightings: list[int]) -> list[DoubtfulView]:
        kept = self._feed.sightings.by_id()
        if any(key not in kept or kept[key].answered for key in sightings):
            raise RequestError(ErrorCode.STALE_INPUT, "That question has been answered or skipped already.")
        return [kept[key] for key in sightings]


def _described(question: Question) -> Reply:
    first = question.sightings[0].answer
    return {
        "sightings": [one.id for one in question.sightings],
        "ticked": [one.id for one in question.ticked],
        "guesses": guesses(question.guesses),
        "label": first.label if first else "",
        "lessons": first.lesson_ids if first else [],
    }
