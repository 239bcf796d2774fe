"""A view as one vector, under one codebook."""

from __future__ import annotations

import hashlib

import numpy as np

from codebook_learner.codebook.codebook import Codebook
from codebook_learner.codebook.fisher import FisherEncoding
from codebook_learner.features.cues import CUES, VERSION, describe, sample, tidied
from codebook_learner.features.dinov2 import load_network
from codebook_learner.features.shape import SIZE_LENGTH, size_code
from codebook_learner.settings import ObjectSettings
from object_views import View


class Encoder:
    """Encodes views. Only encodings of one `id` can be compared.

    Attributes:
        length: Of an encoding.
        aspects: The part of an encoding that describes each aspect. It is NaN for a view that lacks it.
    """

    def __init__(self, codebook: Codebook, settings: ObjectSettings) -> None:
        check_cues(codebook, settings.method)
        self.codebook = codebook
        self._method = settings.method
        self._network = load_network(settings.deep_model) if settings.deep_model else None
        self._cues = []
        self.aspects: dict[str, slice] = {}
        self.length = 0
        for name, cue in CUES[settings.method].items():
            if (mixture := codebook.mixtures.get(name)) is None:
                continue
            if settings.method == "paper":
                self._cues.append((name, mixture.histogram, self._reserve(cue.aspect, len(mixture))))
            else:
                fisher = FisherEncoding(mixture)
                self._cues.append((name, fisher, self._reserve(cue.aspect, fisher.length)))
        self._size = self._reserve("shape", SIZE_LENGTH) if settings.method == "default" else None
        if self._network:
            self._reserve("deep", self._network.length)
        recipe = f"{codebook.id} {VERSION} {settings.method} {self._network.id if self._network else ''}"
        self.id = hashlib.blake2b(recipe.encode(), digest_size=8).hexdigest()

    def encode(self, view: View) -> np.ndarray:
        """Return the view's (length,) float32 encoding."""
        view = tidied(view)
        features = describe(view, self._method)
        encoding = np.full(self.length, np.nan, np.float32)
        for name, encode, part in self._cues:
            if name in features:
                encoding[part] = encode(features[name])
        if self._size and view.points is not None:
            encoding[self._size] = size_code(sample(view.points))
        if self._network:
            encoding[self.aspects["deep"]] = self._network.embed(view)
        return encoding

    def _reserve(self, aspect: str, length: int) -> slice:
        start, self.length = self.length, self.length + length
        self.aspects[aspect] = slice(
            self.aspects[aspect].start if aspect in self.aspects else start, self.length
        )
        return slice(start, self.length)


def check_cues(codebook: Codebook, method: str) -> None:
    """Raise ValueError unless the codebook's words are over the method's features."""
    for name, mixture in codebook.mixtures.items():
        if name not in CUES[method] or CUES[method][name].dimensions != mixture.means.shape[1]:
            raise ValueError(
                f"the codebook has words for {name!r} in {mixture.means.shape[1]} dimensions, which method "
                f"{method!r} does not use; learn words and categories with the same method"
            )
