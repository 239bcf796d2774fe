"""Learns contexts from recognised objects, speaks of them in labels, and keeps them on disk."""

from __future__ import annotations

import json
import logging
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from itertools import filterfalse
from pathlib import Path

import numpy as np

from context_learner import ContextLearner, ContextModel, ContextSettings, Inference, SceneFollower
from context_learner.results import LabelProbability
from context_learner.scenes import DaysSeen, OutOfPlaceDays, Situation, UnusualObjects
from context_learner.units import MAX_SCENE_LABELS, default_name
from object_views.cameras import CameraClock
from teachable_core.config.limits import clean_label
from teachable_core.config.settings import Settings
from teachable_core.contexts.checkpoints import CORRECTION, MERGE, ContextCheckpoints
from teachable_core.contexts.table import ContextMarks, ContextTable, Surroundings
from teachable_core.contexts.units import KIND, Units, checked_labels, is_anonymous, keys_of
from teachable_core.errors import ErrorCode, RequestError, StorageError, refusing
from teachable_core.memory.database import Arrays, Database
from teachable_core.memory.folder import CONTEXTS_FILE
from teachable_core.memory.records import CategoryTable
from teachable_core.results import (
    NO_CONTEXT,
    Context,
    ContextInfo,
    ContextMatch,
    ContextState,
    LikelyContext,
    NamedObject,
)
from teachable_core.seeing.kinds import KindTable
from teachable_models.furniture import suggested_name

AWAY_FROM_HOME = 0.01
"""The probability that is reported for a thing outside the home that a person gave it."""
DETECTOR = "a detector"
"""In place of a camera's name."""


