"""A view as one vector, under one codebook."""

from __future__ import annotations

import hashlib

import numpy as np

from codebook_learner.codebook.mixture import Codebook, Mixture, monomials, posteriors
from codebook_learner.features.cues import ASPECT_WEIGHTS, CUES, VERSION, describe, sample, tidied
from codebook_learner.features.shape import SIZE_LENGTH, size_code
from codebook_learner.settings import ObjectSettings
from object_views import View

RARE_SHARE = 1e-3
"""A word with less of a view than this has too few features to say where they lie."""
MAX_DEVIATIONS = 6.0
"""Offsets saturate here, so that features which no word explains cannot drown the rest."""
OFFSET_WEIGHT = 0.5
"""Against the histogram. Offsets are the first to change with the light and the pose."""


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
        self._cues = []
        self.aspects: dict[str, slice] = {}
        self.length = 0
        order = list(ASPECT_WEIGHTS)
        for name, cue in sorted(CUES[settings.method].items(), key=lambda item: order.index(item[1].aspect)):
            if (mixture := codebook.mixtures.get(name)) is None:
                continue
            if settings.method == "paper":
                self._cues.append((name, mixture.histogram, self._reserve(cue.aspect, len(mixture))))
            else:
                fisher = FisherEncoding(mixture)
                self._cues.append((name, fisher, self._reserve(cue.aspect, fisher.length)))
        self._size = self._reserve("shape", SIZE_LENGTH) if settings.method == "default" else None
        recipe = f"{codebook.id} {VERSION} {settings.method}"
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


class FisherEncoding:
    """Encodes the features of one cue as `length` numbers.

    The first K are the square roots of the soft histogram (Eq. 4 of Oliveira et al.). Then come, for each
    word, the mean offset of its features in standard deviations, weighted by that square root.
    """

    def __init__(self, mixture: Mixture) -> None:
        self._coefficients = mixture.coefficients.astype(np.float32)
        self._means = mixture.means
        self._whiteners = np.linalg.inv(np.linalg.cholesky(mixture.covariances))
        self.length = len(mixture) + mixture.means.size

    def __call__(self, features: np.ndarray) -> np.ndarray:
        """Encode (N, D) features."""
        terms = monomials(features)
        sums = posteriors(self._coefficients, terms)[0] @ terms[: features.shape[1] + 1].T / len(features)
        shares = sums[:, :1]
        offsets = np.einsum("kij,kj->ki", self._whiteners, sums[:, 1:] - shares * self._means)
        offsets /= shares + RARE_SHARE
        offsets /= np.sqrt(1 + (offsets**2).sum(axis=1, keepdims=True) / MAX_DEVIATIONS**2)
        roots = np.sqrt(shares)
        return np.concatenate([roots.ravel(), (OFFSET_WEIGHT * roots * offsets).ravel()])
