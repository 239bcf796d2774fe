"""Labelled views kept in memory, and encoded again whenever the codebook changes."""

from __future__ import annotations

import hashlib
from itertools import count

import numpy as np

from codebook_learner.answer import Alternative, Answer
from codebook_learner.classifier.swapping import EncodedLesson, SwappingMatcher
from codebook_learner.codebook import Codebook
from codebook_learner.codebook.encoder import Encoder
from codebook_learner.settings import ObjectSettings
from object_views import View


class InMemoryMatcher(SwappingMatcher):
    """Answers from the taught views."""

    def __init__(self, codebook: Codebook, settings: ObjectSettings) -> None:
        self._labels: list[str] = []
        self._category_of_label: dict[str, int] = {}
        self._id_of_digest: dict[bytes, int] = {}
        self._views: list[View] = []
        self._lessons: dict[int, tuple[int, int]] = {}  # The category and position of each view.
        self._positions = count()
        super().__init__(codebook, settings)

    def add(self, label: str, view: View) -> None:
        """Store a thinned view, or give a stored one a new label."""
        view_id = self._id_of_digest.setdefault(_digest(view), len(self._views))
        if view_id == len(self._views):
            points, colors, mask, up = (None if rows is None else rows.copy() for rows in _content(view))
            self._views.append(View(points, colors, mask=mask, up=up))
        category = self._category_of_label.setdefault(label, len(self._labels))
        if category == len(self._labels):
            self._labels.append(label)
        self._lessons[view_id] = category, next(self._positions)
        self.update([view_id])

    def ask(self, view: View) -> Answer:
        """Say what a view shows."""
        verdict = self._current.categories.match(self._current.encoder.encode(view)).decide()
        guess = None if verdict.category is None else self._labels[verdict.category]
        others = tuple(Alternative(self._labels[category], share) for category, share in verdict.alternatives)
        return Answer(guess, verdict.known, verdict.confidence, others)

    def _view_ids(self) -> list[int]:
        return list(self._lessons)

    def _encoded(self, view_id: int, encoder: Encoder) -> EncodedLesson:
        category, position = self._lessons[view_id]
        return EncodedLesson(category, encoder.encode(self._views[view_id]), position)


def _content(view: View) -> tuple[np.ndarray | None, ...]:
    return view.points, view.colors, view.mask, view.up


def _digest(view: View) -> bytes:
    digest = hashlib.sha256()
    for rows in _content(view):
        digest.update(b"none" if rows is None else str(rows.shape).encode() + rows.tobytes())
    return digest.digest()
