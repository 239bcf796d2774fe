"""Names the objects in sight, and takes a person's lessons."""

from __future__ import annotations

import logging
import math
import time
from collections.abc import Callable
from contextlib import suppress
from copy import deepcopy
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from codebook_learner import ObjectSettings
from codebook_learner.classifier.evidence import Verdict
from codebook_learner.codebook import Codebook
from context_learner.model import ContextModel
from object_views import Crop, View
from teachable.config.limits import check_request_points
from teachable.config.settings import NodeSettings, Settings
from teachable.errors import DamagedError, ErrorCode, RequestError, after_commit
from teachable.memory import LESSONS_FILE
from teachable.memory.category_table import CategoryTable
from teachable.memory.exchange import Imported, export_lessons, import_lessons
from teachable.memory.labels import clean_label
from teachable.memory.lessons import StoredLessons
from teachable.memory.records import Lesson, Place
from teachable.memory.stored_views import rounded
from teachable.recognition.color_loss import COLOR_LOST, ColorLoss
from teachable.recognition.followed_objects import FollowedObjects
from teachable.recognition.matcher import Matcher
from teachable.recognition.objects_in_sight import ObjectsInSight
from teachable.recognition.view_identity import same_but_for_noise
from teachable.results import ChangeInfo, LabelProbability, Recognition, RecognizedObject, Taught

_MOST_TAUGHT_OBJECTS = 1000  # Whose last lesson is remembered, in sight or not.
_MOST_ASKED = 2000  # Bounds the memory that a flood of questions takes: 150 MB, and their crops.

Details = Callable[[int], tuple[Crop | None, Place | None]]
"""From the id of an object in sight to what only a request needs, and so is not worked out for each frame."""


class _Target(NamedTuple):
    """What a request is about. `object_id` is 0 for a view that was not picked from the sight."""

    view: View
    view_id: int
    object_id: int = 0
    place: Place | None = None


