"""Objects that are unusual in a scene, and must not become usual just by being looked at."""

from __future__ import annotations

from collections.abc import Collection
from typing import NamedTuple

from context_learner.learner import ContextLearner

NEXT_DAY_S = 20 * 3600.0
"""A sighting this much later is on another day, also if the robot's round comes a little early."""

WAITING_DAYS = 3
"""An object is left out of what is learned on the first so many days on which it is out of place."""


class DaysSeen(NamedTuple):
    """On how many days an object was out of place in a context, and a stamp of the last of them."""

    days: int
    stamp: float


OutOfPlaceDays = dict[tuple[str, int], DaysSeen]
"""By label and context id."""


class UnusualObjects:
    """At most half of a scene can be unusual. Otherwise it is the place that is new.

    Args:
        days: Is kept up to date, so that its owner can store it.
    """

    def __init__(self, learner: ContextLearner, days: OutOfPlaceDays | None = None) -> None:
        self._learner = learner
        self._days = {} if days is None else days
        self._new: set[str] = set()

    def new_among(self, scene: Collection[str]) -> tuple[str, ...]:
        """Return the objects that no scene had held when they joined this one. Call it before learning."""
        self._new = self._new.intersection(scene) | set(scene).difference(self._learner.labels)
        return tuple(sorted(self._new)) if 2 * len(self._new) < len(scene) else ()

    def to_learn(self, scene: tuple[str, ...], stamp: float) -> tuple[str, ...]:
        """Return a scene without the objects that are out of place and have not been there for days."""
        inference = self._learner.infer(scene)
        odd = {label for label, _ in inference.out_of_place}
        if 2 * len(set(scene).intersection(self._learner.labels) - odd) < len(scene):
            return scene
        before = {
            label: self._days.pop((label, context))
            for label, context in list(self._days)
            if self._learner.resolve(context) == inference.id
        }
        for label, seen in before.items():
            if label in odd or abs(stamp - seen.stamp) < WAITING_DAYS * NEXT_DAY_S:  # Or it was put away.
                self._days[label, inference.id] = seen
        for label in odd:
            seen = before.get(label, DaysSeen(0, stamp))
            if not seen.days or abs(stamp - seen.stamp) >= NEXT_DAY_S:
                self._days[label, inference.id] = DaysSeen(seen.days + 1, stamp)
        waiting = {label for label in odd if self._days[label, inference.id].days <= WAITING_DAYS}
        return tuple(label for label in scene if label not in waiting)
