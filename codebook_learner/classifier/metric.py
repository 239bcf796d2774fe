"""What counts as alike, learned from the taught views."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from scipy.linalg import cholesky, solve_triangular

from codebook_learner.features.cues import ASPECT_WEIGHTS

PRIOR_VIEWS = 3
"""Repeat views that count as much as the first weights."""
SHRINKAGE = 0.5
"""Variance added in every direction, as a share of that seen within categories."""
PRIOR_SCATTER = 0.3
"""Squared differences assumed within categories before any is seen; about those of two repeat views."""
PRIOR_CATEGORIES = 8
"""Imagined at the origin, so that the centre of a few categories is not taken for the centre of all."""


class Whitening(NamedTuple):
    """Maps one aspect so that views of a category vary alike in all directions.

    Attributes:
        centre: (D,).
        matrix: (D, D), applied from the right.
        weight: How much the aspect counts.
    """

    centre: np.ndarray
    matrix: np.ndarray
    weight: float


def fit_whitening(aspect: str, encodings: np.ndarray, categories: np.ndarray) -> Whitening:
    """Learn from one aspect's (N, D) encodings, sorted by their (N,) categories. Rows of NaN are left out."""
    present = ~np.isnan(encodings[:, 0])
    encodings, length = encodings[present], encodings.shape[1]
    if not len(encodings):
        return Whitening(
            np.zeros(length, np.float32), np.eye(length, dtype=np.float32), ASPECT_WEIGHTS[aspect][0]
        )
    _, starts, counts = np.unique(categories[present], return_index=True, return_counts=True)
    means = np.add.reduceat(encodings, starts) / counts[:, None].astype(np.float32)
    residuals = encodings - means.repeat(counts, axis=0)
    scatter = residuals.T @ residuals
    variances = scatter.diagonal().copy()
    scatter[np.diag_indices(length)] += (
        SHRINKAGE * (variances + variances.mean()) / 2 + PRIOR_SCATTER / length
    )
    inverse_root = solve_triangular(cholesky(scatter), np.eye(length, dtype=np.float32))
    centre = means.sum(axis=0) / (len(means) + PRIOR_CATEGORIES)
    return Whitening(centre, inverse_root, _weight(aspect, encodings, variances.sum(), len(means)))


def _weight(aspect: str, encodings: np.ndarray, within: float, categories: int) -> float:
    """Goes with the share of the aspect's variance that lies between categories, as far as that is known."""
    repeats = len(encodings) - categories
    evidence = min(repeats, PRIOR_VIEWS * (categories - 1))
    first, full = ASPECT_WEIGHTS[aspect]
    if not evidence:
        return first
    total = ((encodings - encodings.mean(axis=0)) ** 2).sum() / (len(encodings) - 1)
    share = max(1 - within / repeats / (total + 1e-9), 0)
    return float(np.average([first, share * full], weights=[PRIOR_VIEWS, evidence]))


class Metric:
    """Whitens each aspect and scales it to unit length.

    Attributes:
        names: Of the A aspects.
        parts: The columns of each.
        weights: (A,).
    """

    def __init__(self, aspects: Mapping[str, slice], whitenings: Sequence[Whitening]) -> None:
        self.names, self.parts = list(aspects), list(aspects.values())
        self.weights = np.array([whitening.weight for whitening in whitenings], np.float32)
        self._whitenings = whitenings

    def project(self, encodings: np.ndarray) -> np.ndarray:
        """Map (N, L) encodings to (N, L) vectors. A missing aspect stays NaN."""
        vectors = np.empty_like(encodings)
        for part, (centre, matrix, _) in zip(self.parts, self._whitenings, strict=True):
            whitened = (encodings[:, part] - centre) @ matrix
            vectors[:, part] = whitened / np.sqrt(np.einsum("nd,nd->n", whitened, whitened))[:, None]
        return vectors
