"""The answer for each object in sight, kept from frame to frame."""

from __future__ import annotations

import itertools
import math
import time
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass

from codebook_learner import Answer
from codebook_learner.classifier.decision import Evidence
from object_views import View
from teachable_core.memory.schema import IGNORED
from teachable_core.seeing.comparing import ViewFingerprint, same_but_for_noise
from teachable_core.seeing.sight import ObjectsInSight

Prior = Callable[[frozenset[int]], Mapping[int, float]]
"""From the categories of the other objects in sight to the probability of each category."""

_SECOND_LOOK = 0.018  # Seconds of unused budget that buy one more match of an unchanged object.
_LONGEST_GAP = 0.5  # Seconds. Between frames that are farther apart, a thing may be swapped unseen.
_STILL_LIKE = 0.2  # A person's word holds while appearance gives it this probability, as in a tie of four.
_NO_ANSWER = Answer[int](None, False, 0.0)


@dataclass
class _Followed:
    view: View
    fingerprint: ViewFingerprint | None = None  # As it looked when last matched.
    turn: int = 0  # When that was.
    evidence: Evidence | None = None
    outdated: bool = True  # The evidence is from before a lesson, or a gap.
    told: int | None = None  # The category that a person gave it, which holds until it looks different.
    lesson: tuple[int, View] | None = None  # The view of that lesson, with its id.
    appearance: Answer[int] = _NO_ANSWER
    in_context: tuple[frozenset[int], Answer[int]] | None = None

    def doubt(self) -> None:
        """Go by the present view alone, unless that is the very one that a person named."""
        self.outdated = True
        if self.told and self.lesson and not same_but_for_noise(self.view, self.lesson[1]):
            self.told = None


class FollowedObjects:
    """Pools the evidence on each object over frames, and spends a frame's time where it matters most."""

    def __init__(self, match: Callable[[int, View], Evidence]) -> None:
        self._match = match
        self._objects: dict[int, _Followed] = {}
        self._prior: Prior | None = None
        self._turns = itertools.count(1)
        self._spare, self._stamps = 0.0, dict[str, float]()

    def __contains__(self, key: int) -> bool:
        return key in self._objects

    def is_matched(self, key: int) -> bool:
        return self._objects[key].evidence is not None

    def see(self, sight: ObjectsInSight, in_sight: Collection[int], budget: float = math.inf) -> None:
        """Match a frame's new and changed objects for `budget` seconds. Time left over goes to second looks.

        Args:
            in_sight: The objects of all cameras.
        """
        deadline = time.monotonic() + budget
        self._objects = {key: followed for key, followed in self._objects.items() if key in in_sight}
        for key, view in sight.views.items():
            self._objects.setdefault(key, _Followed(view)).view = view
            if abs(sight.stamp - self._stamps.get(sight.camera, -math.inf)) > _LONGEST_GAP:
                self._objects[key].doubt()
        self._stamps[sight.camera] = sight.stamp
        waiting = sorted(sight.views, key=lambda key: self._objects[key].turn)
        self._spare += budget
        for key in waiting:
            if self._objects[key].outdated or self._has_changed(key):
                self.refresh(key)
                if time.monotonic() > deadline:
                    break
        if waiting and self._spare >= _SECOND_LOOK:
            self.refresh(waiting[0])

    def refresh(self, key: int) -> None:
        followed, self._spare = self._objects[key], 0.0
        evidence = self._match(key, followed.view)
        if followed.told and (  # Not a thing to ignore, as an arm keeps changing.
            self._has_changed(key) or evidence.probabilities.get(followed.told, 0) < _STILL_LIKE
        ):
            followed.told = None
        if followed.evidence and not followed.outdated:
            evidence = followed.evidence.pooled(evidence)
        if followed.told in (None, IGNORED):
            followed.fingerprint = ViewFingerprint.of(followed.view)
        followed.turn, followed.evidence, followed.outdated = next(self._turns), evidence, False
        followed.appearance, followed.in_context = evidence.decide(), None

    def refresh_outdated(self) -> None:
        for key, followed in self._objects.items():
            if followed.outdated:
                self.refresh(key)

    def note_change(self, view_ids: Collection[int]) -> None:
        """Distrust all pooled evidence, and what people said in the lessons that have changed."""
        for followed in self._objects.values():
            followed.outdated = True
            if followed.lesson and followed.lesson[0] in view_ids:
                followed.told = None

    def outdate(self, key: int) -> None:
        """Distrust the pooled evidence on one object, since more is known of it now."""
        if followed := self._objects.get(key):
            followed.outdated = True

    def tell(self, key: int, category: int, view: View, view_id: int) -> None:
        """Hold an object to the category that a person gave it in a lesson."""
        if followed := self._objects.get(key):
            followed.told, followed.lesson = category, (view_id, view)
            followed.fingerprint = ViewFingerprint.of(view)

    def use_prior(self, prior: Prior | None) -> None:
        self._prior = prior
        for followed in self._objects.values():
            followed.in_context = None

    def by_appearance(self, key: int) -> Answer[int]:
        followed = self._objects[key]
        return followed.appearance if followed.told is None else Answer(followed.told, True, 1.0)

    def lessons(self, key: int) -> Mapping[int, tuple[int, ...]]:
        """Return for each category the lessons that speak for it."""
        followed = self._objects[key]
        told = {followed.told: followed.lesson[:1]} if followed.told and followed.lesson else {}
        return {**told, **(followed.evidence.lessons if followed.evidence else {})}

    def ignored(self) -> set[int]:
        return {key for key in self._objects if self.by_appearance(key).label == IGNORED}

    def in_context(self, key: int) -> Answer[int]:
        """Decide with the prior that the other objects give, which are taken by appearance alone."""
        followed = self._objects[key]
        open_to_context = followed.told is None and (followed.appearance.known or followed.appearance.tied)
        if not (self._prior and followed.evidence and open_to_context):
            return self.by_appearance(key)
        standing = (self.by_appearance(k) for k, o in self._objects.items() if k != key and o.view.supported)
        others = frozenset(answer.label for answer in standing if answer.label)
        if followed.in_context is None or followed.in_context[0] != others:
            followed.in_context = others, followed.evidence.decide(self._prior(others) if others else None)
        return followed.in_context[1]

    def _has_changed(self, key: int) -> bool:
        followed = self._objects[key]
        return followed.fingerprint is None or ViewFingerprint.of(followed.view).differs_from(
            followed.fingerprint
        )
