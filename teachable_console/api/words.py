"""Names for things that were never taught, and search by description. Both need the pretrained models."""

from __future__ import annotations

from object_views import View
from teachable_console.api.history import Reply
from teachable_console.api.lessons import guesses
from teachable_console.api.pointing import Pointing
from teachable_console.api.questions import Questions
from teachable_console.robot import Robot


class Words:
    def __init__(self, robot: Robot, pointing: Pointing, questions: Questions) -> None:
        self._robot, self._pointing, self._questions = robot, pointing, questions
        self.calls = self.suggest_for_pick, self.suggest_for_sighting, self.search, self.search_map

    def suggest_for_pick(self, id: int) -> Reply:
        return self._suggest(self._pointing.picked(id).view)

    def suggest_for_sighting(self, id: int) -> Reply:
        return self._suggest(self._questions.view(id))

    def search(self, text: str) -> Reply:
        return {"ids": [item.id for item in self._robot.search(text)]}

    def search_map(self, text: str) -> Reply:
        return {"ids": [entry.id for entry in self._robot.search(text, on_map=True)]}

    def _suggest(self, view: View) -> Reply:
        return {"suggestions": guesses([] if view.colors is None else self._robot.suggest(view), least=0.0)}