class Recognizer:
    """Every object service, over one memory. A refusal is a `RequestError`."""

    def __init__(
        self,
        folder: Path,
        settings: ObjectSettings,
        *,
        seed: int = 0,
        read_only: bool = False,
        sight_timeout: float = math.inf,
        clock: Callable[[], float] = time.monotonic,
    ) -> None:
        self._store = StoredLessons(folder / LESSONS_FILE, read_only=read_only)
        self.database = self._store.database
        with self.database.closed_on_error():
            self._matcher = Matcher(self._store, settings, seed)
        self._followed = FollowedObjects(self._matcher.match)
        self.sight_timeout = sight_timeout
        self._correct_timeout = NodeSettings.correct_timeout_s
        self._color = ColorLoss()
        self._last_lessons: dict[int, int] = {}
        self._clock = clock
        self._sight: ObjectsInSight | None = None
        self._details: Details | None = None
        self._seen_at = 0.0
        self._asked: dict[int, tuple[float, _Target, str]] = {}

    def close(self) -> None:
        self._matcher.save()
        self._store.close()

    @property
    def table(self) -> CategoryTable:
        return self._store.table

    @property
    def codebook(self) -> Codebook:
        return self._matcher.codebook

    @property
    def backlog(self) -> int:
        return self._matcher.backlog

    def apply(self, settings: Settings) -> None:
        """Take over the settings that can be set while running."""
        self._correct_timeout, self._matcher.settings = settings.nodes.correct_timeout_s, settings.objects
        self._followed.note_change(())

    def problems(self) -> dict[str, str]:
        """Return for each kind of problem what is wrong, or an empty text."""
        damaged = [
            text for view_id, text in self._store.unreadable.items() if self._store.category_of(view_id)
        ]
        return {"damaged view": damaged[-1] if damaged else "", "color": COLOR_LOST * self._color.lost}

    def use_codebook(self, codebook: Codebook) -> None:
        """Begin the swap to a codebook, which `work` carries on."""
        self._matcher.offer(codebook)

    def work(self, max_views: int = 1, *, idle: bool = False) -> bool:
        """Do a bounded piece of the swap, or if `idle` of any work that is due. False if there was none."""
        return self._matcher.idle() if idle else self._matcher.step(max_views)

    def finish_swap(self) -> None:
        self._matcher.finish()

    def get_lesson(self, after: int) -> Lesson | None:
        return next(self._store.lessons(min(after, self.table.last_lesson)), None)

    def export_lessons(self, path: Path) -> int:
        return export_lessons(self._store, path)

    def see(
        self, sight: ObjectsInSight, budget: float = math.inf, details: Details | None = None
    ) -> list[RecognizedObject]:
        """Name the objects of a frame, matching views for about `budget` seconds."""
        self._sight, self._details, self._seen_at = sight, details, self._clock()
        if sight.views:
            was_lost = self._color.lost
            self._color.note(sight.frame_id, any(view.colors is not None for view in sight.views.values()))
            if self._color.lost and not was_lost:
                logging.getLogger(__name__).warning(COLOR_LOST)
        self._followed.see({} if self._color.lost else sight.views, budget)
        return self._objects(sight)

    def use_context_model(self, memory_id: str, model: ContextModel) -> None:
        def prior(others: frozenset[int]) -> dict[int, float]:
            return {int(key): p for key, p in model.prior([str(other) for other in sorted(others)]).items()}

        if memory_id:  # Or `context_node` has not heard of any memory yet.
            self._followed.use_prior(prior if memory_id == self.table.memory_id else None)

    def teach(self, label: str, view: View | None = None, object_id: int = 0) -> Taught:
        label = clean_label(label)
        return self._teach("teach", label, self._target(view, object_id), "")

    def ask(self, view: View | None = None, object_id: int = 0) -> Recognition:
        target = self._target(view, object_id)
        verdict = self._judge(target)
        label = self._label(verdict)
        self._asked.pop(target.view_id, None)
        kept = target._replace(view=deepcopy(rounded(target.view)))  # The caller may refill its arrays.
        self._asked[target.view_id] = self._clock(), kept, label
        self._expire_asked()
        names = self.table.labels
        alternatives = tuple(LabelProbability(names[c], p) for c, p in verdict.alternatives if c in names)
        guess = names.get(verdict.category or 0, "")
        return Recognition(
            target.object_id, target.view_id, label, bool(label), guess, verdict.confidence, alternatives
        )

    def correct(self, label: str, view: View | None = None, object_id: int = 0, view_id: int = 0) -> Taught:
        label = clean_label(label)
        self._expire_asked()
        if view_id in self._asked:
            _, target, previous = self._asked[view_id]
        else:
            target = _Target(self._store.view(view_id), view_id) if view_id else self._target(view, object_id)
            previous = self._label(self._judge(target))
        return self._teach("correct", label, target, previous)

    def find_objects(
        self, label: str = "", min_confidence: float = 0.0, not_before: float = 0.0
    ) -> list[RecognizedObject]:
        category = self.table.id_of(label) if label else None
        if not 0 <= min_confidence <= 1:
            raise RequestError(ErrorCode.INVALID, f"min_confidence is {min_confidence}. Give 0 to 1.")
        sight = self._fresh_sight()
        if sight.stamp < not_before:
            raise RequestError(
                ErrorCode.STALE_INPUT,
                f"The newest frame is from {not_before - sight.stamp:.3f} s before not_before. Ask again.",
            )
        self._followed.refresh_outdated()
        found = [
            item
            for item in self._objects(sight)
            if category in (None, item.category_id) and item.confidence >= min_confidence
        ]
        if not found:
            wanted = "object" if category is None else repr(self.table.labels[category])
            sure = f" with a confidence of {min_confidence:.2f} or more" if min_confidence else ""
            raise RequestError(ErrorCode.NO_OBJECT, f"No {wanted} is in sight{sure}. Look elsewhere.")
        return sorted(found, key=lambda item: -item.confidence)

    def forget(self, label: str = "", view_id: int = 0) -> int:
        if bool(label) == bool(view_id):
            raise RequestError(ErrorCode.INVALID, "Give either a label or a view_id to forget.")
        category = self.table.id_of(label) if label else self._store.category_of(view_id)
        if category is None:
            raise RequestError(
                ErrorCode.UNKNOWN_ID, f"View {view_id} is not stored. Give one that was taught."
            )
        view_ids = [view_id] if view_id else self._store.view_ids(category)
        name = self.table.labels.get(category, "")
        with self._store.change(f"forget a view of {name!r}" if view_id else f"forget {name!r}") as change:
            change.move(view_ids, None)
        self._revise(view_ids)
        return len(view_ids)

    def rename(self, label: str, new_label: str, merge: bool = False) -> None:
        category, new_label = self.table.id_of(label), clean_label(new_label, "new label")
        successor = self.table.ids.get(new_label)
        if successor == category:
            raise RequestError(ErrorCode.INVALID, f"The label is {new_label!r} already. Give another.")
        if successor and not merge:
            raise RequestError(ErrorCode.INVALID, f"{new_label!r} exists. Set merge to make the two one.")
        moved = self._store.view_ids(category) if successor else []
        with self._store.change(
            f"rename {self.table.labels[category]!r} to {new_label!r}", "rename"
        ) as change:
            change.rename(category, new_label)
        self._revise(moved)

    def list_changes(self) -> list[ChangeInfo]:
        return self._store.changes()

    def undo(self, change_id: int | None = None) -> str:
        description, view_ids = self._store.undo(change_id)
        self._revise(view_ids)
        return description

    def list_categories(self) -> dict[str, int]:
        return self.table.counts_by_label()

    def import_lessons(self, path: Path, sync: bool = False) -> Imported:
        imported, view_ids = import_lessons(self._store, path, sync=sync)
        self._revise(view_ids)
        return imported

    def _teach(self, verb: str, label: str, target: _Target, previous: str) -> Taught:
        """Store a lesson. One that is there already only takes the label, or the lead over a lookalike."""
        view, view_id, object_id, place = target
        duplicate = self._stored_duplicate(target, None if verb == "correct" else label)
        view_id = duplicate or view_id
        old_label = self.table.labels.get(self._store.category_of(view_id) or 0, "")
        changed = not duplicate or old_label != label or self._matcher.is_overruled(view_id)
        if changed:
            if not duplicate:
                self._matcher.prepare(view, view_id)
            with self._store.change(f"{verb} {label!r}") as change:
                if duplicate:
                    change.move([view_id], change.category(label))
                else:
                    change.store(view_id, view, change.category(label), place)
            if not duplicate:
                with after_commit():
                    self._matcher.learn_provisionally(view)
            self._revise([view_id])
        category = self.table.ids[label]
        if object_id:
            self._followed.tell(object_id, category, view, view_id)
            self._last_lessons[object_id] = view_id
            if len(self._last_lessons) > _MOST_TAUGHT_OBJECTS:
                del self._last_lessons[next(iter(self._last_lessons))]
        return Taught(
            label, object_id, view_id, self.table.view_counts[category], previous, old_label, changed
        )

    def _stored_duplicate(self, target: _Target, label: str | None) -> int | None:
        """Find the view itself, or the last lesson on the same followed object if that has not moved.

        A lookalike could have been put in its place, so only a correction takes that one from another label.
        """
        if self._store.category_of(target.view_id) and target.view_id not in self._store.unreadable:
            return target.view_id
        last = self._last_lessons.get(target.object_id, 0)
        category = self._store.category_of(last)
        if category and label in (None, self.table.labels[category]):
            with suppress(DamagedError):
                return last if same_but_for_noise(target.view, self._store.view(last)) else None
        return None

    def _revise(self, view_ids: list[int]) -> None:
        if view_ids:
            self._followed.note_change(set(view_ids))
            with after_commit():  # What is left undone is done before the next match.
                self._matcher.update(view_ids)

    def _target(self, view: View | None, object_id: int) -> _Target:
        if view is not None:
            check_request_points(len(view))
            view = view.thinned()
            return _Target(view, self._store.id_of(view))
        sight = self._fresh_sight()
        object_id = sight.resolve_target(object_id)
        view = sight.views[object_id]
        place = Place(sight.frame_id, tuple(view.box.center.tolist())) if view.box else None
        crop, place = self._details(object_id) if self._details else (None, place)
        return _Target(replace(view, crop=crop or view.crop), self._store.id_of(view), object_id, place)

    def _fresh_sight(self) -> ObjectsInSight:
        age = self._clock() - self._seen_at
        if self._sight is None or age > self.sight_timeout:
            since = "yet" if self._sight is None else f"for {age:.0f} s"
            raise RequestError(
                ErrorCode.STALE_INPUT, f"No frame has come {since}. Check the camera, or give a cloud."
            )
        if self._color.lost:
            raise RequestError(ErrorCode.STALE_INPUT, COLOR_LOST)
        return self._sight

    def _judge(self, target: _Target) -> Verdict:
        if not target.object_id:
            return self._matcher.match(target.view, target.view_id).decide()
        self._followed.refresh(target.object_id)
        return self._followed.in_context(target.object_id)

    def _expire_asked(self) -> None:
        for view_id, (asked_at, _, _) in list(self._asked.items()):
            if self._clock() - asked_at <= self._correct_timeout and len(self._asked) <= _MOST_ASKED:
                break
            del self._asked[view_id]

    def _label(self, verdict: Verdict) -> str:
        """A verdict from before a `forget` may name a category that is gone, and is then unknown."""
        return self.table.labels.get(verdict.category or 0, "") if verdict.known else ""

    def _objects(self, sight: ObjectsInSight) -> list[RecognizedObject]:
        return [
            self._object(object_id, view) for object_id, view in (sight.full_views or sight.views).items()
        ]

    def _object(self, object_id: int, view: View) -> RecognizedObject:
        if self._color.lost:
            return RecognizedObject(object_id, "", False, "", 0.0, 0, "", 0.0, 0, view)
        verdict, appearance = self._followed.in_context(object_id), self._followed.by_appearance(object_id)
        label, appearance_label = self._label(verdict), self._label(appearance)
        return RecognizedObject(
            id=object_id,
            label=label,
            known=bool(label),
            best_guess=self.table.labels.get(verdict.category or 0, ""),
            confidence=verdict.confidence,
            category_id=self.table.ids.get(label, 0),
            appearance_label=appearance_label,
            appearance_confidence=appearance.confidence,
            appearance_category_id=self.table.ids.get(appearance_label, 0),
            view=view,
        )
