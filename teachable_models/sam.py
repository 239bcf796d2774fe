"""SAM 2.1 (Ravi et al.): the outlines of what is pointed at."""

from __future__ import annotations

import cv2
import numpy as np

from object_views import Crop
from object_views.photographs import centrality, main_thing
from teachable_models.pictures import IMAGENET, normalized, resized
from teachable_models.runtimes import Blueprint, Runtime
from teachable_models.weights import Weights

SIDE = 448
"""Of the input. It has a fifth of the pixels that SAM was trained on, and whole attention windows."""
CLICK_WINDOW = 0.44
"""SAM sees a square of this share of the picture's longer side, so small things keep their detail."""
BOX_WINDOW, LEAST_BOX_WINDOW = 1.6, 0.25
"""Round a box, it sees this many times the box's longer side, but at least that share of the picture's."""
STABLE = 0.6
_CLICK, _CORNERS, _NO_POINT = [1], [2, 3], -1  # SAM's kinds of points.


class Sam:
    def __init__(self, weights: Weights, runtime: Runtime) -> None:
        inputs = ((1, 3, SIDE, SIDE), "float32"), ((-3, -2, 2), "float32"), ((-3, -2), "int64")
        self._network = runtime(Blueprint("Sam", weights, inputs))

    def at_pixel(self, picture: np.ndarray, pixel: np.ndarray) -> list[Crop]:
        """Return the masks of what could be meant, such as a part and the whole; likeliest first.

        SAM's own score prefers a part, such as a can's logo, so the largest stable mask goes first.
        """
        window = _window(picture, pixel, CLICK_WINDOW * max(picture.shape))
        masks = self._masks(picture, window, pixel[None], _CLICK)
        whole = np.array([0, 0, *picture.shape[1::-1]])
        if masks and ((np.abs(masks[0].bounds - window) < 3) & (window != whole)).any():
            return self._masks(picture, whole, pixel[None], _CLICK)  # It reaches out of the window.
        return masks

    def in_box(self, picture: np.ndarray, box: np.ndarray) -> list[Crop]:
        corners = box.reshape(2, 2)
        side = max(BOX_WINDOW * np.ptp(corners, axis=0).max(), LEAST_BOX_WINDOW * max(picture.shape))
        return self._masks(picture, _window(picture, corners.mean(axis=0), side), corners, _CORNERS)

    def main_thing(self, picture: np.ndarray) -> list[Crop]:
        """Return the mask that is most stable, central, large and salient, and least cut by the edge."""
        guess = main_thing(picture)
        left, top, width, height = cv2.boundingRect(guess.view(np.uint8))
        clicks = (np.indices((4, 4)).reshape(2, -1).T * 0.12 + 0.32) * picture.shape[1::-1]
        logits, stability = self.at_prompts(
            picture, np.array([[left, top, left + width, top + height]]), clicks
        )
        masks, side = logits > 0, logits.shape[1]
        at_edge = np.concatenate([masks[:, (0, -1)], masks.swapaxes(1, 2)[:, (0, -1)]], axis=1).mean(
            axis=(1, 2)
        )
        flat = masks.reshape(len(masks), -1).astype(np.float32)
        areas, salient = flat.sum(axis=1) + 1, cv2.resize(guess.astype(np.float32), (side, side)).ravel()
        overlap = 2 * (flat @ salient) / (areas + salient.sum())
        central = flat @ centrality((side, side)).ravel() / areas
        worth = stability**2 * np.exp(-12 * at_edge) * central * areas**0.5 * (0.6 + overlap)
        mask = cv2.resize(logits[worth.argmax()], picture.shape[1::-1]) > 0
        return [Crop(0, 0, mask)] if mask.any() else []

    def at_prompts(
        self, picture: np.ndarray, boxes: np.ndarray, clicks: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """Return the square logits and the stability of three masks for each (4,) box and (2,) click."""
        points = np.concatenate([boxes.reshape(-1, 2, 2), clicks[:, None].repeat(2, axis=1)])
        logits, _ = self._network(
            normalized(resized(picture, SIDE), *IMAGENET),
            (points * SIDE / picture.shape[1::-1]).astype(np.float32),
            np.array([_CORNERS] * len(boxes) + [[*_CLICK, _NO_POINT]] * len(clicks), np.int64),
        )
        return logits, _stability(logits)

    def _masks(
        self, picture: np.ndarray, window: np.ndarray, points: np.ndarray, kinds: list[int]
    ) -> list[Crop]:
        left, top, right, bottom = window.tolist()
        size = right - left, bottom - top
        logits, scores = self._network(
            normalized(resized(picture[top:bottom, left:right], SIDE), *IMAGENET),
            ((points[None] - (left, top)) * SIDE / size).astype(np.float32),
            np.array([kinds], np.int64),
        )
        logits = np.array([cv2.resize(one, size) for one in logits])
        if kinds == _CLICK:
            scores = scores + np.count_nonzero(logits > 1, axis=(1, 2)) * (_stability(logits) > STABLE)
        return [Crop(left, top, mask) for mask in logits[np.argsort(-scores)] > 0 if mask.any()]


def _stability(logits: np.ndarray) -> np.ndarray:
    """The share of each mask that stays as the threshold on its logits goes from -1 to 1."""
    inner, outer = (np.count_nonzero(logits > level, axis=(1, 2)) for level in (1, -1))
    return inner / np.maximum(outer, 1)


def _window(picture: np.ndarray, center: np.ndarray, side: float) -> np.ndarray:
    """Return the left, top, right and bottom of a square round `center`, moved and cut to fit the picture."""
    whole = np.array(picture.shape[1::-1])
    size = np.minimum(max(round(side), 1), whole)
    corner = np.clip(center - size // 2, 0, whole - size).astype(int)
    return np.concatenate([corner, corner + size])
