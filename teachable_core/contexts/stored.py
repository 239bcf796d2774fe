"""Learns contexts from recognised objects, speaks of them in labels, and keeps them on disk."""

from __future__ import annotations

import logging
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import numpy as np

from context_learner import ContextLearner, ContextModel, ContextSettings, Inference, SceneFollower
from context_learner.results import LabelProbability
from context_learner.scenes import DaysSeen, OutOfPlaceDays, Situation, UnusualObjects
from context_learner.units import default_name
from object_views.cameras import CameraClock
from teachable_core.config.limits import clean_label
from teachable_core.config.settings import Settings
from teachable_core.contexts.checkpoints import ContextCheckpoints
from teachable_core.contexts.table import ContextMarks, ContextTable, Surroundings
from teachable_core.errors import ErrorCode, RequestError, StorageError, refusing
from teachable_core.memory.database import Arrays, Database
from teachable_core.memory.folder import CONTEXTS_FILE
from teachable_core.memory.records import CategoryTable
from teachable_core.results import NO_CONTEXT, Context, ContextInfo, ContextMatch, ContextState, NamedObject

AWAY_FROM_HOME = 0.01
"""The probability that is reported for a thing outside the home that a person gave it."""


class StoredContexts:
    """Every context service, over one memory.

    The learner's labels are category ids, so a rename costs nothing. Ids mean something only within the
    recognizer's memory, so each such memory, like each method, has contexts of its own in the file.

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
        self.table = CategoryTable()
        self.surroundings = Surroundings()
        self._cameras, self._standing = CameraClock(), dict[str, set[int]]()
        self._learner: ContextLearner
        self._checkpoints: ContextCheckpoints
        self._marks: ContextMarks
        self.contexts: ContextTable
        self._settings, self._seed, self._scope = settings, seed, scope
        with self.database.closed_on_error():
            stored = self.database.load("categories")
            self._load(_table_from(stored) if stored else self.table)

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
        if table.memory_id != self.table.memory_id:
            if self.table.labels:
                logging.getLogger(__name__).warning(
                    f"The lessons are not those that {self.database.path} last knew. The contexts, the map "
                    "and the homes of the earlier ones are kept, and return with them."
                )
            with suppress(StorageError):
                self.save()
            self._load(table)
        elif table.labels == self.table.labels:
            return
        if self.table.labels.keys() - table.labels.keys():
            self.reset_scene()  # Or a pooled label would be learned back.
        self.table = table
        if restored := self._checkpoints.rewind(self._learner, table.labels, self._learner_from):
            self._learner = restored
            self._follower = self._new_follower()
        if gone := [int(key) for key in self._learner.labels if int(key) not in table.labels]:
            self._checkpoints.add(self._learner, gone)
        for category in [category for category in gone if category in table.successors]:
            self._learner.rename(str(category), str(table.successors[category]))
        if forgotten := [category for category in gone if category not in table.successors]:
            self._marks.before_forgetting(self._learner.resolve)
            for category in forgotten:
                self._learner.forget(str(category))
        self._note_change()

    def apply(self, settings: Settings) -> None:
        """Take over the settings that can be set while running. A change empties the pooled scene."""
        if settings.contexts != self._settings:
            self._settings = settings.contexts
            self._follower = self._new_follower()

    def see(
        self, objects: Iterable[NamedObject], stamp: float, *, learning: bool = True, camera: str = ""
    ) -> Context:
        """Take in a frame. A scene holds what stands in sight or nearby, and is known by its appearance.

        The frames of the first camera that is running keep the time, and the others add their objects.
        """
        self._cameras.tick(camera, stamp)
        self._standing[camera] = {item.appearance_category_id for item in objects if item.supported}
        if camera != self._cameras.running[0]:
            return self.current
        standing = self._around.nearby.union(
            *(self._standing.get(name, ()) for name in self._cameras.running)
        )
        keys = [str(category) for category in sorted(standing) if category in self.table.labels]
        situation = self._follower.observe(keys, stamp, learning)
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
        if isinstance(labels, str):
            raise RequestError(ErrorCode.INVALID, f"Give a list of labels, such as [{labels!r}].")
        keys = [str(category) for category in sorted({self.table.id_of(label) for label in labels})]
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
        self._name(before, name)
        try:
            self.save()
        except StorageError:
            self._name(before, before.name if before.named else "")
            raise
        return before.id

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
            self.database.save({**states, **self._checkpoints.unsaved})
            self._checkpoints.unsaved.clear()
            self._saved_revision = self.revision

    def _name(self, context: ContextInfo, name: str) -> None:
        self._learner.name(context.id, name)
        self._checkpoints.note([str(self.table.ids[label]) for label, _ in context.objects], context.id, name)
        self._note_change()

    def _learner_from(self, state: Arrays) -> ContextLearner:
        with refusing(f"{self.database.path}: ", ErrorCode.STORAGE):
            return ContextLearner.from_state(state, self._settings, self._seed)

    def _new_follower(self) -> SceneFollower:
        return SceneFollower(self._learner, self._settings, out_of_place_days=self._out_of_place_days)

    def _state_name(self, table: CategoryTable) -> str:
        return f"learner/{self._settings.method}/{table.memory_id}{self._scope}"

    def _load(self, table: CategoryTable) -> None:
        state = self.database.load(self._state_name(table))
        self._learner = self._learner_from(state) if state else ContextLearner(self._settings, self._seed)
        self._out_of_place_days = _days_from(self.database.load(f"out_of_place/{self._state_name(table)}"))
        self._checkpoints = ContextCheckpoints(self.database, self._state_name(table))
        self._follower = self._new_follower()
        self._saved_revision = self.revision
        self.table = table
        self._situation = Situation(ContextState.NO_INPUT)
        self._marks = ContextMarks(self.database.load(f"marks/{self._state_name(table)}"))
        self.contexts = self._table_of_contexts()

    def _note_change(self) -> None:
        self.revision += 1
        self.contexts = self._table_of_contexts()

    def _table_of_contexts(self) -> ContextTable:
        contexts = {}
        for unit in self._learner.contexts():
            labels = [
                self.table.labels[int(key)] for key in unit.named_after if int(key) in self.table.labels
            ]
            name, named = unit.given_name or default_name(labels), bool(unit.given_name)
            objects = self._labelled(unit.objects)
            contexts[unit.id] = ContextInfo(
                unit.id, name, named, unit.layer, unit.parent or 0, unit.scenes, objects
            )
        heirs = self._learner.model().arrays.get("heirs", np.zeros(0))
        former = heirs.reshape(-1, 2)[:, 0].astype(int).tolist()
        successors = {key: self._learner.resolve(key) for key in former if key not in contexts}
        return ContextTable(contexts, successors, self._marks.of(contexts, successors))

    @property
    def _around(self) -> Surroundings:
        return self.surroundings if self.surroundings.memory_id == self.table.memory_id else Surroundings()

    def _context(self, situation: Situation) -> Context:
        objects = tuple(sorted(self.table.labels[int(key)] for key in situation.objects))
        inference, table = situation.inference or Inference(), self.contexts
        if not table.resolve(inference.id):  # The follower holds an inference for a moment, over merges too.
            return Context(situation.state, objects=objects)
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
            expected=self._labelled(inference.expected),
            out_of_place=self._out_of_place(situation, inference),
            sure=ContextMatch(sure.id, sure.name, inference.sure.probability) if sure else NO_CONTEXT,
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
        return self._labelled(sorted(odd.items(), key=lambda pair: pair[1]))

    def _labelled(self, pairs: Iterable[tuple[str, float]]) -> tuple[LabelProbability, ...]:
        labels = self.table.labels
        return tuple(LabelProbability(labels[int(key)], p) for key, p in pairs if int(key) in labels)


def _table_from(arrays: Arrays) -> CategoryTable:
    labels = dict(zip(arrays["ids"].tolist(), arrays["labels"].tolist(), strict=True))
    return CategoryTable(str(arrays["memory_id"]), labels)


def _days_arrays(days: OutOfPlaceDays) -> Arrays:
    return {"rows": np.array([(int(key), context, *seen) for (key, context), seen in days.items()], float)}


def _days_from(arrays: Arrays | None) -> OutOfPlaceDays:
    rows = arrays["rows"].tolist() if arrays else []
    return {(str(int(key)), int(context)): DaysSeen(int(days), stamp) for key, context, days, stamp in rows}
