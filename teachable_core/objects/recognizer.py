"""Names the objects in sight, and takes a person's lessons."""

from __future__ import annotations

import logging
import math
import time
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from codebook_learner import Alternative, Answer, ObjectSettings
from codebook_learner.classifier.decision import Evidence
from codebook_learner.codebook.mixture import Codebook
from codebook_learner.features.cues import has_colour
from context_learner.model import ContextModel
from context_learner.results import LabelProbability
from object_views import View
from object_views.surfaces import surfaces_under
from teachable_core.config.limits import MAX_REQUEST_VIEWS, clean_label
from teachable_core.config.settings import Settings
from teachable_core.errors import DamagedError, ErrorCode, RequestError, StorageError, after_commit
from teachable_core.memory.exchange import export_lessons, import_lessons
from teachable_core.memory.folder import LESSONS_FILE
from teachable_core.memory.lessons import StoredLessons
from teachable_core.memory.records import CategoryTable, Lesson, Place
from teachable_core.memory.schema import IGNORED
from teachable_core.models import ModelClient
from teachable_core.objects.checks import lesson_warnings, review_label
from teachable_core.objects.embeddings import Embeddings
from teachable_core.objects.followed import FollowedObjects
from teachable_core.objects.matcher import Matcher
from teachable_core.objects.shapes import WholeShapes
from teachable_core.objects.targets import Target, Targets
from teachable_core.objects.watching import Watcher
from teachable_core.results import (
    ChangeInfo,
    Imported,
    LabelReview,
    MapEntry,
    Recognition,
    RecognizedObject,
    Taught,
    ViewInfo,
)
from teachable_core.seeing.comparing import same_but_for_noise
from teachable_core.seeing.kinds import UNTAUGHT, Kinds
from teachable_core.seeing.sight import ObjectsInSight
from teachable_core.seeing.surfaces import KnownSurfaces

_MOST_TAUGHT_OBJECTS = 1000  # Whose last lesson is remembered, in sight or not.
NO_COLOR = (
    "The camera sends no colour, and the lessons have it. Things are matched on what both have, so fewer are "
    "named, and none can be taught. Restore the colour stream, or give this camera its own memory_dir."
)

Views = View | Sequence[View] | None


