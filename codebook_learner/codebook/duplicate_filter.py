"""Telling a new view from the same still object, sensed once more."""

from __future__ import annotations

from collections import deque
from collections.abc import Mapping

import numpy as np

MAX_REMEMBERED = 256
SENSOR_NOISE = 0.25
"""Root mean square difference of two views' feature means and deviations, below which they are one view."""


class DuplicateFilter:
    """Remembers the last views that it admitted."""

    def __init__(self) -> None:
        self._summaries: dict[tuple[str, ...], deque[np.ndarray]] = {}

    def admit(self, features: Mapping[str, np.ndarray]) -> bool:
        """Remember a view's features and return True, unless they repeat a remembered view's."""
        summary = _summarise(features)
        alike = self._summaries.setdefault(tuple(features), deque(maxlen=MAX_REMEMBERED))
        if alike and ((np.array(alike) - summary) ** 2).sum(axis=1).min() <= len(summary) * SENSOR_NOISE**2:
            return False
        alike.append(summary)
        return True


def _summarise(features: Mapping[str, np.ndarray]) -> np.ndarray:
    """The mean and deviation of every feature."""
    columns = [np.ascontiguousarray(values.T) for values in features.values()]
    return np.concatenate([[], *(moment(rows, axis=1) for rows in columns for moment in (np.mean, np.std))])
