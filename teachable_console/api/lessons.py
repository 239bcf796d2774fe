"""Listing and changing the lessons."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import asdict
from functools import partial
from pathlib import Path

from object_views import View
from teachable_console.api.history import History, Reply, outcome
from teachable_console.robot import Robot
from teachable_core.config.limits import clean_label
from teachable_core.errors import ErrorCode, RequestError
from teachable_core.results import Taught, counted

_MOST_GUESSES, _LEAST_PROBABILITY = 3, 0.1
_MOST_REVIEWS = 20


def guesses(ranked: Iterable[tuple[str, float]], least: float = _LEAST_PROBABILITY) -> list[Reply]:
    likely = [{"label": label, "probability": float(p)} for label, p in ranked if p >= least]
    return likely[:_MOST_GUESSES]


class Lessons:
    def __init__(self, robot: Robot, history: History) -> None:
        self._robot, self._history = robot, history
        self.calls = (
            self.labels,
            self.things,
            self.reviews,
            self.rename,
            self.move,
            self.forget,
            self.set_group,
        )

    def labels(self) -> Reply:
        labels, groups = list(self._robot.list_categories()), list(self._robot.list_groups().items())
        return {"labels": labels, "groups": groups, "history": self._history.state()}

    def things(self) -> Reply:
        """Every label with its views. The things to ignore come last, under an empty one."""
        views = defaultdict(list)
        for info in self._robot.list_views(self_taught=True):
            views[info.label].append((info.view_id, round(info.time), info.self_taught))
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

        return self._history.change(rename)

    def move(self, view_id: int, label: str) -> Reply:
        return self._store(lambda: self._robot.correct(label, view_id=view_id))

    def forget(self, label: str = "", view_id: int = 0) -> Reply:
        return self._history.change(
            lambda: outcome(f"Deleted {counted(self._robot.forget(label, view_id=view_id), 'view')}.")
        )

    def set_group(self, name: str, label: str, member: bool) -> Reply:
        """Put a label into a group, or take it out."""
        name = clean_label(name, "group")
        before = self._robot.list_groups().get(name, ())
        after = [*(other for other in before if other != label), *[label] * member]
        return self._history.step(
            f"putting “{label}” into “{name}”" if member else f"taking “{label}” out of “{name}”",
            f"“{label}” is {'now' if member else 'no longer'} in “{name}”.",
            partial(self._robot.set_group, name, after),
            partial(self._robot.set_group, name, before),
        )

    def teach(
        self,
        views: Sequence[View],
        seen_as: int,
        label: str,
        ignore: bool = False,
        offered: bool = False,
        instead_of: str = "",
        mistake: bool = False,
    ) -> Reply:
        """Store a person's answer.

        Args:
            offered: The label was on a button, so it must not come back if it has been renamed since.
            instead_of: The name that the answer overrules, which was a `mistake` or is another thing's.
        """

        def lesson() -> Taught:
            if offered and label not in self._robot.list_categories():
                raise RequestError(ErrorCode.UNKNOWN_LABEL, f"{label!r} has been renamed or deleted.")
            if ignore:
                return self._robot.ignore(views, seen_as=seen_as)
            teach = partial(self._robot.correct, instead_of=instead_of, mistake=mistake)
            return (teach if instead_of else self._robot.teach)(label, views, seen_as=seen_as)

        return self._store(lesson, mistake)

    def import_file(self, path: Path) -> Reply:
        def merge() -> Reply:
            imported = self._robot.import_lessons(path)
            return outcome(imported.summary, imported.warnings)

        return self._history.change(merge)

    def _store(self, lesson: Callable[[], Taught], mistake: bool = False) -> Reply:
        def store() -> Reply:
            taught = lesson()
            message = f"“{taught.label}” has {counted(taught.view_count, 'view')}."
            if mistake and taught.lesson_ids:
                message += f" {len(taught.lesson_ids)} came from “{taught.previous_label}”."
            ignored = "What looks like this is now ignored."
            return outcome(message if taught.label else ignored, taught.warnings, taught.view_id)

        return self._history.change(store)