class Recognizer:
    """Every object service, over one memory. A refusal is a `RequestError`."""

    def __init__(
        self,
        folder: Path,
        settings: ObjectSettings,
        *,
        seed: int = 0,
        read_only: bool = False,
        clock: Callable[[], float] = time.monotonic,
        models: ModelClient | None = None,
        scope: str = "",
    ) -> None:
        self._store = StoredLessons(folder / LESSONS_FILE, read_only=read_only)
        self.database, self._models = self._store.database, models or ModelClient()
        with self.database.closed_on_error():
            self._matcher = Matcher(self._store, settings, seed, self._models.id)
            self.surfaces, self.kinds = KnownSurfaces(self.database), Kinds(self.database, scope)
        self._shapes = WholeShapes(self._store)
        self._followed = FollowedObjects(self._match_followed)
        self._watcher = Watcher(self._match_followed, self._store.category_of)
        self._self_taught = self._matcher.self_taught
        self._learning = True
        self._last_lessons: dict[int, int] = {}
        self._color_lost: set[str] = set()
        self.targets = Targets(self._store.id_of, clock)
        self.embeddings = Embeddings(self._models, self._matcher, self._followed, self.targets, self.database)

    def close(self) -> None:
        self.embeddings.on_map.save()
        self._matcher.save()
        self.kinds.save()
        with suppress(StorageError):
            self.surfaces.save()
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
        self.targets.correct_timeout = settings.nodes.correct_timeout_s
        self._matcher.settings, self._learning = settings.objects, settings.nodes.learning
        self._followed.note_change(())

    def problems(self) -> dict[str, str]:
        """Return what is wrong, by kind."""
        damaged = [text for view_id, text in self._store.unreadable.items() if self._is_stored(view_id)]
        problems = {
            "damaged view": damaged[-1] if damaged else "",
            "color": NO_COLOR * bool(self._color_lost),
        }
        return {kind: text for kind, text in problems.items() if text}

    def use_codebook(self, codebook: Codebook) -> None:
        """Begin the swap to a codebook, which `work` carries on."""
        self._matcher.offer(codebook)

    def work(self, max_views: int = 1, *, idle: bool = False) -> bool:
        """Do a bounded piece of the swap, or if `idle` of any work that is due. False if there was none."""
        return self._matcher.idle() if idle else self._matcher.step(max_views)

    def finish_swap(self) -> None:
        self._matcher.finish()

    def see(self, sight: ObjectsInSight, budget: float = math.inf) -> list[RecognizedObject]:
        """Name the objects of a frame, matching views for about `budget` seconds."""
        self.targets.see(sight)
        self.surfaces.see(sight)
        views = self.targets.views
        self.embeddings.in_sight.see(ObjectsInSight(self.targets.cameras.now, views))
        self._shapes.keep(views)
        self._color_lost.intersection_update(self.targets.cameras.running)
        if sight.views and not any(map(has_colour, sight.views.values())) and self._matcher.taught_in_colour:
            if sight.camera not in self._color_lost:
                logging.getLogger(__name__).warning(NO_COLOR)
            self._color_lost.add(sight.camera)
        elif sight.views:
            self._color_lost.discard(sight.camera)
        for view, lesson in self._watcher.new_sides(sight, views):
            if self._learning and self._self_taught.has_room(self._store.category_of(lesson) or 0):
                with suppress(StorageError):
                    self._revise([self._self_taught.add(view, lesson)])
        self._followed.see(sight, views, budget)
        unknown = {key: view for key, view in sight.views.items() if self._is_untaught(key, view)}
        self.kinds.see(unknown, views, self.targets.cameras.now, self.table.labels, self._learning)
        return self._objects(sight)

    def objects_in_sight(self) -> list[RecognizedObject]:
        """Name the objects of each camera's last frame by all that has been learned since."""
        sights = self.targets.fresh_sights()
        self._followed.refresh_outdated()
        return [item for sight in sights for item in self._objects(sight)]

    def describe(self, sight: ObjectsInSight, object_ids: Sequence[int]) -> list[RecognizedObject]:
        """Return what some objects of a last frame are taken for, also those that are to be ignored."""
        objects = [self._describe(sight, key) for key in object_ids]
        under = surfaces_under([item.box for item in objects], self.surfaces.in_sight(sight))
        return [
            replace(item, surface=surface, surface_id=surface.id) if surface and item.supported else item
            for item, surface in zip(objects, under, strict=True)
        ]

    def name_surface(self, name: str, surface_id: int = 0, clear: bool = False) -> tuple[int, bool]:
        """Return the surface's id, and whether the name is stored."""
        name = "" if clear else clean_label(name, "name")
        if not surface_id:
            if not (in_sight := self.surfaces.in_sight(self.targets.fresh_sight())):
                raise RequestError(
                    ErrorCode.NO_OBJECT, "No surface is in sight. Look at one, or give its id."
                )
            bearing = Counter(item.surface_id for item in self.objects_in_sight())
            surface_id = max(in_sight, key=lambda surface: bearing[surface.id]).id
        return surface_id, self.surfaces.name(name, surface_id)

    def use_context_model(self, memory_id: str, model: ContextModel) -> None:
        def prior(others: frozenset[int]) -> dict[int, float]:
            found = model.prior([str(other) for other in sorted(others)])
            return {int(key): p for key, p in found.items() if key.isdigit()}

        if memory_id:  # Or `context_node` has not heard of any memory yet.
            self._followed.use_prior(prior if memory_id == self.table.memory_id else None)

    def target(self, view: View | None = None, object_id: int = 0, seen_as: int = 0) -> Target:
        """Return what a request with these arguments means."""
        if view is not None:
            return self.targets.given(view, seen_as)
        target = self.targets.in_sight(object_id, self._followed.ignored())
        frame = (sight := self.targets.fresh_sight(target.object_id)).coarse
        center = self._describe(sight, target.object_id).box.moved(frame.pose).center
        place = Place(frame.frame_id if frame.pose is None else frame.fixed_frame, tuple(center.tolist()))
        return target._replace(place=place if target.view.box else None)

    def teach(self, label: str, views: Views = None, object_id: int = 0, seen_as: int = 0) -> Taught:
        return self._teach("teach", clean_label(label), self._targets_of(views, object_id, seen_as))

    def ignore(self, views: Views = None, object_id: int = 0, seen_as: int = 0) -> Taught:
        return self._teach("ignore", "", self._targets_of(views, object_id, seen_as))

    def correct(
        self,
        label: str,
        views: Views = None,
        object_id: int = 0,
        view_id: int = 0,
        seen_as: int = 0,
        mistake: bool = False,
        instead_of: str = "",
    ) -> Taught:
        label = clean_label(label)
        if answered := self.targets.answered(view_id):
            targets, instead_of = [answered[0]], instead_of or answered[1]
        elif view_id:
            targets = [Target(self.get_view(view_id), view_id)]
        else:
            targets = self._targets_of(views, object_id, seen_as)
        previous = (
            clean_label(instead_of) if instead_of else "" if answered else self._judge(targets[0]).label
        )
        behind = self._lessons_behind(previous, targets) if previous != label else []
        taught = self._teach("correct", label, targets, behind if mistake else ())
        left = [one for one in behind if mistake or one not in taught.view_ids]
        return replace(taught, previous_label=previous, lesson_ids=tuple(left), mistake=mistake)

    def ask(
        self, view: View | None = None, object_id: int = 0, embedding: np.ndarray | None = None
    ) -> Recognition:
        """`embedding` is what `embeddings.of_view` gives for `view`."""
        target = self.target(view, object_id)
        answer = self._judge(target, embedding)
        self.targets.note_answer(target, answer.label)
        behind = tuple(self._store.taught_with(answer.lesson_ids))
        return replace(answer, object_id=target.object_id, view_id=target.view_id, lesson_ids=behind)

    async def suggest(
        self, view: View | None = None, object_id: int = 0
    ) -> tuple[int, list[LabelProbability]]:
        """Return the object's id, and names for it."""
        self._models.check()
        target = self.target(view, object_id)
        return target.object_id, await self.embeddings.suggest(target.view)

    async def search(self, text: str, on_map: Callable[[], list[MapEntry]] | None = None) -> list[Any]:
        """Return the objects in sight that fit a description, or with `on_map` the entries that do."""
        return await self.embeddings.search(text, on_map or self.objects_in_sight, on_map is not None)

    def review_labels(self, labels: Sequence[str] = (), most_views: int = 6) -> list[LabelReview]:
        categories = [self.table.id_of(label) for label in labels or sorted(self.table.ids)]
        return [review_label(category, self._store, self._matcher, most_views) for category in categories]

    def get_lesson(self, after: int) -> Lesson | None:
        return next(self._store.lessons(min(after, self.table.last_lesson)), None)

    def list_views(self, label: str = "", self_taught: bool = False) -> list[ViewInfo]:
        category = self.table.id_of(label) if label else None
        views = self._store.list_views(category)
        for view_id, kept in self._self_taught.by_id.items() if self_taught else ():
            if (own := self._self_taught.category_of(view_id)) and category in (None, own):
                views.append(ViewInfo(view_id, self.table.labels[own], kept.time, self_taught=True))
        return views

    def set_groups(self, groups: Mapping[str, Sequence[str]]) -> None:
        if any(isinstance(members, str) for members in groups.values()):
            raise RequestError(ErrorCode.INVALID, "A group's members are a list of labels, not one text.")
        self._store.set_groups(
            {clean_label(name, "group"): list(map(clean_label, members)) for name, members in groups.items()}
        )

    def get_view(self, view_id: int) -> View:
        kept = self._self_taught.by_id.get(view_id)
        return kept.view if kept else self._store.view(view_id)

    def export_lessons(self, path: Path) -> int:
        return export_lessons(self._store, path)

    def forget(self, label: str = "", view_id: int = 0) -> int:
        if bool(label) == bool(view_id):
            raise RequestError(ErrorCode.INVALID, "Give either a label or a view_id to forget.")
        if view_id in self._self_taught.by_id:
            self._self_taught.drop([view_id])
            self._revise([view_id])
            return 1
        category = self.table.id_of(label) if label else self._store.category_of(view_id)
        if category is None:
            raise RequestError(
                ErrorCode.UNKNOWN_ID, f"View {view_id} is not stored. Give one that was taught."
            )
        view_ids = [view_id] if view_id else self._store.view_ids(category)
        name = self.table.labels.get(category, "")
        description = f"forget a view of {name!r}" if view_id else f"forget {name!r}"
        with self._store.change(description if name else "stop ignoring a thing") as change:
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
        if self.table.groups:
            self._store.set_groups({})  # For the ids of the members that were taught since.
        with self._store.change(
            f"rename {self.table.labels[category]!r} to {new_label!r}", "rename"
        ) as change:
            change.rename(category, new_label)
        self._revise(moved)

    def one_change(self, description: str) -> AbstractContextManager[None]:
        return self._store.one_change(description)

    def list_changes(self, undone: bool = False) -> list[ChangeInfo]:
        return self._store.changes(undone)

    def undo(self, change_id: int = 0, *, redo: bool = False) -> str:
        description, view_ids = self._store.undo(change_id, redo=redo)
        self._revise(view_ids)
        return description

    def list_categories(self) -> dict[str, int]:
        return self.table.counts_by_label()

    def import_lessons(self, path: Path, sync: bool = False, restore: bool = False) -> Imported:
        imported, view_ids = import_lessons(self._store, path, sync=sync, restore=restore)
        self._revise(view_ids)
        return imported

    def _targets_of(self, views: Views, object_id: int, seen_as: int) -> list[Target]:
        if views is None or isinstance(views, View):
            return [self.target(views, object_id, seen_as)]
        if not 0 < len(views) <= MAX_REQUEST_VIEWS:
            code = ErrorCode.LIMIT if views else ErrorCode.INVALID
            raise RequestError(code, f"There are {len(views)} views. Give 1 to {MAX_REQUEST_VIEWS}.")
        return [self.targets.given(view, seen_as) for view in views]

    def _teach(self, verb: str, label: str, targets: list[Target], moved: Sequence[int] = ()) -> Taught:
        """Store lessons. One that is there already only takes the label, or the lead over a lookalike."""
        if self._color_lost and any(one.object_id and not has_colour(one.view) for one in targets):
            raise RequestError(ErrorCode.STALE_INPUT, NO_COLOR)  # It would claim every thing of its shape.
        if len(targets) == 1 and (
            same := self._last_lesson_if_same(targets[0], label if verb == "teach" else None)
        ):
            targets = [targets[0]._replace(view_id=same)]
        view_ids, last = tuple(target.view_id for target in targets), targets[-1]
        stored_as = self.table.labels.get(self._store.category_of(view_ids[0]) or 0, "")
        due = {
            target.view_id: target for target in targets if not self._is_taught(target.view_id, label, verb)
        }
        moved = [view_id for view_id in moved if view_id not in due]
        warnings = self._store_lessons(verb, label, list(due.values()), moved) if due or moved else ()
        category = self.table.ids.get(label, IGNORED)
        if label:
            self.kinds.name((target.view for target in targets), last.object_id, category, self.table.labels)
        if last.object_id:
            self._followed.tell(last.object_id, category, last.view, last.view_id)
            if label:
                self._watcher.begin(last.object_id, last.view, last.view_id)
            self._last_lessons[last.object_id] = last.view_id
            if len(self._last_lessons) > _MOST_TAUGHT_OBJECTS:
                del self._last_lessons[next(iter(self._last_lessons))]
        count = self.table.view_counts[category] if label else len(self._store.view_ids(IGNORED))
        return Taught(label, last.object_id, view_ids, count, "", stored_as, bool(due or moved), warnings)

    def _store_lessons(
        self, verb: str, label: str, targets: Sequence[Target], moved: list[int]
    ) -> tuple[str, ...]:
        """Make one change of views that are new, or stored under another label. Return its warnings."""
        new = {target.view_id: target.view for target in targets if not self._is_readable(target.view_id)}
        answers = [self._matcher.prepare(view, view_id).decide() for view_id, view in new.items()]
        warnings = lesson_warnings(label, answers if verb != "correct" else (), self.table)
        many = f" from {len(targets)} views" if len(targets) > 1 else ""
        with self._store.change(f"{verb} {label!r}{many}" if label else f"ignore a thing{many}") as change:
            change.move(moved, label, corrected=True)
            for view, view_id, _, place in targets:
                corrected = verb != "teach" or self._is_stored(view_id)
                if view_id in new:
                    change.store(view_id, view, label, place, corrected=corrected)
                else:
                    change.move([view_id], label, corrected=corrected)
        with after_commit():
            for view in new.values():
                self._matcher.learn_provisionally(view)
        self._revise([*moved, *(target.view_id for target in targets)])
        return warnings

    def _lessons_behind(self, label: str, targets: Sequence[Target]) -> list[int]:
        """Return the lessons that give views a label, with those that were taught in the same request."""
        category, nearest = self.table.ids.get(label, -1), list[int]()
        for view, view_id, object_id, _ in targets:
            lessons = {
                **(self._followed.lessons(object_id) if object_id in self._followed else {}),
                **self._matcher.match_with_others(view_id).lessons,
                **self._matcher.match(view, view_id).lessons,
            }
            nearest += lessons.get(category, ())
        return [one for one in self._store.taught_with(nearest) if self._store.category_of(one) == category]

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

    def _is_untaught(self, key: int, view: View) -> bool:
        """Tell whether a standing object has been matched, and is like no lesson."""
        answer = self._followed.by_appearance(key)
        return (
            view.supported
            and self._followed.is_matched(key)
            and not answer.known
            and answer.confidence < UNTAUGHT
        )

    def _is_readable(self, view_id: int) -> bool:
        return self._is_stored(view_id) and view_id not in self._store.unreadable

    def _is_taught(self, view_id: int, label: str, verb: str) -> bool:
        """Tell whether a view has this label, and this request would overrule no lookalike."""
        category = self.table.ids.get(label) if label else IGNORED
        same = self._is_readable(view_id) and self._store.category_of(view_id) == category
        return same and not self._matcher.is_overruled(view_id, or_tied=verb != "teach")

    def _revise(self, view_ids: list[int]) -> None:
        """Take in that the lessons of these views have changed."""
        if view_ids:
            changed = set(view_ids)
            derived = [key for key, kept in self._self_taught.by_id.items() if kept.lesson in changed]
            self._watcher.end(changed)
            self._followed.note_change(changed)
            self._self_taught.drop_orphans()
            with after_commit():  # What is left undone is done before the next match.
                self._matcher.update(view_ids + derived)

    def _match_followed(self, object_id: int, view: View) -> Evidence:
        return self._matcher.match(view, embedding=self.embeddings.in_sight.current(object_id))

    def _judge(self, target: Target, embedding: np.ndarray | None = None) -> Recognition:
        if (key := target.object_id) in self._followed:
            self._followed.refresh(key)
            answer, lessons = self._followed.in_context(key), self._followed.lessons(key)
        else:
            evidence = self._matcher.match(target.view, target.view_id, embedding)
            answer, lessons = evidence.decide(), evidence.lessons
        named = self._named(answer)
        return replace(named, lesson_ids=lessons.get(self.table.ids.get(named.best_guess, -1), ()))

    def _named(self, answer: Answer[int]) -> Recognition:
        """Put labels for categories. An answer from before a `forget` may have some that are gone."""
        labels = self.table.labels
        named = [Alternative(labels[category], p) for category, p in answer.ranked if category in labels]
        if answer.label == IGNORED or not named:
            return Recognition("", False, answer.confidence * (answer.label == IGNORED), tuple(named))
        others = tuple(named if answer.tied else named[1:])
        known, least = answer.label in labels, max(self._matcher.settings.known_threshold, 0.5)
        groups = self.table.groups_of({named[0].label: 1} if known else dict(named), least)
        return Recognition(named[0].label, known, named[0].probability, others, groups=groups)

    def _objects(self, sight: ObjectsInSight) -> list[RecognizedObject]:
        ignored = self._followed.ignored()
        return self.describe(sight, [key for key in sight.views if key not in ignored])

    def _describe(self, sight: ObjectsInSight, key: int) -> RecognizedObject:
        appearance, answer = self._followed.by_appearance(key), self._named(self._followed.in_context(key))
        appearance_label, category = self._named(appearance).label, self.table.ids.get(answer.label, 0)
        item = RecognizedObject.unknown(key, (sight.full_views or sight.views)[key])
        box, shape = item.box, item.shape
        if item.view.box and item.view.points is not None:
            box, shape = self._shapes.of(key, sight.views[key], sight.coarse.pose, category)
        return replace(
            item,
            box=box,
            shape=shape,
            camera=sight.camera,
            kind_id=self.kinds.of_objects.get(key, 0) * self._is_untaught(key, item.view),
            label=answer.label,
            known=answer.known,
            best_guess=answer.best_guess,
            confidence=answer.confidence,
            category_id=category,
            groups=answer.groups,
            appearance_label=appearance_label,
            appearance_confidence=appearance.confidence,
            appearance_category_id=self.table.ids.get(appearance_label, 0),
        )
