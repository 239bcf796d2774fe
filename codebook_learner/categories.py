"""Open-ended categories, each the encodings of its taught views."""

from __future__ import annotations

import numpy as np

from codebook_learner.encoder import Encoder
from codebook_learner.evidence import Evidence
from codebook_learner.settings import ObjectSettings


class Categories:
    """Matches encodings against the taught ones."""

    def __init__(self, encoder: Encoder, settings: ObjectSettings) -> None:
        self._settings = settings
        self._views: dict[int, tuple[int, np.ndarray]] = {}

    def add(self, view_id: int, category: int, encoding: np.ndarray) -> None:
        """Store a view."""
        self._views[view_id] = category, encoding

    def remove(self, view_id: int) -> None:
        """Drop a view."""
        del self._views[view_id]

    def settle(self) -> bool:
        """Do a slice of deferred work; True when none is left."""
        return True

    def match(self, encoding: np.ndarray) -> Evidence:
        """Compare an encoding with the stored ones."""
        threshold = self._settings.known_threshold
        distances: dict[int, float] = {}
        for category, stored in reversed(self._views.values()):
            if stored.tobytes() == encoding.tobytes():
                return Evidence({category: 1.0}, threshold, exact=True)
            distances[category] = min(distances.get(category, 9), float(np.nansum((stored - encoding) ** 2)))
        odds = {
            c: float(np.exp(12 * (0.6 - distances[c])))
            for c in sorted(distances, key=distances.__getitem__)[:8]
        }
        return Evidence({c: value / (1 + sum(odds.values())) for c, value in odds.items()}, threshold)
