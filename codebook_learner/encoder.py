"""A view as one vector, under one codebook."""

from __future__ import annotations

import hashlib

import numpy as np

from codebook_learner.codebook import Codebook
from codebook_learner.features import DIMENSIONS, VERSION, describe
from codebook_learner.mixture import monomials, posteriors
from codebook_learner.settings import ObjectSettings
from object_views import View


class Encoder:
    """Encodes views. A cue that a view lacks is NaN in its encoding."""

    def __init__(self, codebook: Codebook, settings: ObjectSettings) -> None:
        for name, mixture in codebook.mixtures.items():
            if DIMENSIONS[settings.method].get(name) != mixture.means.shape[1]:
                raise ValueError(f"the codebook's cue {name!r} is not one of method {settings.method!r}")
        self.codebook = codebook
        self._method = settings.method
        self.id = hashlib.blake2b(f"{codebook.id} {VERSION}".encode(), digest_size=8).hexdigest()

    def encode(self, view: View) -> np.ndarray:
        """Return the view's float32 encoding."""
        features = describe(view, self._method)
        parts = [np.zeros(1)]
        for name, mixture in self.codebook.mixtures.items():
            if name not in features:
                parts.append(np.full(len(mixture) + 1, np.nan))
                continue
            background = np.eye(1, mixture.coefficients.shape[1]) * -16
            rows = np.vstack([mixture.coefficients, background])
            parts.append(np.sqrt(posteriors(rows, monomials(features[name]))[0].mean(axis=1)))
        return np.concatenate(parts).astype(np.float32)
