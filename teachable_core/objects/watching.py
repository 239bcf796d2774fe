"""Learning the other sides of a thing that a person has named, while it is followed without a break."""

from __future__ import annotations

import time
from collections.abc import Callable, Collection, Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from codebook_learner.classifier.decision import Evidence
from object_views import View
from teachable_core.errors import DamagedError, StorageError
from teachable_core.memory.lessons import StoredLessons
from teachable_core.memory.views import rounded, view_arrays, view_from, view_id_of
from teachable_core.seeing.comparing import Thumbnail, ViewFingerprint, blur_of
from teachable_core.seeing.sight import ObjectsInSight

PER_LABEL, IN_ALL = 6, 300
"""The most self-taught views."""

LONGEST_GAP = 0.4
"""Seconds between two frames, beyond which a thing may have been swapped unseen."""

KNOWN_WELL = 0.98
"""A side that gets its label with this probability needs no view."""

_BLUR_MARGIN, _SIZE_RATIO = 0.1, 1.5
_PREFIX = "self-taught/"


class SelfTaught(NamedTuple):
    """A view that holds only while its `lesson` is stored, at this `position` in the order of teaching."""

    view: View
    lesson: int
    position: int
    time: float


class SelfTaughtViews:
    """Keeps them as states of the lessons' file, so that they are in no export and in no step of undo."""

    def __init__(self, store: StoredLessons) -> None:
        self._store, self.by_id = store, dict[int, SelfTaught]()
        for (name,) in store.database.rows("SELECT name FROM states WHERE name LIKE ?", f"{_PREFIX}%"):
            with suppress(DamagedError):
                if arrays := store.database.load(name):
                    lesson, position = arrays["lesson"].tolist()
                    kept = SelfTaught(view_from(arrays), lesson, position, float(arrays["time"]))
                    self.by_id[int(name.removeprefix(_PREFIX))] = kept
        self.drop_orphans()

    def category_of(self, view_id: int) -> int | None:
        if (kept := self.by_id.get(view_id)) is None or self._store.category_of(view_id) is not None:
            return None
        category, position, _ = self._store.lesson_of(kept.lesson)
        return category if position == kept.position else None

    def has_room(self, category: int) -> bool:
        return len(self.by_id) < IN_ALL and [*map(self.category_of, self.by_id)].count(category) < PER_LABEL

    def add(self, view: View, lesson: int) -> int:
        kept = SelfTaught(rounded(view), lesson, self._store.lesson_of(lesson)[1], time.time())
        arrays = {**view_arrays(kept.view), "lesson": np.array(kept[1:3]), "time": np.array(kept.time)}
        self._store.database.save({f"{_PREFIX}{(view_id := view_id_of(kept.view))}": arrays})
        self.by_id[view_id] = kept._replace(view=view_from(arrays))
        return view_id

    def drop(self, view_ids: list[int]) -> None:
        if view_ids and not self._store.database.write_refusal:
            self._store.database.save({f"{_PREFIX}{view_id}": None for view_id in view_ids})
        self.by_id = {key: kept for key, kept in self.by_id.items() if key not in view_ids}

    def drop_orphans(self) -> None:
        with suppress(StorageError):  # They count for nothing meanwhile.
            self.drop([view_id for view_id in self.by_id if not self.category_of(view_id)])


@dataclass
class _Watch:
    lesson: int
    first: View
    last: tuple[ViewFingerprint, Thumbnail]
    sides: list[Thumbnail]


class Watcher:
    """Follows things from their lessons on. Any gap, and any sudden change, ends that for good.

    Args:
        match: Compares an object in sight with the lessons.
    """

    def __init__(
        self, match: Callable[[int, View], Evidence], category_of: Callable[[int], int | None]
    ) -> None:
        self._match, self._category_of = match, category_of
        self._watches: dict[int, _Watch] = {}
        self._stamps: dict[str, float] = {}

    def begin(self, object_id: int, view: View, lesson: int) -> None:
        look = ViewFingerprint.of(view), Thumbnail.of(view)
        self._watches[object_id] = _Watch(lesson, view, look, [look[1]])

    def end(self, lessons: set[int]) -> None:
        self._watches = {key: watch for key, watch in self._watches.items() if watch.lesson not in lessons}

    def new_sides(self, sight: ObjectsInSight, in_sight: Collection[int]) -> Iterator[tuple[View, int]]:
        """Yield a frame's views that are worth keeping, with their lessons. `in_sight` is of all cameras."""
        has_gap = not 0 <= sight.stamp - self._stamps.get(sight.camera, 0.0) <= LONGEST_GAP
        watches, self._stamps[sight.camera] = self._watches, sight.stamp
        self._watches = {
            key: watch for key, watch in watches.items() if key in in_sight and key not in sight.views
        }
        for key in () if has_gap else watches.keys() & sight.views.keys():
            watch, view = watches[key], sight.views[key]
            look = ViewFingerprint.of(view), Thumbnail.of(view)
            if not (look[0].differs_from(watch.last[0]) or look[1].differs_from(watch.last[1])):
                watch.last, self._watches[key] = look, watch
                if all(map(look[1].differs_from, watch.sides)) and self._is_useful(key, view, watch):
                    yield view, watch.lesson

    def _is_useful(self, key: int, view: View, watch: _Watch) -> bool:
        sizes = [np.linalg.norm(each.spread) for each in (watch.last[0], ViewFingerprint.of(watch.first))]
        if (
            view.truncated
            or max(sizes) > _SIZE_RATIO * min(sizes)
            or blur_of(view) > blur_of(watch.first) + _BLUR_MARGIN
        ):
            return False
        watch.sides = [*watch.sides[-50:], watch.last[1]]
        answer = self._match(key, view).decide()
        is_its_own = answer.best_guess == self._category_of(watch.lesson) and not answer.tied
        return is_its_own and answer.confidence < KNOWN_WELL
