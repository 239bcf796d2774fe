"""Names the objects in sight, and takes a person's lessons."""

from __future__ import annotations

import math
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path

import numpy as np

from codebook_learner import ObjectSettings
from codebook_learner.classifier.evidence import Evidence, Verdict
from codebook_learner.codebook import Codebook
from context_learner.model import ContextModel
from object_views import View
from teachable.config.limits import MAX_REQUEST_VIEWS
from teachable.config.settings import Settings
from teachable.errors import DamagedError, ErrorCode, RequestError, after_commit
from teachable.memory.labels import clean_label
from teachable.memory.schema import IGNORED
from teachable.pretrained.embeddings import Embeddings
from teachable.recognition.color_loss import COLOR_LOST
from teachable.recognition.followed_objects import FollowedObjects
from teachable.recognition.lesson_checks import lesson_warnings, review_label
from teachable.recognition.lesson_editor import LessonEditor
from teachable.recognition.matcher import Matcher
from teachable.recognition.objects_in_sight import ObjectsInSight
from teachable.recognition.targets import Details, Target, Targets
from teachable.recognition.view_identity import same_but_for_noise
from teachable.results import (
    LabelProbability,
    LabelReview,
    Recognition,
    RecognizedObject,
    Taught,
    TaughtViews,
)

_MOST_TAUGHT_OBJECTS = 1000  # Whose last lesson is remembered, in sight or not.


