"""The main thing in an ordinary photograph."""

from __future__ import annotations

from dataclasses import replace

import cv2
import numpy as np
from scipy.spatial import KDTree

from object_views.frame import as_colors
from object_views.kernel import kernel
from object_views.view import View

SIDE = 640
"""A larger photograph is scaled down to this many pixels, about those of a robot's camera."""

_WORKING_SIDE = 200
_SPREAD = 0.25
"""The deviation of the main thing's pixels from the middle, as a share of the picture's sides."""


def scaled_down(picture: np.ndarray, side: int = SIDE) -> np.ndarray:
    scale = min(side / max(picture.shape[:2]), 1)
    size = [max(round(length * scale), 1) for length in picture.shape[1::-1]]
    return cv2.resize(picture, size, interpolation=cv2.INTER_AREA)


def split_alpha(picture: np.ndarray) -> tuple[np.ndarray, np.ndarray | None]:
    """Return an RGB or RGBA picture at the working size, and the mask of its alpha channel if it has one."""
    picture = np.asarray(picture)
    if picture.ndim != 3 or picture.shape[2] not in (3, 4) or min(picture.shape[:2]) < 8:
        raise ValueError(
            f"a picture must be (H, W, 3) RGB or (H, W, 4) RGBA of 8 pixels or more, got {picture.shape}"
        )
    colors = scaled_down(as_colors(picture[..., :3]))
    mask = scaled_down(picture[..., 3].astype(np.uint8)) > 127 if picture.shape[2] == 4 else None
    return colors, None if mask is None or mask.all() else mask


def view_of(picture: np.ndarray, mask: np.ndarray | None, *, has_background: bool = True) -> View:
    """Return the view under a mask, or else of the main thing. Only a background shows the light."""
    mask = main_thing(picture) if mask is None else mask
    if not mask.any():
        raise ValueError(
            "nothing stands out in the picture; photograph the thing in the middle, with room round it"
        )
    view = View.from_mask(picture, mask)
    return view if has_background else replace(view, white=None)


def centrality(shape: tuple[int, ...]) -> np.ndarray:
    """Return an image that falls from 1 in the middle."""
    down, across = (np.exp(-0.5 * (np.linspace(-0.5, 0.5, side) / _SPREAD) ** 2) for side in shape[:2])
    return np.outer(down, across).astype(np.float32)


def main_thing(picture: np.ndarray) -> np.ndarray:
    """Return the mask of what stands out near the middle: by its minimum barrier distance, then GrabCut."""
    small = scaled_down(picture, _WORKING_SIDE)
    lab = cv2.cvtColor(cv2.medianBlur(small, 5), cv2.COLOR_RGB2Lab) * np.array([0.6, 1, 1], np.float32)
    barriers = np.sum([_barrier_distance(channel) for channel in cv2.split(lab)], axis=0)
    maps = [each / (each.max() + 1e-6) for each in (barriers, _unlike_the_border(lab))]
    saliency = (maps[0] + maps[1]) * centrality(small.shape)
    saliency = (255 * saliency / (saliency.max() + 1e-6)).astype(np.uint8)
    level = cv2.threshold(saliency, 0, 1, cv2.THRESH_OTSU)[0]
    marks = np.select(
        [saliency > level, saliency > level / 4], [cv2.GC_PR_FGD, cv2.GC_PR_BGD], cv2.GC_BGD
    ).astype(np.uint8)
    if 5 < np.count_nonzero(marks == cv2.GC_PR_FGD) < marks.size - 5:
        cv2.setRNGSeed(0)
        cv2.grabCut(
            small, marks, (0, 0, 0, 0), np.zeros((1, 65)), np.zeros((1, 65)), 3, cv2.GC_INIT_WITH_MASK
        )
    found = marks == cv2.GC_PR_FGD
    found = found if found.any() else saliency > level
    _, parts = cv2.connectedComponents(
        cv2.morphologyEx(found.view(np.uint8), cv2.MORPH_CLOSE, np.ones((5, 5), np.uint8))
    )
    worth = np.bincount(parts.ravel(), (saliency * found).ravel())
    outlines = cv2.findContours(
        (found.any() & (parts == worth.argmax())).view(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE
    )[0]
    filled = cv2.drawContours(np.zeros(small.shape[:2], np.uint8), outlines, -1, 255, cv2.FILLED)
    return cv2.resize(filled, picture.shape[1::-1]) > 127


def _unlike_the_border(lab: np.ndarray) -> np.ndarray:
    """Return each colour's distance from those along the picture's edge."""
    border = np.concatenate([lab[2], lab[-3], lab[:, 2], lab[:, -3]])[::3]
    distances = KDTree(border).query(lab.reshape(-1, 3), k=[min(8, len(border))])[0]
    return np.sqrt(distances).reshape(lab.shape[:2])


@kernel
def _barrier_distance(image: np.ndarray) -> np.ndarray:
    """Return for each pixel the least range of values along a path to the edge (Zhang et al., 2015)."""
    (height, width), high, low = image.shape, image.copy(), image.copy()
    distances = np.zeros((height, width), np.float32)
    distances[1:-1, 1:-1] = np.inf
    for step in (1, -1, 1):
        for v in np.arange(1, height - 1)[::step]:
            for u in np.arange(1, width - 1)[::step]:
                for row, column in ((v - step, u), (v, u - step)):
                    top, bottom = max(high[row, column], image[v, u]), min(low[row, column], image[v, u])
                    if top - bottom < distances[v, u]:
                        distances[v, u], high[v, u], low[v, u] = top - bottom, top, bottom
    return distances
