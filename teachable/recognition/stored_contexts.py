"""Learns contexts from recognised objects, speaks of them in labels, and keeps them on disk."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Protocol

import numpy as np

from context_learner import ContextLearner, ContextModel, ContextSettings, Inference, SceneFollower
from context_learner.units.naming import default_name
from teachable.config.settings import Settings
from teachable.errors import ErrorCode, RequestError, StorageError, refusing
from teachable.memory import CONTEXTS_FILE
from teachable.memory.category_table import CategoryTable
from teachable.memory.database import Database
from teachable.memory.labels import clean_label
from teachable.memory.packing import Arrays
from teachable.recognition.context_checkpoints import ContextCheckpoints
from teachable.results import Context, ContextInfo, ContextMatch, ContextState, LabelProbability


class NamedObject(Protocol):
    """A `RecognizedObject`, of the pipeline or of ROS."""

    @property
    def appearance_category_id(self) -> int: ...
    @property
    def supported(self) -> bool: ...


class StoredContexts:
    """Every context service, over one memory.

    The learner's labels are category ids, so a rename costs nothing. Ids mean something only within the
    recognizer's memory, so each such memory, like each method, has contexts of its own in the file.
    """

    def __init__(self, folder: Path, settings: ContextSettings, *, seed: int = 0, read_only: bool = False):
        self.database = Database(folder / CONTEXTS_FILE, read_only=read_only)
        self.revision = self._saved_revision = 0
        self._published_revision = -1
        self.table = CategoryTable()
        self._situation: tuple[ContextState, Sequence[str], Inference | None]
        self._checkpoints: ContextCheckpoints
        self._settings = settings
        self._seed = seed
        with self.database.closed_on_error():
            stored = self.database.load("categories")
            self._load(_table_from(stored) if stored else self.table)

    def close(self) -> None:
        self.database.close()

    @property
    def current(self) -> Context:
        return self._context(*self._situation)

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
            with suppress(StorageError):
                self.save()
            self._load(table)
        elif table.labels == self.table.labels:
            return
        if self.table.labels.keys() - table.labels.keys():
            self.reset_scene()  # Or a pooled label would be learned back.
        self.table = table
        if restored := self._checkpoints.rewind(table.labels, self._learner_from):
            self._learner, self._follower = restored, SceneFollower(restored, self._settings)
        if gone := [int(key) for key in self._learner.labels if int(key) not in table.labels]:
            self._checkpoints.add(self._learner, gone)
        for category in gone:
            if category in table.successors:
                self._learner.rename(str(category), str(table.successors[category]))
            else:
                self._learner.forget(str(category))
        self._note_change()

    def apply(self, settings: Settings) -> None:
        """Take over the settings that can be set while running. A change empties the pooled scene."""
        if settings.contexts != self._settings:
            self._settings = settings.contexts
            self._follower = SceneFollower(self._learner, self._settings)

    def see(self, objects: Iterable[NamedObject], stamp: float, *, learning: bool = True) -> Context:
        """Take in a frame. A scene holds only what stands somewhere and is known by its appearance."""
        standing = {item.appearance_category_id for item in objects if item.supported}
        keys = [str(category) for category in sorted(standing) if category in self.table.labels]
        situation = self._follower.observe(keys, stamp, learning)
        if situation.learned:
            self._checkpoints.note(situation.scene)
            self._note_change()
        self._situation = situation.state, situation.objects, situation.inference
        return self.current

    def lose_input(self) -> None:
        """Keep the last context, but say that nothing confirms it any more."""
        self._follower.reset()
        self._situation = ContextState.NO_INPUT, *self._situation[1:]

    def reset_scene(self) -> None:
        self._follower.reset()
        self._situation = min(self._situation[0], ContextState.NOTHING_KNOWN), (), None

    def query_context(self, labels: Iterable[str]) -> Context:
        if isinstance(labels, str):
            raise RequestError(ErrorCode.INVALID, f"Give a list of labels, such as [{labels!r}].")
        keys = [str(category) for category in sorted({self.table.id_of(label) for label in labels})]
        inference = self._learner.infer(keys)
        return self._context(
            ContextState.STABLE if inference.id else ContextState.NOTHING_KNOWN, keys, inference
        )

    def list_contexts(self) -> list[ContextInfo]:
        return list(self._contexts.values())

    def name_context(self, name: str, context_id: int = 0) -> int:
        name = clean_label(name, "name")
        given, context_id = context_id, self._learner.resolve(context_id or self.current.id)
        if not context_id:
            cause = f"There is no context {given}" if given else "The robot is in no context now"
            raise RequestError(ErrorCode.UNKNOWN_ID, f"{cause}. Give an id from list_contexts.")
        before = self._contexts[context_id]
        self._name(before, name)
        try:
            self.save()
        except StorageError:
            self._name(before, before.name if before.named else "")
            raise
        return context_id

    def save(self) -> None:
        if self._saved_revision != self.revision:
            table: Arrays = {
                "memory_id": self.table.memory_id,
                "ids": np.array(list(self.table.labels), np.int64),
                "labels": np.array(list(self.table.labels.values()), str),
            }
            states = {self._state_name(self.table): self._learner.state(), "categories": table}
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

    def _state_name(self, table: CategoryTable) -> str:
        return f"learner/{self._settings.method}/{table.memory_id}"

    def _load(self, table: CategoryTable) -> None:
        state = self.database.load(self._state_name(table))
        self._learner = self._learner_from(state) if state else ContextLearner(self._settings, self._seed)
        self._checkpoints = ContextCheckpoints(self.database, self._state_name(table))
        self._follower = SceneFollower(self._learner, self._settings)
        self._saved_revision = self.revision
        self.table = table
        self._situation = ContextState.NO_INPUT, (), None

    def _note_change(self) -> None:
        self.revision += 1
        vars(self).pop("_contexts", None)

    @cached_property
    def _contexts(self) -> dict[int, ContextInfo]:
        contexts = {}
        for unit in self._learner.contexts():
            objects = self._labelled(unit.objects)
            name = unit.given_name or default_name([label for label, _ in objects])
            named, parent = bool(unit.given_name), unit.parent or 0
            contexts[unit.id] = ContextInfo(unit.id, name, named, unit.layer, parent, unit.scenes, objects)
        return contexts

    def _context(self, state: ContextState, keys: Sequence[str], inference: Inference | None) -> Context:
        objects = tuple(sorted(self.table.labels[int(key)] for key in keys))
        contexts = self._contexts  # The follower holds an inference for a moment, over merges too.
        if inference is None or inference.id not in contexts:
            return Context(state, objects=objects)
        return Context(
            state,
            inference.id,
            contexts[inference.id].name,
            inference.probability,
            ancestors=tuple(contexts[above] for above in inference.ancestors if above in contexts),
            alternatives=tuple(
                ContextMatch(i, contexts[i].name, p) for i, p in inference.others if i in contexts
            ),
            objects=objects,
            expected=self._labelled(inference.expected),
            out_of_place=self._labelled(inference.out_of_place),
        )

    def _labelled(self, pairs: Iterable[tuple[str, float]]) -> tuple[LabelProbability, ...]:
        labels = self.table.labels
        return tuple(LabelProbability(labels[int(key)], p) for key, p in pairs if int(key) in labels)


def _table_from(arrays: Arrays) -> CategoryTable:
    labels = dict(zip(arrays["ids"].tolist(), arrays["labels"].tolist(), strict=True))
    return CategoryTable(str(arrays["memory_id"]), labels)