class Recognizer(LessonEditor):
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
        model_id: str = "",
    ) -> None:
        super().__init__(folder, read_only)
        with self.database.closed_on_error():
            self._matcher = Matcher(self._store, settings, seed, model_id)
        self._followed = FollowedObjects(self._match_followed)
        self._last_lessons: dict[int, int] = {}
        self.targets = Targets(self._store.id_of, clock)
        self.targets.sight_timeout = sight_timeout
        self.embeddings = Embeddings(self._matcher, self._followed, self.targets, self.database)

    def close(self) -> None:
        self.embeddings.on_map.save()
        self._matcher.save()
        self._store.close()

    @property
    def codebook(self) -> Codebook:
        return self._matcher.codebook

    @property
    def backlog(self) -> int:
        return self._matcher.backlog

    def apply(self, settings: Settings) -> None:
        """Take over the settings that can be set while running."""
        self.targets.correct_timeout = settings.nodes.correct_timeout_s
        self._matcher.settings = settings.objects
        self._followed.note_change(())

    def problems(self) -> dict[str, str]:
        """Return for each kind of problem what is wrong, or an empty text."""
        damaged = [text for view_id, text in self._store.unreadable.items() if self._is_stored(view_id)]
        return {"damaged view": damaged[-1] if damaged else "", "color": COLOR_LOST * self.targets.color.lost}

    def use_codebook(self, codebook: Codebook) -> None:
        """Begin the swap to a codebook, which `work` carries on."""
        self._matcher.offer(codebook)

    def work(self, max_views: int = 1, *, idle: bool = False) -> bool:
        """Do a bounded piece of the swap, or if `idle` of any work that is due. False if there was none."""
        return self._matcher.idle() if idle else self._matcher.step(max_views)

    def finish_swap(self) -> None:
        self._matcher.finish()

    def see(
        self, sight: ObjectsInSight, budget: float = math.inf, details: Details | None = None
    ) -> list[RecognizedObject]:
        """Name the objects of a frame, matching views for about `budget` seconds."""
        self.targets.see(sight, details)
        self.embeddings.in_sight.see(sight)
        self._followed.see({} if self.targets.color.lost else sight.views, budget)
        return self._objects(sight)

    def objects_in_sight(self) -> list[RecognizedObject]:
        """Name the objects of the last frame by all that has been learned since."""
        sight = self.targets.fresh_sight()
        self._followed.refresh_outdated()
        return self._objects(sight)

    def describe(self, object_id: int, view: View) -> RecognizedObject:
        """Return what an object in sight is taken for, also if it is to be ignored."""
        if self.targets.color.lost:
            return RecognizedObject(object_id, "", False, "", 0.0, 0, "", 0.0, 0, view)
        verdict, appearance = self._followed.in_context(object_id), self._followed.by_appearance(object_id)
        label, appearance_label = self._label(verdict), self._label(appearance)
        guess, confidence = self._guess(verdict)
        return RecognizedObject(
            id=object_id,
            label=label,
            known=bool(label),
            best_guess=guess,
            confidence=confidence,
            category_id=self.table.ids.get(label, 0),
            appearance_label=appearance_label,
            appearance_confidence=appearance.confidence,
            appearance_category_id=self.table.ids.get(appearance_label, 0),
            view=view,
        )

    def use_context_model(self, memory_id: str, model: ContextModel) -> None:
        def prior(others: frozenset[int]) -> dict[int, float]:
            return {int(key): p for key, p in model.prior([str(other) for other in sorted(others)]).items()}

        if memory_id:  # Or `context_node` has not heard of any memory yet.
            self._followed.use_prior(prior if memory_id == self.table.memory_id else None)

    def target(self, view: View | None = None, object_id: int = 0) -> Target:
        """Return what a request with these arguments means."""
        if view is not None:
            return self.targets.given(view)
        return self.targets.in_sight(object_id, self._followed.ignored())

    def teach(self, label: str, view: View | None = None, object_id: int = 0) -> Taught:
        label = clean_label(label)
        return self._teach("teach", label, self.target(view, object_id), "")

    def teach_all(self, label: str, views: Sequence[View], ignore: bool = False) -> TaughtViews:
        if ignore and label:
            raise RequestError(ErrorCode.INVALID, "A thing to ignore has no label. Leave it empty.")
        label = "" if ignore else clean_label(label)
        if not 0 < len(views) <= MAX_REQUEST_VIEWS:
            code = ErrorCode.LIMIT if views else ErrorCode.INVALID
            raise RequestError(code, f"There are {len(views)} views. Give 1 to {MAX_REQUEST_VIEWS}.")
        targets = [self.targets.given(view) for view in views]
        distinct = {target.view_id: target for target in targets}
        new = [target for target in distinct.values() if not self._is_taught(target.view_id, label)]
        warnings = self._store_lessons("teach", label, new) if new else ()
        return TaughtViews(label, tuple(t.view_id for t in targets), self._view_count(label), warnings)

    def ignore(self, view: View | None = None, object_id: int = 0) -> Taught:
        return self._teach("ignore", "", self.target(view, object_id), "")

    def ask(
        self, view: View | None = None, object_id: int = 0, embedding: np.ndarray | None = None
    ) -> Recognition:
        """`embedding` is that of `view`, if the pretrained models have made one."""
        target = self.target(view, object_id)
        verdict = self._judge(target, embedding)
        label, names = self._label(verdict), self.table.labels
        self.targets.note_answer(target, label)
        alternatives = tuple(LabelProbability(names[c], p) for c, p in verdict.alternatives if c in names)
        return Recognition(
            target.object_id, target.view_id, label, bool(label), *self._guess(verdict), alternatives
        )

    def correct(self, label: str, view: View | None = None, object_id: int = 0, view_id: int = 0) -> Taught:
        label = clean_label(label)
        if answered := self.targets.answered(view_id):
            return self._teach("correct", label, *answered)
        target = Target(self._store.view(view_id), view_id) if view_id else self.target(view, object_id)
        return self._teach("correct", label, target, self._label(self._judge(target)))

    def review_labels(self, labels: Sequence[str] = ()) -> list[LabelReview]:
        categories = [self.table.id_of(label) for label in labels or sorted(self.table.ids)]
        return [review_label(category, self._store, self._matcher) for category in categories]

    def find_objects(
        self, label: str = "", min_confidence: float = 0.0, not_before: float = 0.0
    ) -> list[RecognizedObject]:
        category = self.table.id_of(label) if label else None
        if not 0 <= min_confidence <= 1:
            raise RequestError(ErrorCode.INVALID, f"min_confidence is {min_confidence}. Give 0 to 1.")
        sight = self.targets.fresh_sight()
        if sight.stamp < not_before:
            raise RequestError(
                ErrorCode.STALE_INPUT,
                f"The newest frame is from {not_before - sight.stamp:.3f} s before not_before. Ask again.",
            )
        found = [
            item
            for item in self.objects_in_sight()
            if category in (None, item.category_id) and item.confidence >= min_confidence
        ]
        if not found:
            wanted = "object" if category is None else repr(self.table.labels[category])
            sure = f" with a confidence of {min_confidence:.2f} or more" if min_confidence else ""
            remedy = "Look elsewhere." if sight.views else sight.why_empty()
            raise RequestError(ErrorCode.NO_OBJECT, f"No {wanted} is in sight{sure}. {remedy}")
        return sorted(found, key=lambda item: -item.confidence)

    def _teach(self, verb: str, label: str, target: Target, previous: str) -> Taught:
        """Store a lesson. One that is there already only takes the label, or the lead over a lookalike."""
        view_id = self._last_lesson_if_same(target, label if verb == "teach" else None) or target.view_id
        old_label = self.table.labels.get(self._store.category_of(view_id) or 0, "")
        changed = not self._is_taught(view_id, label)
        warnings = self._store_lessons(verb, label, [target._replace(view_id=view_id)]) if changed else ()
        if object_id := target.object_id:
            self._followed.tell(object_id, self.table.ids.get(label, IGNORED), target.view, view_id)
            self._last_lessons[object_id] = view_id
            if len(self._last_lessons) > _MOST_TAUGHT_OBJECTS:
                del self._last_lessons[next(iter(self._last_lessons))]
        count = self._view_count(label)
        return Taught(label, object_id, view_id, count, previous, old_label, changed, warnings)

    def _store_lessons(self, verb: str, label: str, targets: Sequence[Target]) -> tuple[str, ...]:
        """Make one change of views that are new, or stored under another label. Return its warnings."""
        new = {target.view_id: target.view for target in targets if not self._is_readable(target.view_id)}
        verdicts = [self._matcher.prepare(view, view_id).decide() for view_id, view in new.items()]
        warnings = lesson_warnings(label, verdicts if verb != "correct" else (), self.table)
        many = f" from {len(targets)} views" if len(targets) > 1 else ""
        with self._store.change(f"{verb} {label!r}{many}" if label else f"ignore a thing{many}") as change:
            for view, view_id, _, place in targets:
                if view_id in new:
                    change.store(view_id, view, change.category(label), place)
                else:
                    change.move([view_id], change.category(label))
        with after_commit():
            for view in new.values():
                self._matcher.learn_provisionally(view)
        self._revise([target.view_id for target in targets])
        return warnings

    def _last_lesson_if_same(self, target: Target, label: str | None) -> int | None:
        """Find the last lesson on the same followed object, if that has not moved.

        A lookalike could have been put in its place, so only a correction takes that one from another label.
        """
        last = self._last_lessons.get(target.object_id, 0)
        if self._is_readable(target.view_id) or not self._is_stored(last):
            return None
        if label is None or self._store.category_of(last) in (IGNORED, self.table.ids.get(label)):
            with suppress(DamagedError):
                return last if same_but_for_noise(target.view, self._store.view(last)) else None
        return None

    def _is_stored(self, view_id: int) -> bool:
        return self._store.category_of(view_id) is not None

    def _is_readable(self, view_id: int) -> bool:
        return self._is_stored(view_id) and view_id not in self._store.unreadable

    def _is_taught(self, view_id: int, label: str) -> bool:
        """Tell whether a view has this label, and no newer lookalike another."""
        category = self.table.ids.get(label) if label else IGNORED
        same = self._is_readable(view_id) and self._store.category_of(view_id) == category
        return same and not self._matcher.is_overruled(view_id)

    def _view_count(self, label: str) -> int:
        return self.table.view_counts[self.table.ids[label]] if label else len(self._store.view_ids(IGNORED))

    def _revise(self, view_ids: list[int]) -> None:
        if view_ids:
            self._followed.note_change(set(view_ids))
            with after_commit():  # What is left undone is done before the next match.
                self._matcher.update(view_ids)

    def _match_followed(self, object_id: int, view: View) -> Evidence:
        return self._matcher.match(view, embedding=self.embeddings.in_sight.current(object_id))

    def _judge(self, target: Target, embedding: np.ndarray | None = None) -> Verdict:
        if not target.object_id:
            return self._matcher.match(target.view, target.view_id, embedding).decide()
        self._followed.refresh(target.object_id)
        return self._followed.in_context(target.object_id)

    def _guess(self, verdict: Verdict) -> tuple[str, float]:
        """Return the likeliest label and its probability. For a thing to ignore, the label is empty."""
        if verdict[:2] == (IGNORED, True):
            return "", verdict.confidence
        ranked = ((verdict.category or 0, verdict.confidence), *verdict.alternatives)
        return next(((self.table.labels[c], p) for c, p in ranked if c in self.table.labels), ("", 0.0))

    def _label(self, verdict: Verdict) -> str:
        """A verdict from before a `forget` may name a category that is gone, and is then unknown."""
        return self.table.labels.get(verdict.category or 0, "") if verdict.known else ""

    def _objects(self, sight: ObjectsInSight) -> list[RecognizedObject]:
        views, ignored = sight.full_views or sight.views, self._followed.ignored()
        return [self.describe(key, view) for key, view in views.items() if key not in ignored]
