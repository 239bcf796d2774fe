"""Objects that are unusual in a scene, and must not become usual just by being looked at."""

from __future__ import annotations

import math
from collections.abc import Collection

from context_learner.learner import ContextLearner

RELEARN_S = 6 * 3600.0
"""An object that is out of place is learned at most once in this time. So it takes days to become usual."""


class UnusualObjects:
    """Only a minority of a scene can be unusual. Otherwise it is the place that is new."""

    def __init__(self, learner: ContextLearner) -> None:
        self._learner = learner
        self._learned_at: dict[str, float] = {}
        self._new: set[str] = set()

    def new_among(self, scene: Collection[str]) -> tuple[str, ...]:
        """Return the objects that no scene had held when they joined this one. Call it before learning."""
        self._new = self._new.intersection(scene) | set(scene).difference(self._learner.labels)
        return tuple(sorted(self._new)) if 2 * len(self._new) < len(scene) else ()

    def to_learn(self, scene: tuple[str, ...], stamp: float) -> tuple[str, ...]:
        """Return what to learn of a scene, which is less if something was lately learned out of place."""
        odd = [label for label, _ in self._learner.infer(scene).out_of_place]
        if 2 * len(odd) >= len(scene):
            return scene
        lately = {label for label in odd if abs(stamp - self._learned_at.get(label, math.inf)) < RELEARN_S}
        if lately and set(scene) <= set(self._learner.labels):
            return ()  # Learning the rest would count as a visit on which it was not there.
        self._learned_at |= {label: stamp for label in odd if label not in lately}
        return tuple(label for label in scene if label not in lately)
