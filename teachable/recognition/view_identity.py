"""When two views count as one: but for sensor noise, or by a cheap fingerprint."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy.spatial import cKDTree

from object_views import View

_SAME_PLACE = 0.004  # Metres by which noise moves a typical point of a still object.
_SAME_COLOR = 16.0  # Mean difference that noise makes, in levels of 255.
_SAME_COUNT = 0.1  # Share of its points that a still object's outline gains or loses.
_SAMPLES = 200


def same_but_for_noise(one: View, other: View) -> bool:
    """Tell whether two views show the same surface, with the same colours, in the same place."""
    if one.points is None or other.points is None or (one.colors is None) != (other.colors is None):
        return False
    if abs(len(one) - len(other)) > _SAME_COUNT * len(one):
        return False
    sample = _sample(one)
    distances, nearest = cKDTree(other.points).query(one.points[sample])
    if np.quantile(distances, 0.75) > _SAME_PLACE:
        return False
    if one.colors is None or other.colors is None:
        return True
    differences = one.colors[sample].astype(int) - other.colors[nearest]
    return bool(np.abs(differences).mean(axis=0).max() < _SAME_COLOR)


@dataclass(frozen=True)
class ViewFingerprint:
    """A few numbers that tell cheaply whether a followed object looks different now."""

    center: np.ndarray
    spread: np.ndarray
    color: np.ndarray

    @classmethod
    def of(cls, view: View) -> ViewFingerprint:
        sample = _sample(view)
        points, colors = (np.zeros((1, 3)) if r is None else r[sample] for r in (view.points, view.colors))
        shares = np.full(len(points), 1 / len(points))  # Products are several times as fast as `mean`.
        center = shares @ points
        color = np.full(len(colors), 1 / len(colors)) @ colors
        return cls(center, np.sqrt(shares @ (points - center) ** 2), color)

    def differs_from(self, other: ViewFingerprint) -> bool:
        """Moved by 3 cm, changed its outline by a fifth, or changed its colour by more than noise."""
        return bool(
            np.abs(self.center - other.center).max() > 0.03
            or np.abs(self.spread - other.spread).max() > 0.2 * other.spread.max()
            or np.abs(self.color - other.color).max() > _SAME_COLOR
        )


def _sample(view: View) -> slice:
    return slice(None, None, max(1, len(view) // _SAMPLES))
