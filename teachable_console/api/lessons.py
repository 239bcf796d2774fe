"""Listing and changing the lessons, and the parts that several replies have (see the page's `types.d.ts`)."""

from __future__ import annotations

import threading
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import Any

from object_views import View
from teachable_console.feed import Feed
from teachable_console.robot import Robot
from teachable_core.errors import ErrorCode, RequestError
from teachable_core.results import Taught, counted

Reply = dict[str, Any]
_MOST_GUESSES, _LEAST_PROBABILITY = 3, 0.1
_MOST_REVIEWS = 20


def outcome(message: str, warnings: Sequence[str] = (), view_id: int = 0) -> Reply:
    return {"message": message, "warnings": warnings, "view_id": view_id, "undo": None}


def guesses(ranked: Iterable[tuple[str, float]], least: float = _LEAST_PROBABILITY) -> list[Reply]:
    likely = [{"label": label, "probability": float(p)} for label, p in ranked if p >= least]
    return likely[:_MOST_GUESSES]


class Lessons:
    def __init__(self, robot: Robot, feed: Feed) -> None:
        self._robot, self._feed = robot, feed
        self._changing = threading.Lock()
        self.calls = self.labels, self.things, self.reviews, self.rename, self.move, self.forget, self.undo

    def labels(self) -> Reply:
        return {"labels": list(self._robot.list_categories()), "undo": self._last_change()}

    def things(self) -> Reply:
        """Every label with its views. The things to ignore come last, under an empty one."""
        views = defaultdict(list)
        for info in self._robot.list_views():
            views[info.label].append((info.view_id, round(info.time)))
        labels = sorted(views, key=lambda label: (not label, label.casefold()))
        return {"things": [{"label": label, "views": views[label]} for label in labels]}

    def reviews(self, labels: list[str]) -> Reply:
        if not 0 < len(labels) <= _MOST_REVIEWS:
            raise RequestError(ErrorCode.LIMIT, f"Ask about 1 to {_MOST_REVIEWS} labels at a time.")
        return {"reviews": [asdict(review) for review in self._robot.review_labels(labels)]}

    def rename(self, label: str, new_label: str, merge: bool) -> Reply:
        def rename() -> Reply:
            self._robot.rename(label, new_label, merge=merge)
            return outcome(f"“{label}” is now {'part of ' * merge}“{new_label}”.")

        return self._change(rename)

    def move(self, view_id: int, label: str) -> Reply:
        return self.store(lambda: self._robot.correct(label, view_id=view_id))

    def forget(self, label: str = "", view_id: int = 0) -> Reply:
        return self._change(
            lambda: outcome(f"Deleted {counted(self._robot.forget(label, view_id=view_id), 'view')}.")
        )

    def undo(self, change_id: int) -> Reply:
        undone = self._change(lambda: outcome(f"Took back: {self._robot.undo(change_id)}."))
        return {**undone, "undo": None}

    def teach(self, label: str, views: Sequence[View], ignore: bool = False, seen_as: int = 0) -> Reply:
        teach = self._robot.ignore if ignore else partial(self._robot.teach, label)
        return self.store(lambda: teach(views, seen_as=seen_as))

    def store(self, lesson: Callable[[], Taught]) -> Reply:
        def store() -> Reply:
            taught = lesson()
            count = f"“{taught.label}” has {counted(taught.view_count, 'view')}."
            return outcome(
                count if taught.label else "What looks like this is now ignored.",
                taught.warnings,
                taught.view_id,
            )

        return self._change(store)

    def import_file(self, path: Path) -> Reply:
        def merge() -> Reply:
            imported = self._robot.import_lessons(path)
            return outcome(imported.summary, imported.warnings)

        return self._change(merge)

    def _change(self, make: Callable[[], Reply]) -> Reply:
        """Make a change, tell every browser, and add to the outcome how to undo it."""
        with self._changing:
            before = self._last_change()
            made = make()
            self._feed.note_lessons()
            after = self._last_change()
        return {**made, "undo": None if after == before else after}

    def _last_change(self) -> Reply | None:
        changes = self._robot.list_changes()
        return {"id": changes[0].id, "description": changes[0].description} if changes else None
