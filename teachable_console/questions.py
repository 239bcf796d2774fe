"""What the robot keeps seeing and does not know: kept, grouped, and ranked as questions for a person."""

from __future__ import annotations

import itertools
import math
import threading
import time
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.cluster.hierarchy import fcluster, linkage

from codebook_learner import Alternative
from codebook_learner.features.colour import opponent_colours, tints
from object_views import View
from teachable_core.results import NamedObject, Recognition

MAX_SIGHTINGS = 400
SURE = 0.9
"""From this confidence on, a sighting is not worth a question."""
LOOK_PERIOD = 0.9
"""Seconds between two looks at the objects in sight."""
_MAX_LOOKS = 9
ALIKE = 1.0
"""The greatest distance between two appearances in one group."""
_QUANTILES = (0.1, 0.3, 0.5, 0.7, 0.9)
_COLOR_STEP, _SIZE_STEP = 7.0, 0.5
_NOISE = 0.003  # Metres.
MAX_GROUP = 12
"""Sightings in one question: as many as a person checks at a glance."""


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
    guesses: tuple[Alternative, ...] = ()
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

    def _add(self, item: NamedObject, view: View) -> None:
        """If there is no room, the oldest of those that are worth least goes."""
        if len(self._kept) >= self._limit:
            in_sight = set(self._in_sight.values())
            del self._kept[min(self._kept.values(), key=lambda one: (one in in_sight, one.worth)).id]
        kept = DoubtfulView(next(self._ids), view.thinned(), item.confidence)
        self._kept[kept.id] = self._in_sight[item.id] = kept
        self.revision += 1


def appearance(view: View) -> np.ndarray:
    """Describe a view by the quantiles of its colours, and its extents. Turning it changes neither."""
    colors, extents = np.zeros(3 * len(_QUANTILES)), np.zeros(3)
    if view.colors is not None:
        colors = np.quantile(tints(opponent_colours(view.colors)), _QUANTILES, axis=0).ravel()
    if view.points is not None:
        spreads = np.linalg.svd(view.points - view.points.mean(axis=0), compute_uv=False) / len(view) ** 0.5
        extents[: len(spreads)] = np.log1p(spreads / _NOISE)
    return np.concatenate([colors / _COLOR_STEP, extents / _SIZE_STEP])


def alike_groups(appearances: Sequence[np.ndarray]) -> list[list[int]]:
    """Return positions in `appearances`, grouped by complete linkage."""
    if len(appearances) < 2:
        return [[0]] * len(appearances)
    numbers = fcluster(linkage(np.array(appearances), "complete"), ALIKE, "distance")
    return [np.flatnonzero(numbers == number).tolist() for number in np.unique(numbers)]


@dataclass(frozen=True)
class Question:
    sightings: list[DoubtfulView]

    @property
    def worth(self) -> float:
        return sum(one.worth for one in self.sightings)

    @property
    def guesses(self) -> list[Alternative]:
        """The sightings' own, averaged."""
        sums: Counter[str] = Counter()
        for one in self.sightings:
            sums.update(dict(one.guesses))
        return [Alternative(label, total / len(self.sightings)) for label, total in sums.most_common()]


def rank_questions(
    sightings: Collection[DoubtfulView], ask: Callable[[View], Recognition], lessons: int, budget: float = 0.0
) -> list[Question]:
    """Group the sightings, and order the groups by how much doubt an answer would remove.

    A lesson outdates every confidence, and to ask about all again would keep the person waiting. So it asks
    until the first question is up to date, and about the others for what is left of `budget` seconds.

    Args:
        lessons: The revision of the lessons, above 0.
    """
    deadline, listed = time.monotonic() + budget, list(sightings)
    groups = [[listed[i] for i in group] for group in alike_groups([one.appearance for one in listed])]

    def question(group: list[DoubtfulView]) -> Question:
        return Question(sorted((one for one in group if one.worth), key=lambda one: -one.worth)[:MAX_GROUP])

    def outdated(some: list[DoubtfulView]) -> list[DoubtfulView]:
        return [one for one in some if one.asked_at != lessons]

    while True:
        questions = sorted(map(question, groups), key=lambda each: -each.worth)
        due = outdated(questions[0].sightings) if questions else []
        if not due and time.monotonic() < deadline:
            due = sorted(outdated(listed), key=lambda one: -one.worth)[:2]
        if not due:
            return [each for each in questions if each.sightings]
        for one in due:
            answer = ask(one.view)
            one.confidence = 1.0 if answer.ignored else answer.confidence
            one.guesses, one.asked_at = answer.alternatives, lessons
