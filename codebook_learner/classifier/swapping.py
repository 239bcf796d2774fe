"""Matching views against the lessons while the codebook changes."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Callable, Collection, Iterable
from functools import cached_property
from itertools import islice
from typing import NamedTuple

import numpy as np

from codebook_learner.classifier.categories import ALWAYS_REFIT, Categories
from codebook_learner.classifier.decision import SHAPE_ALONE_ODDS, Evidence
from codebook_learner.codebook.encoder import Encoder
from codebook_learner.codebook.mixture import Codebook
from codebook_learner.features.cues import COLOURED_ASPECTS, has_colour
from codebook_learner.settings import ObjectSettings
from object_views import View

_LOOKED_AT_FOR_COLOUR = 50


class EncodedLesson(NamedTuple):
    """One that is `corrected` overrules those of a lesser `position` that look the same."""

    category: int
    encoding: np.ndarray
    position: int
    corrected: bool


class EncodedLessons:
    """The lessons under one codebook. `waiting` lists the views that are new or have changed."""

    def __init__(self, encoder: Encoder, settings: ObjectSettings, view_ids: Iterable[int]) -> None:
        self.encoder = encoder
        self.categories = Categories(self.encoder, settings)
        self.waiting = deque(view_ids)

    def encode(self, source: Callable[[int, Encoder], EncodedLesson | None], max_views: int) -> None:
        """A view for which `source` raises stays in line."""
        for _ in range(min(max_views, len(self.waiting))):
            lesson, view_id = source(self.waiting[0], self.encoder), self.waiting.popleft()
            if lesson is None:
                self.categories.remove(view_id)
            else:
                self.categories.add(view_id, *lesson)


class SwappingMatcher(ABC):
    """Answers under one codebook while it encodes the lessons under the next, and then swaps at once.

    So encodings of two codebooks are never compared. A subclass says where the lessons are kept.
    """

    def __init__(self, codebook: Codebook, settings: ObjectSettings) -> None:
        self.settings = settings
        self._current = EncodedLessons(self._encoder(codebook), settings, self._view_ids())
        self._next: EncodedLessons | None = None
        self._offered = codebook

    @abstractmethod
    def _view_ids(self) -> Iterable[int]:
        """List the lessons, oldest first."""

    @abstractmethod
    def _encoded(self, view_id: int, encoder: Encoder) -> EncodedLesson | None:
        """Return a lesson as it is now, or None if it is gone."""

    @abstractmethod
    def _newest_views(self) -> Iterable[View]:
        """Yield the lessons' views, newest first."""

    @cached_property
    def taught_in_colour(self) -> bool:
        return any(map(has_colour, islice(self._newest_views(), _LOOKED_AT_FOR_COLOUR)))

    def _match(self, view: View, encoding: np.ndarray) -> Evidence:
        """A view without colour is matched on what it has in common with lessons in colour."""
        categories = self._current.categories
        if has_colour(view) or not self.taught_in_colour or self.settings.method == "paper":
            return categories.match(encoding)
        for aspect, part in self._current.encoder.aspects.items():
            if aspect in COLOURED_ASPECTS:
                encoding[part] = np.nan
        evidence = categories.match(encoding)
        return evidence.doubted(SHAPE_ALONE_ODDS) if view.colors is None else evidence

    def _encoder(self, codebook: Codebook) -> Encoder:
        return Encoder(codebook, self.settings)

    def _is_current(self) -> bool:
        """Tell whether a new `_encoder` would be the same as the one in use."""
        return self._offered.id == self.codebook.id

    @property
    def codebook(self) -> Codebook:
        return self._current.encoder.codebook

    @property
    def backlog(self) -> int:
        """How many views are still to be encoded under the next codebook."""
        return len(self._next.waiting) if self._next else 0

    def offer(self, codebook: Codebook) -> None:
        """Take `codebook` as the next. A swap under way ends first, so that offers cannot starve it."""
        self._offered = codebook

    def update(self, view_ids: Collection[int] = ()) -> None:
        """Take in a change to these lessons. One may have only a new cue, so a swap to that ends now."""
        if view_ids:
            vars(self).pop("taught_in_colour", None)
        for lessons in filter(None, (self._current, self._next)):
            lessons.waiting.extend(view_ids)
        while view_ids and self._offered.mixtures.keys() - self.codebook.mixtures.keys():
            self.step()
        self._current.encode(self._encoded, len(self._current.waiting))

    def step(self, max_views: int = 1) -> bool:
        """Encode some views under the next codebook, and swap once all are done. False if there is none."""
        if self._next is None and self._is_current():
            return False
        offered, lessons = self._offered, self._next
        self._offered, self._next = self.codebook, None  # If the step fails, the swap is given up.
        lessons = lessons or EncodedLessons(self._encoder(offered), self.settings, self._view_ids())
        lessons.encode(self._encoded, max_views)
        if not lessons.waiting and (len(lessons.categories) <= ALWAYS_REFIT or lessons.categories.settle()):
            self._current = lessons
        else:
            self._next = lessons
        self._offered = offered
        return True

    def finish(self) -> None:
        """Swap to the newest codebook now."""
        while self.step():
            pass
