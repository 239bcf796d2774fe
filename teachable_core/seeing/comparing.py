"""When two views are one but for noise, when a thing has changed, and when it shows another side."""

from __future__ import annotations

from dataclasses import dataclass

import cv2
import numpy as np
from scipy.spatial import cKDTree

from object_views import View

_SAME_PLACE = 0.004  # Metres by which noise moves a typical point of a still object.
_SAME_COLOR = 16.0  # Mean difference that noise makes, in levels of 255.
_SAME_COUNT = 0.1  # Share of its points that a still object's outline gains or loses.
_SAMPLES = 200
_SIDE = 12  # Of a thumbnail, in pixels. It reaches two standard radii from the view's centre.
_OTHER_OUTLINE = 0.2  # Share of their union in which two outlines differ.
_OTHER_COLORS = 16.0  # Root mean square difference, in levels of 255.
_REBLUR = 9  # Pixels.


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


@dataclass(frozen=True)
class Thumbnail:
    """A view as the camera sees it, whatever its distance and its place in the picture.

    Attributes:
        outline: (s, s) the share of each pixel that the view covers.
        colors: (s, s, 3) their mean colours; black without colour.
    """

    outline: np.ndarray
    colors: np.ndarray

    @classmethod
    def of(cls, view: View) -> Thumbnail:
        places = _picture_positions(view)
        places = places - places.mean(axis=0)
        places = places / (np.sqrt((places**2).sum(axis=1).mean()) + 1e-9)
        rows, columns = np.clip((places / 4 + 0.5) * _SIDE, 0, _SIDE - 1).astype(int).T
        colors = np.zeros((len(view), 3)) if view.colors is None else view.colors
        counts, *sums = (
            cv2.blur(np.bincount(rows * _SIDE + columns, weights, _SIDE**2).reshape(_SIDE, _SIDE), (2, 2))
            for weights in (np.ones(len(view)), *colors.T)
        )
        outline = np.minimum(counts / np.quantile(counts[counts > 0], 0.7), 1)
        return cls(outline, np.dstack(sums) / np.maximum(counts, 1e-9)[..., None])

    def differs_from(self, other: Thumbnail) -> bool:
        common, union = np.minimum(self.outline, other.outline), np.maximum(self.outline, other.outline)
        squares = ((self.colors - other.colors) ** 2).mean(axis=2)
        return bool(
            common.sum() < (1 - _OTHER_OUTLINE) * union.sum()
            or (common * squares).sum() > _OTHER_COLORS**2 * common.sum()
        )


def blur_of(view: View) -> float:
    """Return how little more blurring changes a view's crop, from 0 to 1 (Crété et al.); 0 without a crop.

    Motion blurs along one direction, so the worse of the two counts.
    """
    if view.crop is None or view.crop.image is None:
        return 0.0
    grey = cv2.cvtColor(view.crop.image, cv2.COLOR_RGB2GRAY).astype(np.float32)
    near = cv2.dilate(view.crop.mask.view(np.uint8), np.ones((5, 5), np.uint8)) > 0
    blurs = []
    for along, window in (((1, 0), (_REBLUR, 1)), ((0, 1), (1, _REBLUR))):
        sharp, soft = (cv2.Sobel(image, -1, *along)[near] ** 2 for image in (grey, cv2.blur(grey, window)))
        blurs.append(np.minimum(sharp, soft).sum() / (sharp.sum() + 1e-9))
    return float(max(blurs))


def _picture_positions(view: View) -> np.ndarray:
    """Return (N, 2) where the points are in the picture, also without a pixel layout."""
    if view.mask is not None:
        return np.argwhere(view.mask)
    if view.points is None:
        return np.zeros((len(view), 2))
    ray = view.points.mean(axis=0) - (0 if view.viewpoint is None else view.viewpoint)
    across = np.cross(ray, (0, 1, 0) if view.up is None else view.up) + 1e-9
    axes = np.array([np.cross(ray, across) + 1e-9, across])
    return view.points @ (axes / np.linalg.norm(axes, axis=1, keepdims=True)).T