class StoredContexts:
    """Every context service, over one memory.

    The ids of categories and kinds mean something only within the recognizer's memory, so each such memory,
    like each method, has contexts of its own in the file.

    Args:
        scope: Names a further set of contexts, apart from the robot's own.

    Attributes:
        contexts: The same object for as long as nothing changes.
        surroundings: What the object map knows. Its owner sets it.
    """

    def __init__(
        self,
        folder: Path,
        settings: ContextSettings,
        *,
        seed: int = 0,
        read_only: bool = False,
        scope: str = "",
    ):
        self.database = Database(folder / CONTEXTS_FILE, read_only=read_only)
        self.revision = self._saved_revision = 0
        self._published_revision = -1
        self._units = Units()
        self.surroundings = Surroundings()
        self._cameras, self._standing = CameraClock(), dict[str, set[str]]()
        self._learner: ContextLearner
        self._checkpoints: ContextCheckpoints
        self._marks: ContextMarks
        self.contexts: ContextTable
        self._settings, self._seed, self._scope = settings, seed, scope
        with self.database.closed_on_error():
            stored = self.database.load("categories")
            self._load(_table_from(stored) if stored else self.table)

    @property
    def table(self) -> CategoryTable:
        return self._units.categories

    def close(self) -> None:
        self.database.close()

    @property
    def current(self) -> Context:
        return self._context(self._situation)

    def publish(self, receiver: Callable[[str, ContextModel], None]) -> None:
        """Hand on the model and its memory's id if it has changed, and store the contexts."""
        if self._published_revision != self.revision:
            self._published_revision = self.revision
            receiver(self.table.memory_id, self._learner.model())
        if not self.database.write_refusal:
            self.save()

    def follow(self, table: CategoryTable) -> None:
        """Catch up with whatever was renamed, merged, forgotten or restored."""
        before = self.table
        if table.memory_id != before.memory_id:
            if before.labels:
                logging.getLogger(__name__).warning(
                    f"The lessons are not those that {self.database.path} last knew. The contexts, the map "
                    "and the homes of the earlier ones are kept, and return with them."
                )
            with suppress(StorageError):
                self.save()
            if before.memory_id or not self._learner.labels or self.database.load(self._state_name(table)):
                self._load(table)  # Or else they were learned from a detector alone, and go on.
        elif table.labels != before.labels and before.labels.keys() - table.labels.keys():
            self.reset_scene()  # Or a pooled label would be learned back.
        self._units = replace(self._units, categories=table)
        if (table.memory_id, table.labels) != (before.memory_id, before.labels):
            if restored := self._checkpoints.rewind(self._learner, table.labels, self._learner_from):
                self._learner = restored
                self._follower = self._new_follower()
            if gone := [
                int(key) for key in self._learner.labels if key.isdigit() and not self._units.name(key)
            ]:
                self._checkpoints.add(self._learner, gone)
            self._follow_units()

    def follow_kinds(self, kinds: KindTable) -> None:
        """Catch up with the kinds that have come, gone or been named."""
        if kinds.memory_id == self.table.memory_id and kinds != self._units.kinds:
            self._units = replace(self._units, kinds=kinds)
            self._follow_units()

    def apply(self, settings: Settings) -> None:
        """Take over the settings that can be set while running. A change empties the pooled scene."""
        if settings.contexts != self._settings:
            self._settings = settings.contexts
            self._follower = self._new_follower()

    def see(
        self,
        objects: Iterable[NamedObject],
        stamp: float,
        *,
        learning: bool = True,
        camera: str = "",
        labels: Iterable[str] = (),
        furniture: Iterable[str] = (),
    ) -> Context:
        """Take in a frame, with a detector's `labels`. A scene holds what stands in sight or nearby.

        The frames of the first camera that is running keep the time, and the others add their objects.
        """
        self._cameras.tick(camera, stamp)
        self._standing[camera], running = keys_of(objects, labels, furniture), self._cameras.running
        if camera != min(running, key=lambda name: name == DETECTOR):
            return self.current
        keys = {*map(str, self._around.nearby)}.union(*(self._standing.get(name, ()) for name in running))
        with refusing():
            situation = self._follower.observe(
                sorted(filter(self._units.name, keys), key=_in_order), stamp, learning
            )
        if situation.learned:
            self._checkpoints.note(situation.scene)
            self._note_change()
        self._situation = situation
        return self.current

    def lose_input(self) -> None:
        """Keep the last context, but say that nothing confirms it any more."""
        self._follower.reset()
        self._situation = replace(self._situation, state=ContextState.NO_INPUT)

    def reset_scene(self) -> None:
        self._follower.reset()
        self._standing.clear()
        self.surroundings = replace(self.surroundings, nearby=frozenset())
        self._situation = Situation(min(self._situation.state, ContextState.NOTHING_KNOWN))

    def query_context(self, labels: Iterable[str]) -> Context:
        labels, learned = checked_labels(labels), self._learner.labels
        for label in self.table.within.keys() & labels:
            self.table.id_of(label)  # A group is no object.
        keys = sorted({self._units.keys_for(label, learned)[0] for label in labels}, key=_in_order)
        inference = self._learner.infer(keys)
        state = ContextState.STABLE if inference.id else ContextState.NOTHING_KNOWN
        new = UnusualObjects(self._learner).new_among(keys)
        return self._context(Situation(state, inference, tuple(keys), new=new))

    def name_context(self, name: str, context_id: int = 0, clear: bool = False) -> int:
        name = "" if clear else clean_label(name, "name")
        if not (context_id or self.current.id):
            raise RequestError(
                ErrorCode.UNKNOWN_ID, "The robot is in no context now. Give an id from list_contexts."
            )
        before = self.contexts.get(context_id or self.current.id)
        with self._stored_or_taken_back():
            self._learner.name(before.id, name)
            self._checkpoints.note(self._telling_keys(before.id), before.id, name)
        return before.id

    def correct_context(self, name: str) -> int:
        name = clean_label(name, "name")
        scene = [*filter(self._units.name, self._situation.objects)][:MAX_SCENE_LABELS]
        if not scene or self._situation.state == ContextState.NO_INPUT:
            raise RequestError(
                ErrorCode.NO_OBJECT, "Nothing is in sight to know the place by. Look at some things."
            )
        with self._stored_or_taken_back():
            context_id = self._learner.correct(scene, name)
            self._checkpoints.note(scene, CORRECTION, name)
        self._follower.show(context_id)
        self._situation = replace(self._situation, inference=self._learner.infer(scene))
        return context_id

    def merge_contexts(self, context_id: int, into: int) -> int:
        context_id, into = self.contexts.get(context_id).id, self.contexts.get(into).id
        with self._stored_or_taken_back():
            events = [self._telling_keys(one) for one in (context_id, into)]
            self._learner.merge(context_id, into)
            self._checkpoints.note([*events[0], "", *events[1]], MERGE)
        return into

    def where_to_look(self, label: str) -> list[LikelyContext]:
        """Rank the finest contexts. A thing that no scene has held is expected where its groups are."""
        learned, absent = self._learner.labels, dict[int, float]()
        if not (keys := [key for key in self._units.keys_for(label, learned) if key in learned]):
            groups = self.table.groups_of({clean_label(label): 1}, 1)
            keys = [key for group in groups for key in self._units.keys_for(group, learned)]
        for key in dict.fromkeys(keys):
            for context_id, probability in self._learner.presence_of(key).items():
                absent[context_id] = absent.get(context_id, 1) * (1 - probability)
        finest = [one for one in self.contexts.listed() if not one.layer]
        found = [LikelyContext(one.id, one.name, 1 - absent.get(one.id, 1)) for one in finest]
        return sorted(found, key=lambda one: -one.probability)

    def save(self) -> None:
        if self._saved_revision != self.revision:
            table: Arrays = {
                "memory_id": self.table.memory_id,
                "ids": np.array(list(self.table.labels), np.int64),
                "labels": np.array(list(self.table.labels.values()), str),
            }
            name, days = self._state_name(self.table), _days_arrays(self._out_of_place_days)
            states = {name: self._learner.state(), f"out_of_place/{name}": days, "categories": table}
            states[f"marks/{name}"] = self._marks.state()
            states[f"kinds/{name}"] = _kinds_arrays(self._units.kinds)
            self.database.save({**states, **self._checkpoints.unsaved})
            self._checkpoints.unsaved.clear()
            self._saved_revision = self.revision

    @contextmanager
    def _stored_or_taken_back(self) -> Iterator[None]:
        """For what a person says of the contexts."""
        state, checkpoints = self._learner.state(), self._checkpoints.copy()
        try:
            with refusing():
                yield
            self._note_change()
            self.save()
        except StorageError:
            self._learner, self._checkpoints = self._learner_from(state), checkpoints
            self._follower = self._new_follower()
            self._note_change()
            raise

    def _telling_keys(self, context_id: int) -> list[str]:
        context = next(one for one in self._learner.contexts() if one.id == context_id)
        return [key for key, _ in (*context.objects, *context.anonymous)]

    def _follow_units(self) -> None:
        """Hand what was learned of each unit to what it has become, and forget those that are gone."""
        units, learner = self._units, self._learner
        knows_kinds = units.kinds.memory_id == self.table.memory_id
        gone = [key for key in learner.labels if not units.name(key) and (knows_kinds or key.isdigit())]
        for key in filter(units.heir, gone):
            learner.rename(key, units.heir(key))
            self._follower.reset()
        if forgotten := [key for key in gone if not units.heir(key)]:
            self._marks.before_forgetting(learner.resolve)
            for key in forgotten:
                learner.forget(key)
        self._note_change()

    def _learner_from(self, state: Arrays | None) -> ContextLearner:
        with refusing(f"{self.database.path}: ", ErrorCode.STORAGE):
            learner = (
                ContextLearner.from_state(state, self._settings, self._seed)
                if state
                else ContextLearner(self._settings, self._seed)
            )
        learner.is_anonymous = is_anonymous
        return learner

    def _new_follower(self) -> SceneFollower:
        return SceneFollower(self._learner, self._settings, out_of_place_days=self._out_of_place_days)

    def _state_name(self, table: CategoryTable) -> str:
        return f"learner/{self._settings.method}/{table.memory_id}{self._scope}"

    def _load(self, table: CategoryTable) -> None:
        state = self.database.load(self._state_name(table))
        self._learner = self._learner_from(state)
        self._out_of_place_days = _days_from(self.database.load(f"out_of_place/{self._state_name(table)}"))
        self._checkpoints = ContextCheckpoints(self.database, self._state_name(table))
        self._follower = self._new_follower()
        self._saved_revision = self.revision
        kinds = self.database.load(f"kinds/{self._state_name(table)}")
        self._units = Units(table, _kinds_from(kinds) if kinds else KindTable())
        self._situation = Situation(ContextState.NO_INPUT)
        self._marks = ContextMarks(self.database.load(f"marks/{self._state_name(table)}"))
        self.contexts = self._table_of_contexts()

    def _note_change(self) -> None:
        self.revision += 1
        self.contexts = self._table_of_contexts()

    def _table_of_contexts(self) -> ContextTable:
        contexts = {}
        for unit in self._learner.contexts():
            name = unit.given_name or default_name(self._units.names(unit.named_after))
            anonymous = [key for key, _ in unit.anonymous]
            untaught, objects = self._units.names(anonymous), self._units.labelled(unit.objects)
            kinds = tuple(int(key.removeprefix(KIND)) for key in anonymous if key.startswith(KIND))
            about = unit.id, name, bool(unit.given_name), unit.layer, unit.parent or 0, unit.scenes
            contexts[unit.id] = ContextInfo(*about, objects, untaught, kinds, suggested_name(untaught))
        heirs = self._learner.model().arrays.get("heirs", np.zeros(0))
        former = heirs.reshape(-1, 2)[:, 0].astype(int).tolist()
        successors = {key: self._learner.resolve(key) for key in former if key not in contexts}
        return ContextTable(contexts, successors, self._marks.of(contexts, successors))

    @property
    def _around(self) -> Surroundings:
        return self.surroundings if self.surroundings.memory_id == self.table.memory_id else Surroundings()

    def _context(self, situation: Situation) -> Context:
        objects = tuple(sorted(self._units.names(filterfalse(is_anonymous, situation.objects))))
        untaught = tuple(sorted(self._units.names(filter(is_anonymous, situation.objects))))
        inference, table = situation.inference or Inference(), self.contexts
        if not table.resolve(inference.id):  # The follower holds an inference for a moment, over merges too.
            return Context(
                situation.state,
                objects=objects,
                untaught=untaught,
                new_place=float(bool(objects or untaught)),
            )
        context = table.get(inference.id)
        others = {table.resolve(other): p for other, p in reversed(inference.others)}
        sure = table.contexts.get(table.resolve(inference.sure.id))
        return Context(
            situation.state,
            context.id,
            context.name,
            inference.probability,
            ancestors=tuple(reversed(table.above(context))),
            alternatives=tuple(
                ContextMatch(other, table.contexts[other].name, p)
                for other, p in sorted(others.items(), key=lambda pair: -pair[1])
                if other not in (0, context.id)
            ),
            objects=objects,
            expected=self._units.labelled(inference.expected),
            out_of_place=self._out_of_place(situation, inference),
            sure=ContextMatch(sure.id, sure.name, inference.sure.probability) if sure else NO_CONTEXT,
            untaught=untaught,
            because=self._units.names(inference.because),
            new_place=inference.new_place,
        )

    def _out_of_place(self, situation: Situation, inference: Inference) -> tuple[LabelProbability, ...]:
        """A person's word beats what was learned. Only what is new here has a probability of 0."""
        learned = {key: p for key, p in inference.out_of_place if key in situation.objects}
        odd = dict.fromkeys(situation.new, 0.0) | {k: p for k, p in learned.items() if k not in situation.new}
        homes = zip(map(str, self._around.homes), self._around.home_contexts, strict=True)
        given = [
            (key, home) for key, home in homes if key in situation.objects and self.contexts.resolve(home)
        ]
        odd |= {key: AWAY_FROM_HOME for key, _ in given}
        for key, home in given:
            if self.contexts.is_part_of(inference.id, home):
                odd.pop(key, None)
        return self._units.labelled(sorted(odd.items(), key=lambda pair: pair[1]))


def _table_from(arrays: Arrays) -> CategoryTable:
    labels = dict(zip(arrays["ids"].tolist(), arrays["labels"].tolist(), strict=True))
    return CategoryTable(str(arrays["memory_id"]), labels)


def _in_order(key: str) -> tuple[int, str]:
    return len(key), key


def _kinds_arrays(kinds: KindTable) -> Arrays:
    return {"json": json.dumps([kinds.memory_id, [*kinds.names.items()], kinds.named, kinds.heirs]).encode()}


def _kinds_from(arrays: Arrays) -> KindTable:
    memory_id, names, named, heirs = json.loads(arrays["json"].item())
    return KindTable(memory_id, dict(names), tuple(named), tuple(heirs))


def _days_arrays(days: OutOfPlaceDays) -> Arrays:
    return {
        "rows": np.array(
            [(int(key), context, *seen) for (key, context), seen in days.items() if key.isdigit()], float
        )
    }


def _days_from(arrays: Arrays | None) -> OutOfPlaceDays:
    rows = arrays["rows"].tolist() if arrays else []
    return {(str(int(key)), int(context)): DaysSeen(int(days), stamp) for key, context, days, stamp in rows}
