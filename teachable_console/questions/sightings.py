"""A bounded collection of the views that the robot was not sure of."""

from __future__ import annotations

import itertools
import math
import threading
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Protocol

import numpy as np

from object_views import View
from teachable.results import LabelProbability
from teachable_console.questions.grouping import appearance

MAX_SIGHTINGS = 400
SURE = 0.9
"""From this confidence on, a sighting is not worth a question."""
LOOK_PERIOD = 0.9
"""Seconds between two looks at the objects in sight."""

_MAX_LOOKS = 9


class Guessed(Protocol):
    """A `RecognizedObject`, or its message."""

    @property
    def id(self) -> int: ...
    @property
    def confidence(self) -> float: ...
    @property
    def truncated(self) -> bool: ...


@dataclass(eq=False)
class DoubtfulView:
    """One sighting, and what the robot last took it for.

    Attributes:
        looks: How many looks found its object in sight.
        asked_at: The revision of the lessons that `guesses` and `confidence` are from; 0 for none.
    """

    id: int
    view: View
    confidence: float
    looks: int = 1
    guesses: tuple[LabelProbability, ...] = ()
    asked_at: int = 0

    @property
    def worth(self) -> float:
        """What a lesson on it would gain. A thing that stays counts for more than a flicker."""
        return (1 - self.confidence) * math.sqrt(self.looks) if self.confidence < SURE else 0.0

    @cached_property
    def appearance(self) -> np.ndarray:
        return appearance(self.view)


class Sightings:
    """Keeps one view of each followed object that is in doubt. Any thread may call it.

    Attributes:
        revision: Grows whenever one is added or dropped.
    """

    def __init__(self, limit: int = MAX_SIGHTINGS) -> None:
        self.revision = 0
        self._limit = limit
        self._lock = threading.Lock()
        self._ids = itertools.count(1)
        self._kept: dict[int, DoubtfulView] = {}
        self._in_sight: dict[int, DoubtfulView] = {}
        self._looked_at = -math.inf

    def look(self, stamp: float, objects: Collection[Guessed], views: Mapping[int, View]) -> bool:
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
                for kept in self._in_sight.values():
                    kept.looks = min(kept.looks + 1, _MAX_LOOKS)
                for item in new:
                    if item.id in views:
                        self._add(item, views[item.id])
            return any(item.id not in self._in_sight for item in new)

    def drop(self, ids: Iterable[int]) -> None:
        with self._lock:
            for key in ids:
                self._kept.pop(key, None)
            self.revision += 1

    def by_id(self) -> dict[int, DoubtfulView]:
        with self._lock:
            return dict(self._kept)

    def _add(self, item: Guessed, view: View) -> None:
        """If there is no room, the oldest of those that are worth least goes."""
        if len(self._kept) >= self._limit:
            in_sight = set(self._in_sight.values())
            del self._kept[min(self._kept.values(), key=lambda one: (one in in_sight, one.worth)).id]
        kept = DoubtfulView(next(self._ids), view.thinned(), item.confidence)
        self._kept[kept.id] = self._in_sight[item.id] = kept
        self.revision += 1
