"""Asking about what the robot keeps seeing, and taking the answers."""

from __future__ import annotations

import threading

from object_views import View
from teachable_console.api.lessons import Lessons, Reply, guesses
from teachable_console.feed import Feed
from teachable_console.questions import rank_questions
from teachable_console.robot import Robot
from teachable_core.errors import ErrorCode, RequestError

_MOST_LISTED = 40
_BUDGET = 0.25  # Seconds.


class Questions:
    def __init__(self, robot: Robot, feed: Feed, lessons: Lessons) -> None:
        self._robot, self._feed, self._lessons = robot, feed, lessons
        self._ranking = threading.Lock()
        self.calls = self.questions, self.answer, self.skip

    def questions(self, showing: list[int]) -> Reply:
        """Also tell whether the sightings that a page is `showing` still wait for an answer."""
        with self._ranking:
            kept, lessons = self._feed.sightings.by_id(), self._feed.lessons
            ranked = rank_questions(kept.values(), self._robot.ask, lessons, _BUDGET)
        listed = [
            {
                "sightings": [one.id for one in each.sightings],
                "ticked": [one.id for one in each.ticked],
                "guesses": guesses(each.guesses),
            }
            for each in ranked[:_MOST_LISTED]
        ]
        return {
            "questions": listed,
            "still_open": all(key in kept for key in showing) and any(kept[key].worth for key in showing),
            "up_to_date": all(one.asked_at == lessons for one in kept.values()),
        }

    def answer(self, sightings: list[int], label: str, ignore: bool = False) -> Reply:
        if not sightings:
            raise RequestError(ErrorCode.INVALID, "No sighting is ticked. Tick one, or skip the question.")
        outcome = self._lessons.teach(label, [self.view(key) for key in sightings], ignore)
        self.skip(sightings)
        return outcome

    def skip(self, sightings: list[int]) -> Reply:
        self._feed.sightings.drop(sightings)
        self._feed.on_news()
        return {}

    def view(self, sighting: int) -> View:
        if (kept := self._feed.sightings.by_id().get(sighting)) is None:
            raise RequestError(ErrorCode.UNKNOWN_ID, "That question has been answered already.")
        return kept.view
