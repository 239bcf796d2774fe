"""Open-ended categories, each the encodings of its taught views."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import compress, islice
from typing import NamedTuple

import numpy as np

from codebook_learner.classifier.decision import Evidence, probabilities
from codebook_learner.classifier.matching import Candidate, ViewTable, nearest_categories, nearest_histograms
from codebook_learner.classifier.metric import Metric, fit_whitening
from codebook_learner.codebook.encoder import Encoder
from codebook_learner.features.cues import PRETRAINED_ASPECTS
from codebook_learner.settings import ObjectSettings

ALWAYS_REFIT = 400
"""Up to this many views the metric is refitted after any change, so answers depend on the lessons alone."""
STALE_SHARE = 0.1
"""Beyond that, `add` and `match` work on a new metric once this share of the views has changed."""
MAX_FITTED = 2000
"""About how many views a metric is fitted to."""
FITTED_RUN = 5
"""They are picked in runs of this many, which mostly share a category and so show how one varies."""
SLICE = 400
"""Views projected in one step."""
SAME_SIGHT, NOISY_SIGHT = 0.03, 0.1
"""Squared distances in every aspect within which two encodings are surely, and maybe, one sight.

A sensor's noise reaches 0.08, but so do the differences between two tomatoes.
"""
TOLD_APART = 0.1
"""What may be one sight is two things if the learned metric puts one of them this much nearer to a view."""


class _Lesson(NamedTuple):
    view_id: int
    serial: int
    category: int
    encoding: np.ndarray
    corrected: bool


class Categories:
    """Matches encodings against the taught ones. Every call is short: long work is done in slices."""

    def __init__(self, encoder: Encoder, settings: ObjectSettings) -> None:
        self._aspects, self._length = encoder.aspects, encoder.length
        self._published = settings.method == "paper"
        self._threshold = 0.0 if self._published else settings.known_threshold
        self._lessons: dict[int, _Lesson] = {}
        self._newest = 0
        self._view_counts: Counter[int] = Counter()
        self._views_by_hash: dict[int, list[int]] = {}
        self._metric: Metric | None = None
        self._table = ViewTable(self._length)
        self._unlisted: dict[int, None] = {}
        self._changes = 0
        self._refit: Iterator[None] | None = None
        self._changed_in_refit: dict[int, None] = {}

    def __len__(self) -> int:
        return len(self._lessons)

    def add(
        self,
        view_id: int,
        category: int,
        encoding: np.ndarray,
        serial: int | None = None,
        corrected: bool = False,
    ) -> None:
        """Store a view's encoding, in place of any that it had. `serial` orders lessons; None is last.

        One that is `corrected` overrules the earlier lessons that look the same.
        """
        serial = self._newest + 1 if serial is None else serial
        self._newest = max(self._newest, serial)
        encoding = self._checked(encoding).copy()
        self.remove(view_id)
        self._lessons[view_id] = _Lesson(view_id, serial, category, encoding, corrected)
        self._views_by_hash.setdefault(hash(encoding.tobytes()), []).append(view_id)
        self._view_counts[category] += 1
        self._unlisted[view_id] = None
        self._note_change(view_id)
        if len(self._lessons) > ALWAYS_REFIT:
            self._keep_up()
            if len(self._unlisted) >= SLICE:
                self._list_new_views()

    def remove(self, view_id: int) -> None:
        """Drop a view, if it is stored."""
        if (lesson := self._lessons.pop(view_id, None)) is None:
            return
        key = hash(lesson.encoding.tobytes())
        self._views_by_hash[key].remove(view_id)
        if not self._views_by_hash[key]:
            del self._views_by_hash[key]
        self._view_counts[lesson.category] -= 1
        if not self._view_counts[lesson.category]:
            del self._view_counts[lesson.category]
        self._unlisted.pop(view_id, None)
        self._table.discard(view_id)
        self._note_change(view_id)

    def settle(self) -> bool:
        """Do one slice of fitting the metric to the latest lessons. True when nothing is left to do."""
        if self._refit is None and self._changes:
            self._refit = self._refit_in_slices()
        if self._refit is not None and next(self._refit, True):
            self._refit = None
        return self._refit is None and not self._changes

    def match(self, encoding: np.ndarray) -> Evidence:
        """Weigh up which category an encoding belongs to."""
        encoding = self._checked(encoding)
        if (lesson := self._stored(encoding)) is not None:
            return Evidence(
                {lesson.category: 1.0}, self._threshold, {lesson.category: (lesson.view_id,)}, exact=True
            )
        self._keep_up()
        self._list_new_views()
        return self._match_listed(encoding)

    def match_with_others(self, view_id: int) -> Evidence:
        """Weigh up a stored view against the other stored views. The metric is still fitted to all."""
        if (lesson := self._lessons.get(view_id)) is None:
            return Evidence({}, self._threshold)
        self._keep_up()
        self._list_new_views()
        self._table.discard(view_id)
        self._unlisted[view_id] = None
        return self._match_listed(lesson.encoding)

    def _match_listed(self, encoding: np.ndarray) -> Evidence:
        if self._metric is None:
            found = nearest_histograms(self._table, encoding)
            lessons = {category: (view_id,) for category, _, view_id in found}
            return Evidence({category: share for category, share, _ in found}, self._threshold, lessons)
        candidates = nearest_categories(self._table, self._metric, self._metric.project(encoding[None])[0])
        shares = probabilities(self._settled(candidates, TOLD_APART), len(self._view_counts))
        return Evidence(shares, self._threshold, {one.category: one.view_ids for one in candidates})

    def is_overruled(self, view_id: int, *, or_tied: bool = False) -> bool:
        """Tell whether a later correction gives the sight of a stored view another category.

        Args:
            or_tied: Or whether any lesson does that has not been overruled itself.
        """
        self._keep_up()
        self._list_new_views()
        if self._metric is None or (lesson := self._lessons.get(view_id)) is None:
            return False
        found = nearest_categories(self._table, self._metric, self._metric.project(lesson.encoding[None])[0])
        distances = {one.category: one.distance for one in self._settled(found)}
        if lesson.category not in distances:
            return any(one.category == lesson.category for one in found)
        return or_tied and [*distances.values()].count(distances[lesson.category]) > 1

    def _checked(self, encoding: np.ndarray) -> np.ndarray:
        encoding = np.asarray(encoding, np.float32)
        if encoding.shape != (self._length,):
            raise ValueError(
                f"an encoding must have shape ({self._length},), not {encoding.shape}; "
                "encode the view with the encoder of these categories"
            )
        return encoding

    def _stored(self, encoding: np.ndarray) -> _Lesson | None:
        """The newest lesson with this very encoding, unless that says nothing, or has two categories."""
        data = encoding.tobytes()
        lessons = (self._lessons[view_id] for view_id in self._views_by_hash.get(hash(data), ()))
        equal = [one for one in lessons if one.encoding.tobytes() == data and not np.isnan(encoding).all()]
        if len({one.category for one in equal}) > 1 and not self._published:
            return None
        return max(equal, key=lambda lesson: lesson.serial, default=None)

    def _settled(self, candidates: Sequence[Candidate], told_apart: float = np.inf) -> list[Candidate]:
        """Settle between categories whose nearest views are one sight, sensed twice.

        One that a later correction overrules is left out. Only noise tells the others apart, so they tie.
        """
        if len(candidates) < 2:
            return list(candidates)
        lessons = [self._lessons[candidate.view_ids[0]] for candidate in candidates]
        distances = np.array([candidate.distance for candidate in candidates])
        limits = np.where(abs(distances[:, None] - distances) < told_apart, NOISY_SIGHT, SAME_SIGHT)
        same = (self._gaps(lessons, lessons) < limits) | np.eye(len(lessons), dtype=bool)
        taught, corrected = np.full((2, len(lessons)), -1)
        for row in np.flatnonzero(same.sum(axis=1) > 1):  # Its category may have been given again since.
            own = [other for other in self._lessons.values() if other.category == lessons[row].category]
            again = [lessons[row], *compress(own, self._gaps([lessons[row]], own)[0] < NOISY_SIGHT)]
            taught[row] = max(other.serial for other in again)
            corrected[row] = max((other.serial for other in again if other.corrected), default=-1)
        kept = ~(same & (taught[:, None] < corrected)).any(axis=1)
        distances = np.where(same & kept, distances, np.inf).min(axis=1)
        tied = (one._replace(distance=distance) for one, distance in zip(candidates, distances, strict=True))
        return sorted(compress(tied, kept), key=lambda candidate: candidate.distance)

    def _gaps(self, rows: Sequence[_Lesson], columns: Sequence[_Lesson]) -> np.ndarray:
        """The greatest squared distance in any aspect. It is NaN where only one of two lessons has one."""
        ones, others = (np.array([lesson.encoding for lesson in lessons]) for lessons in (rows, columns))
        starts = [part.start for part in self._aspects.values()]
        gaps = np.add.reduceat((ones[:, None] - others) ** 2, starts, axis=2)
        missing = np.isnan(ones[:, None, starts]) & np.isnan(others[:, starts])
        pretrained = [name in PRETRAINED_ASPECTS for name in self._aspects]  # They may be yet to come.
        return np.asarray(np.where(missing | pretrained, 0, gaps).max(axis=2))

    def _note_change(self, view_id: int) -> None:
        if not self._published:
            self._changes += 1
        if self._refit is not None:
            self._changed_in_refit[view_id] = None

    def _keep_up(self) -> None:
        if len(self._lessons) <= ALWAYS_REFIT or self._metric is None:
            while not self.settle():
                pass
        elif self._refit is not None or self._changes > STALE_SHARE * len(self._lessons):
            self.settle()

    def _list_new_views(self) -> None:
        self._list(self._table, self._metric, list(self._unlisted))
        self._unlisted = {}

    def _list(self, table: ViewTable, metric: Metric | None, view_ids: Sequence[int]) -> None:
        if view_ids:
            lessons = [self._lessons[view_id] for view_id in view_ids]
            encodings = np.array([lesson.encoding for lesson in lessons])
            vectors = encodings if metric is None else metric.project(encodings)
            table.extend(view_ids, [lesson.category for lesson in lessons], vectors)

    def _refit_in_slices(self) -> Iterator[None]:
        """Fit a metric, list every view under it, and swap both in, with the changes made meanwhile."""
        self._changes, self._changed_in_refit = 0, {}
        waiting = iter(list(self._lessons))
        lessons = sorted(self._lessons.values(), key=lambda lesson: lesson.category)
        stride = len(lessons) // MAX_FITTED + 1
        lessons = [lesson for row, lesson in enumerate(lessons) if row // FITTED_RUN % stride == 0]
        encodings = np.array([lesson.encoding for lesson in lessons]).reshape(len(lessons), self._length)
        categories = np.array([lesson.category for lesson in lessons])
        whitenings = []
        for aspect, part in self._aspects.items():
            yield
            whitenings.append(fit_whitening(aspect, encodings[:, part], categories))
        metric = Metric(self._aspects, whitenings)
        table = ViewTable(self._length, 2 * len(self._lessons))
        while view_ids := list(islice(waiting, SLICE)):
            yield
            self._list(table, metric, [view_id for view_id in view_ids if view_id in self._lessons])
        for view_id in self._changed_in_refit:
            table.discard(view_id)
        self._metric, self._table = metric, table
        self._unlisted = {view_id: None for view_id in self._changed_in_refit if view_id in self._lessons}
