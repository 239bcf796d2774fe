"""Labelled views kept in memory, and encoded again whenever the codebook changes."""

from __future__ import annotations

import hashlib
from dataclasses import dataclass

import numpy as np

from codebook_learner.answer import Alternative, Answer
from codebook_learner.categories import Categories
from codebook_learner.codebook import Codebook
from codebook_learner.encoder import Encoder
from codebook_learner.settings import ObjectSettings
from object_views import View


@dataclass
class _Edition:
    """The first `encoded` lessons under one codebook."""

    encoder: Encoder
    categories: Categories
    encoded: int = 0


class Lessons:
    """Answers from the taught views. Encodings of two codebooks never meet."""

    def __init__(self, codebook: Codebook, settings: ObjectSettings) -> None:
        self._settings = settings
        self._labels: list[str] = []
        self._category_of_label: dict[str, int] = {}
        self._id_of_digest: dict[bytes, int] = {}
        self._views: list[View] = []
        self._lessons: list[tuple[int, int]] = []  # View id and category, oldest first.
        self._current = self._new_edition(codebook)
        self._next: _Edition | None = None

    def add(self, label: str, view: View) -> None:
        """Store a thinned view, or give a stored one a new label."""
        view_id = self._id_of_digest.setdefault(_digest(view), len(self._views))
        if view_id == len(self._views):
            points, colors, mask = (None if rows is None else rows.copy() for rows in _content(view))
            self._views.append(View(points, colors, mask=mask))
        category = self._category_of_label.setdefault(label, len(self._labels))
        if category == len(self._labels):
            self._labels.append(label)
        self._lessons.append((view_id, category))
        self._encode(self._current, 1)

    def ask(self, view: View) -> Answer:
        """Say what a view shows."""
        verdict = self._current.categories.match(self._current.encoder.encode(view)).decide()
        guess = None if verdict.category is None else self._labels[verdict.category]
        others = tuple(Alternative(self._labels[category], share) for category, share in verdict.alternatives)
        return Answer(guess, verdict.known, verdict.confidence, others)

    def move_towards(self, codebook: Codebook, max_views: int | None = None) -> None:
        """Encode up to `max_views` views under a new codebook, and swap to it once all are done.

        A swap that is under way is finished first. A codebook that brings a new cue is swapped to at once,
        since the next lesson may have no other.
        """
        in_use = self._current.encoder.codebook
        if max_views is None or codebook.mixtures.keys() != in_use.mixtures.keys():
            self._next, max_views = None, len(self._lessons)
        if self._next is None:
            if codebook is in_use:
                return
            self._next = self._new_edition(codebook)
        self._encode(self._next, max_views)
        if self._next.encoded == len(self._lessons):
            self._current, self._next = self._next, None

    def _new_edition(self, codebook: Codebook) -> _Edition:
        encoder = Encoder(codebook, self._settings)
        return _Edition(encoder, Categories(encoder, self._settings))

    def _encode(self, edition: _Edition, max_views: int) -> None:
        for view_id, category in self._lessons[edition.encoded : edition.encoded + max_views]:
            edition.categories.add(view_id, category, edition.encoder.encode(self._views[view_id]))
            edition.encoded += 1


def _content(view: View) -> tuple[np.ndarray | None, ...]:
    return view.points, view.colors, view.mask


def _digest(view: View) -> bytes:
    digest = hashlib.sha256()
    for rows in _content(view):
        digest.update(b"none" if rows is None else str(rows.shape).encode() + rows.tobytes())
    return digest.digest()
