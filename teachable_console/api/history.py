"""One history of all that the page changes: the robot's own of the lessons, and the console's of the rest."""

from __future__ import annotations

import threading
from collections import deque
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from teachable_console.feed import Feed
from teachable_console.pictures import new_id
from teachable_console.robot import Robot
from teachable_console.wording import action, in_words
from teachable_core.errors import ErrorCode, RequestError
from teachable_core.memory.lessons import UNDO_DEPTH
from teachable_core.results import ChangeInfo

Reply = dict[str, Any]


def outcome(message: str, warnings: Sequence[str] = (), view_id: int = 0) -> Reply:
    """See the page's `types.d.ts` for this and the other replies."""
    return {"message": message, "warnings": list(map(in_words, warnings)), "view_id": view_id, "undo": None}


class _Step(NamedTuple):
    """A change that is not one to the lessons. `after` is the id of the last that was."""

    id: int
    description: str
    do: Callable[[], object]
    take_back: Callable[[], object]
    after: int


class History:
    def __init__(self, robot: Robot, feed: Feed) -> None:
        self._robot, self._feed = robot, feed
        self._lock = threading.RLock()
        self._done, self._undone = deque[_Step](maxlen=UNDO_DEPTH), deque[_Step]()
        self.calls = self.undo, self.redo

    def undo(self, change_id: int) -> Reply:
        return self._move(change_id, redo=False)

    def redo(self, change_id: int) -> Reply:
        return self._move(change_id, redo=True)

    def state(self) -> Reply:
        """Tell what `undo` and `redo` would do."""
        with self._lock:
            return {
                name: _described(change) for name, change in zip(("undo", "redo"), self._next(), strict=True)
            }

    def change(self, make: Callable[[], Reply]) -> Reply:
        """Make a change, tell every browser, and add to its outcome how to undo it."""
        with self._lock:
            before = self.state()["undo"]
            made = make()
            self._feed.note_lessons()
            state = self.state()
        return {**made, "undo": None if state["undo"] == before else state["undo"], "history": state}

    def step(
        self, description: str, message: str, do: Callable[[], object], take_back: Callable[[], object]
    ) -> Reply:
        """As `change`, for one of which the robot keeps no history."""

        def make() -> Reply:
            after = self._last_lesson_change()
            do()
            self._done.append(_Step(new_id(), description, do, take_back, after.id if after else 0))
            self._undone.clear()
            return outcome(message)

        return self.change(make)

    def _last_lesson_change(self) -> ChangeInfo | None:
        return next(iter(self._robot.list_changes()), None)

    def _next(self) -> tuple[_Step | ChangeInfo | None, _Step | ChangeInfo | None]:
        """Return what to undo, and what to redo."""
        last, undone = self._last_lesson_change(), next(iter(self._robot.list_changes(undone=True)), None)
        last_id = last.id if last else 0
        if self._undone and self._undone[-1].after < last_id:
            self._undone.clear()
        own_undo = self._done and self._done[-1].after >= last_id
        own_redo = self._undone and not (undone and undone.id <= self._undone[-1].after)
        return self._done[-1] if own_undo else last, self._undone[-1] if own_redo else undone

    def _move(self, change_id: int, redo: bool) -> Reply:
        def move() -> Reply:
            change = self._next()[redo]
            if change is None or change.id != change_id:
                raise RequestError(ErrorCode.STALE_INPUT, "Something else was changed meanwhile. Look again.")
            if isinstance(change, ChangeInfo):
                (self._robot.redo if redo else self._robot.undo)(change.id)
            else:
                self._run(change, redo)
            return outcome(f"{'Redid' if redo else 'Undid'} {_action(change)}.")

        reply = self.change(move)
        return reply if redo else {**reply, "undo": None}

    def _run(self, step: _Step, redo: bool) -> None:
        source, target = (self._undone, self._done) if redo else (self._done, self._undone)
        try:
            (step.do if redo else step.take_back)()
        except RequestError as error:
            if error.code in (
                ErrorCode.UNKNOWN_ID,
                ErrorCode.UNKNOWN_LABEL,
            ):  # It would bar all earlier steps.
                source.pop()
                self._feed.note_lessons()
            raise
        target.append(source.pop())


def _action(change: _Step | ChangeInfo) -> str:
    return action(change.description) if isinstance(change, ChangeInfo) else change.description


def _described(change: _Step | ChangeInfo | None) -> Reply | None:
    return {"id": change.id, "description": _action(change)} if change else None
