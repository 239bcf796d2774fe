"""The views of things that the robot keeps seeing and does not know, kept for a person to name."""

from __future__ import annotations

import logging
import math
import threading
from collections.abc import Callable, Collection, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from object_views import View
from teachable_console.pictures import new_id
from teachable_core.errors import DamagedError, StorageError
from teachable_core.memory.database import Arrays, Database
from teachable_core.memory.folder import QUESTIONS_FILE
from teachable_core.memory.views import rounded, view_arrays, view_from
from teachable_core.results import NamedObject, Recognition
from teachable_core.seeing.kinds import appearance

MAX_SIGHTINGS = 400
SURE = 0.9
"""From this confidence on, a sighting is not worth a question."""
LOOK_PERIOD = 0.9
"""Seconds between two looks at the objects in sight."""
_MAX_LOOKS = 9


@dataclass(eq=False)
class DoubtfulView:
    """One sighting, and what the robot last took it for.

    Attributes:
        looks: How many looks found its object in sight.
        asked_at: The revision of the lessons that `answer` and `confidence` are from; 0 for none.
        answered: A person has named it. It stays, so that its question is back if that is undone.
        kind_id: Its object's, or 0.
    """

    id: int
    view: View
    confidence: float
    looks: int = 1
    answer: Recognition | None = None
    asked_at: int = 0
    answered: bool = False
    kind_id: int = 0

    @property
    def worth(self) -> float:
        """What a lesson on it would gain. A thing that stays counts for more than a flicker."""
        return (1 - self.confidence) * math.sqrt(self.looks) if self.confidence < SURE else 0.0

    @cached_property
    def appearance(self) -> np.ndarray:
        return appearance(self.view)

    def ask(self, ask: Callable[[View], Recognition], lessons: int) -> None:
        """Bring it up to date with a revision of the lessons."""
        if self.asked_at != lessons:
            self.answer, self.asked_at = ask(self.view), lessons
            self.confidence = 1.0 if self.answer.ignored else self.answer.confidence
            self.answered = self.answered and self.confidence >= 1


class Sightings:
    """Keeps one view of each followed object that is in doubt. Any thread may call it.

    Args:
        folder: The memory's. Without one, nothing outlasts the process.
        scope: Names a further set of sightings, apart from the robot's own.

    Attributes:
        revision: Grows whenever one is added or dropped.
    """

    def __init__(self, folder: Path | None = None, *, scope: str = "", limit: int = MAX_SIGHTINGS) -> None:
        self.revision = 0
        self._limit, self._name = limit, f"{scope}sightings"
        self._lock = threading.Lock()
        self._kept: dict[int, DoubtfulView] = {}
        self._stored: set[int] = set()
        self._in_sight: dict[int, DoubtfulView] = {}
        self._looked_at = -math.inf
        self.database = Database(folder / QUESTIONS_FILE) if folder else None
        if self.database:
            with self.database.closed_on_error():
                self._load(self.database)

    def close(self) -> None:
        with self._lock:
            self._save()
        if self.database:
            self.database.close()

    def look(self, stamp: float, objects: Collection[NamedObject], views: Mapping[int, View]) -> bool:
        """Take in the objects of a frame. Tell whether one is in doubt whose view is not among `views`."""
        with self._lock:
            new = [
                item
                for item in objects
                if item.id not in self._in_sight and item.confidence < SURE and not item.truncated
            ]
            if abs(stamp - self._looked_at) >= LOOK_PERIOD:
                self._looked_at = stamp
                self._in_sight = {item.id: kept for item in objects if (kept := self._in_sight.get(item.id))}
                for item in objects:
                    if kept := self._in_sight.get(item.id):
                        kept.looks = min(kept.looks + 1, _MAX_LOOKS)
                        kept.kind_id = item.kind_id or kept.kind_id
                for item in new:
                    if item.id in views:
                        self._add(item, views[item.id])
                if self._stored != self._kept.keys():
                    self._save()
            return any(item.id not in self._in_sight for item in new)

    def drop(self, ids: Iterable[int]) -> None:
        with self._lock:
            for key in ids:
                self._kept.pop(key, None)
            self._save()
            self.revision += 1

    def put_back(self, dropped: Iterable[DoubtfulView]) -> None:
        with self._lock:
            self._kept.update((one.id, one) for one in dropped)
            self._save()
            self.revision += 1

    def by_id(self) -> dict[int, DoubtfulView]:
        with self._lock:
            return dict(self._kept)

    def _add(self, item: NamedObject, view: View) -> None:
        """If there is no room, the oldest of those that are worth least goes."""
        if len(self._kept) >= self._limit:
            in_sight = set(self._in_sight.values())
            del self._kept[min(self._kept.values(), key=lambda one: (one in in_sight, one.worth)).id]
        kept = DoubtfulView(new_id(), view.thinned(), item.confidence, kind_id=item.kind_id)
        self._kept[kept.id] = self._in_sight[item.id] = kept
        self.revision += 1

    def _load(self, database: Database) -> None:
        def load(name: str) -> Arrays:
            try:
                return database.load(name) or {}
            except DamagedError:  # The robot goes on seeing things, so that costs little.
                logging.getLogger(__name__).warning(f"Questions in {database.path} are damaged, and dropped.")
                return {}

        for key, confidence, looks, kind_id in load(self._name).get("rows", ()):
            self._stored.add(key := int(key))
            if arrays := load(f"{self._name}/{key}"):
                self._kept[key] = DoubtfulView(
                    key, view_from(arrays), float(confidence), int(looks), kind_id=int(kind_id)
                )

    def _save(self) -> None:
        if not self.database:
            return
        rows = np.array([(one.id, one.confidence, one.looks, one.kind_id) for one in self._kept.values()])
        states: dict[str, Arrays | None] = {self._name: {"rows": rows}}
        for key in self._stored ^ self._kept.keys():
            states[f"{self._name}/{key}"] = (
                view_arrays(rounded(self._kept[key].view)) if key in self._kept else None
            )
        with suppress(StorageError):  # They are still asked about in this run.
            self.database.save(states)
            self._stored = set(self._kept)
