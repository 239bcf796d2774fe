"""What the contexts knew before a category went, so that it comes back when `undo` restores the category."""

from __future__ import annotations

import json
from collections.abc import Callable, Collection, Sequence
from contextlib import suppress
from copy import copy, deepcopy
from typing import NamedTuple

from context_learner import ContextLearner
from teachable_core.errors import DamagedError
from teachable_core.memory.database import Arrays, Database
from teachable_core.memory.lessons import UNDO_DEPTH

MAX_SCENES = 1000
"""Going back to a checkpoint replays the scenes since. Past so many, repeats go, and then every other one."""


CORRECTION, MERGE = -1, -2
"""In place of an id. The labels of a merge are those of both contexts, with "" between them."""
Event = tuple[Sequence[str], int, str]


class _Checkpoint(NamedTuple):
    """`events` are those up to the next checkpoint: a scene's labels, with an id and a name for a naming."""

    number: int
    categories: list[int]
    events: list[Event]


class ContextCheckpoints:
    """Copies of one learner, with all that it has learned since.

    Attributes:
        unsaved: States for the owner to store along with the learner's, and then to clear.
    """

    def __init__(self, database: Database, name: str) -> None:
        self.unsaved: dict[str, Arrays | None] = {}
        self._database = database
        self._name = f"checkpoints/{name}"
        self._points: list[_Checkpoint] = []
        with suppress(DamagedError):
            if stored := database.load(self._name):
                self._points = [_Checkpoint(*point) for point in json.loads(stored["list"].item())]

    def add(self, learner: ContextLearner, categories: list[int]) -> None:
        """Keep the learner as it is, before it drops these categories."""
        number = self._points[-1].number + 1 if self._points else 0
        self.unsaved[f"{self._name}/{number}"] = learner.state()
        self._keep([*self._points, _Checkpoint(number, categories, [])][-UNDO_DEPTH:])

    def copy(self) -> ContextCheckpoints:
        other = copy(self)
        other.unsaved, other._points = dict(self.unsaved), deepcopy(self._points)
        return other

    def note(self, labels: Sequence[str], context_id: int = 0, name: str = "") -> None:
        """Note a scene that was learned, or the name given to a context with these most telling labels."""
        if self._points:
            self._points[-1].events.append((labels, context_id, name))
            if sum(not key for point in self._points for _, key, _ in point.events) > MAX_SCENES:
                self._points = [point._replace(events=_thinned(point.events)) for point in self._points]
            self._keep(self._points)

    def rewind(
        self, current: ContextLearner, categories: Collection[int], load: Callable[[Arrays], ContextLearner]
    ) -> ContextLearner | None:
        """If any of these categories was dropped, return the learner as it would be without that."""
        first = next(
            (i for i, point in enumerate(self._points) if set(point.categories) & {*categories}), None
        )
        if first is None:
            return None
        name = f"{self._name}/{self._points[first].number}"
        events = [event for point in self._points[first:] for event in point.events]
        state = self.unsaved.get(name)
        with suppress(DamagedError):
            state = state or self._database.load(name)
        if first:
            self._points[first - 1].events.extend(events)
        self._keep(self._points[:first])
        if not state:
            return None
        restored = load(state)
        with restored.succeeding(current):
            _replay(restored, events)
        return restored

    def _keep(self, points: list[_Checkpoint]) -> None:
        for number in {point.number for point in self._points} - {point.number for point in points}:
            self.unsaved[f"{self._name}/{number}"] = None
        self._points = points
        self.unsaved[self._name] = {"list": json.dumps(points).encode()}


def _thinned(events: list[Event]) -> list[Event]:
    """Keep every name, and each different scene once. If that is not half as many, keep every other one."""
    scenes = [index for index, (_, context_id, _) in enumerate(events) if not context_id]
    different = sorted({tuple(events[index][0]): index for index in reversed(scenes)}.values())
    kept = set(different[:: 1 if 2 * len(different) <= len(scenes) else 2])
    return [event for index, event in enumerate(events) if event[1] or index in kept]


def _replay(learner: ContextLearner, events: list[Event]) -> None:
    older = {context.id for context in learner.contexts()}  # Newer contexts get other ids this time.
    for labels, context_id, name in events:
        if not context_id:
            learner.learn(labels)
        elif context_id == CORRECTION:
            learner.correct(labels, name)
        elif context_id == MERGE:
            at = labels.index("")
            with suppress(ValueError):  # They are one already.
                learner.merge(learner.infer(labels[:at]).id, learner.infer(labels[at + 1 :]).id)
        elif named := learner.resolve(context_id) if context_id in older else learner.infer(labels).id:
            learner.name(named, name)
