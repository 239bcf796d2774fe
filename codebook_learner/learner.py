"""The codebook and the categories, learned together."""

from __future__ import annotations

import hashlib
from collections.abc import Iterable
from itertools import count

import numpy as np

from codebook_learner.answer import Alternative, Answer
from codebook_learner.classifier.swapping import EncodedLesson, SwappingMatcher
from codebook_learner.codebook.encoder import Encoder
from codebook_learner.codebook.mixture import Codebook
from codebook_learner.codebook.online import CodebookLearner
from codebook_learner.settings import ObjectSettings
from object_views import View

VIEWS_PER_CALL = 5
"""Stored views that one lesson encodes under a new codebook, which keeps every call short."""


class ObjectLearner:
    """Learns object categories from labelled views, and its visual words from all views.

    The same calls in the same order, with the same seed, give the same answers. Asking changes no lesson.
    """

    def __init__(self, settings: ObjectSettings | None = None, seed: int = 0) -> None:
        self.settings = settings or ObjectSettings()
        self._words = CodebookLearner(self.settings, seed)
        self._lessons = InMemoryMatcher(Codebook({}), self.settings)

    @classmethod
    def paper(cls, seed: int = 0) -> ObjectLearner:
        """The features, codebook update and classifier of Oliveira et al., with two additions.

        A view that repeats a recent one is skipped, and an updated codebook is used only once it explains new
        views better. These hide that the printed update collapses to about 7 words. It also starts from the
        first view, not from an offline codebook. docs/methods.md lists every departure.
        """
        return cls(ObjectSettings(method="paper"), seed)

    def teach(self, label: str, view: View) -> None:
        """Store a view under a label. A view that is stored already takes the new label."""
        self._add(label, view, corrected=False)

    def correct(self, label: str, view: View) -> None:
        """Give the right label after a wrong answer. It overrules the earlier lessons that look the same."""
        self._add(label, view, corrected=True)

    def observe(self, view: View) -> None:
        """Learn words from an unlabelled view."""
        self._learn_words(_thinned(view), taught=False)

    def ask(self, view: View) -> Answer[str]:
        """Say what a view shows."""
        return self._lessons.ask(_thinned(view))

    def _add(self, label: str, view: View, corrected: bool) -> None:
        if not isinstance(label, str) or not label.strip():
            raise ValueError(f"a label must be text that is not blank, not {label!r}")
        view = _thinned(view)
        if self.settings.method == "paper" and view.colors is None:
            raise ValueError("the paper's method needs colours, and this view has none; use ObjectLearner()")
        self._learn_words(view, taught=True)
        self._lessons.add(label, view, corrected)

    def _learn_words(self, view: View, taught: bool) -> None:
        self._words.observe(view, taught)
        if self._words.codebook is not None:
            self._lessons.offer(self._words.codebook)
            self._lessons.step(VIEWS_PER_CALL)


def _thinned(view: View) -> View:
    if not isinstance(view, View):
        raise TypeError(f"expected a View, not {type(view).__name__}; use View(points=..., colors=...)")
    return view.thinned()


def warm_up() -> None:
    """Compile or load every kernel, so that no later call stalls."""
    ObjectLearner().teach("corner", View(np.eye(3), np.eye(3, dtype=np.uint8)))


class InMemoryMatcher(SwappingMatcher):
    """Answers from the taught views."""

    def __init__(self, codebook: Codebook, settings: ObjectSettings) -> None:
        self._labels: list[str] = []
        self._category_of_label: dict[str, int] = {}
        self._id_of_digest: dict[bytes, int] = {}
        self._views: list[View] = []
        self._lessons: dict[int, tuple[int, int, bool]] = {}  # As in `EncodedLesson`.
        self._positions = count()
        super().__init__(codebook, settings)

    def add(self, label: str, view: View, corrected: bool = False) -> None:
        """Store a thinned view, or correct the label of a stored one."""
        view_id = self._id_of_digest.setdefault(_digest(view), len(self._views))
        if view_id == len(self._views):
            points, colors, mask, up, white = (
                None if rows is None else rows.copy() for rows in _content(view)
            )
            self._views.append(View(points, colors, mask=mask, up=up, white=white))
        category = self._category_of_label.setdefault(label, len(self._labels))
        if category == len(self._labels):
            self._labels.append(label)
        self._lessons[view_id] = category, next(self._positions), corrected or view_id in self._lessons
        self.update([view_id])

    def ask(self, view: View) -> Answer[str]:
        """Say what a view shows."""
        answer = self._match(view, self._current.encoder.encode(view)).decide()
        guess = None if answer.best_guess is None else self._labels[answer.best_guess]
        others = tuple(Alternative(self._labels[category], share) for category, share in answer.alternatives)
        return Answer(guess, answer.known, answer.confidence, others)

    def _newest_views(self) -> Iterable[View]:
        return reversed(self._views)

    def _view_ids(self) -> list[int]:
        return list(self._lessons)

    def _encoded(self, view_id: int, encoder: Encoder) -> EncodedLesson:
        category, position, corrected = self._lessons[view_id]
        return EncodedLesson(category, encoder.encode(self._views[view_id]), position, corrected)


def _content(view: View) -> tuple[np.ndarray | None, ...]:
    return view.points, view.colors, view.mask, view.up, view.white


def _digest(view: View) -> bytes:
    digest = hashlib.sha256()
    for rows in _content(view):
        digest.update(b"none" if rows is None else str(rows.shape).encode() + rows.tobytes())
    return digest.digest()
