"""The light of a picture, by the white patch method: its brightest colours are taken for white."""

from __future__ import annotations

import cv2
import numpy as np

WHITE = 240.0
"""The level of white in a well exposed picture."""

_SAMPLES, _BRIGHTEST = 4000, 0.01
_DARKEST_WHITE, _STRONGEST_CAST = 96.0, 0.5
"""A picture may hold nothing white. So no channel of white is below the first, or that share of another."""


def white_of(colors: np.ndarray) -> np.ndarray:
    """Return the (3,) RGB that white has among a frame's (..., 3) colours."""
    sample = colors.reshape(-1, 3)
    sample = sample[:: len(sample) // _SAMPLES | 1].T
    rank = int((1 - _BRIGHTEST) * sample.shape[1])
    white = np.partition(sample, rank)[:, rank].astype(float)
    return np.asarray(white.clip(max(_DARKEST_WHITE, _STRONGEST_CAST * white.max())))


def in_white_light(colors: np.ndarray, white: np.ndarray | None) -> np.ndarray:
    """Return (..., 3) uint8 colours as they would be in a well exposed picture under white light."""
    if white is None:
        return colors
    gains = np.diag(WHITE / white.clip(_DARKEST_WHITE))
    return np.asarray(cv2.transform(colors.reshape(-1, 1, 3), gains)).reshape(colors.shape)
