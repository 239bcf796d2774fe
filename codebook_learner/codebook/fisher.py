"""Fisher vectors: not only how often each word occurs, but how its features differ from it."""

from __future__ import annotations

import numpy as np

from codebook_learner.codebook.mixture import Mixture, monomials, posteriors

RARE_SHARE = 1e-3
"""A word with less of a view than this has too few features to say where they lie."""
MAX_DEVIATIONS = 6.0
"""Offsets saturate here, so that features which no word explains cannot drown the rest."""
OFFSET_WEIGHT = 0.5
"""Against the histogram. Offsets are the first to change with the light and the pose."""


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
