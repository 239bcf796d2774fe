"""The codebook and the categories, learned together."""

from __future__ import annotations

import numpy as np

from codebook_learner.answer import Alternative, Answer
from codebook_learner.categories import Categories
from codebook_learner.codebook import Codebook
from codebook_learner.encoder import Encoder
from codebook_learner.online_codebook import CodebookLearner
from codebook_learner.settings import ObjectSettings
from object_views import View


class ObjectLearner:
    """Learns object categories from labelled views."""

    def __init__(self, settings: ObjectSettings | None = None, seed: int = 0) -> None:
        self.settings = settings or ObjectSettings()
        self._words = CodebookLearner(self.settings, seed)
        self._labels: list[str] = []
        self._lessons: list[tuple[int, View]] = []
        self._encoder = Encoder(Codebook({}), self.settings)
        self._categories = Categories(self._encoder, self.settings)

    @classmethod
    def paper(cls, seed: int = 0) -> ObjectLearner:
        """The published method."""
        return cls(ObjectSettings(method="paper"), seed)

    def teach(self, label: str, view: View) -> None:
        """Store a view of a category."""
        self._learn(view, True)
        if label not in self._labels:
            self._labels.append(label)
        self._lessons.append((self._labels.index(label), view.thinned()))
        self._categories.add(len(self._lessons) - 1, self._labels.index(label), self._encoder.encode(view))

    correct = teach

    def observe(self, view: View) -> None:
        """Learn words from an unlabelled view."""
        self._learn(view, False)

    def ask(self, view: View) -> Answer:
        """Say what a view shows."""
        verdict = self._categories.match(self._encoder.encode(view)).decide()
        guess = None if verdict.category is None else self._labels[verdict.category]
        others = tuple(Alternative(self._labels[category], value) for category, value in verdict.alternatives)
        return Answer(guess, verdict.known, verdict.confidence, others)

    def _learn(self, view: View, taught: bool) -> None:
        if self._words.observe(view, taught) and self._words.codebook:
            self._encoder = Encoder(self._words.codebook, self.settings)
            self._categories = Categories(self._encoder, self.settings)
            for view_id, (category, lesson) in enumerate(self._lessons):
                self._categories.add(view_id, category, self._encoder.encode(lesson))


def warm_up() -> None:
    """Compile or load every kernel, so that no later call stalls."""
    random = np.random.default_rng(0)
    view = View(random.random((50, 3), np.float32), random.integers(256, size=(50, 3), dtype=np.uint8))
    ObjectLearner().teach("noise", view)
