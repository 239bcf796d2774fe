"""Procedural textures: square uint8 RGB images that repeat in both directions."""

from __future__ import annotations

import cv2
import numpy as np

SIDE = 128

Color = tuple[int, int, int]

_DOWN, _ACROSS = np.mgrid[:SIDE, :SIDE] / SIDE


def plain(color: Color) -> np.ndarray:
    return np.full((SIDE, SIDE, 3), color, np.uint8)


def bands(color: Color, other: Color, count: int) -> np.ndarray:
    return _blend(color, other, _DOWN * count % 1 > 0.55)


def stripes(color: Color, other: Color, count: int) -> np.ndarray:
    return _blend(color, other, _ACROSS * count % 1 > 0.55)


def checks(color: Color, other: Color, count: int) -> np.ndarray:
    return _blend(color, other, (_DOWN * count % 1 > 0.5) ^ (_ACROSS * 2 * count % 1 > 0.5))


def dots(color: Color, other: Color, count: int) -> np.ndarray:
    return _blend(color, other, np.hypot(_DOWN * count % 1 - 0.5, _ACROSS * 2 * count % 1 - 0.5) < 0.3)


def tiles(color: Color, grout: Color, count: int) -> np.ndarray:
    return _blend(color, grout, np.minimum(_DOWN * count % 1, _ACROSS * count % 1) < 0.03 * count)


def mottled(color: Color, other: Color, count: int) -> np.ndarray:
    return _blend(color, other, _smooth_noise(count, count))


def wood(color: Color, grain: Color) -> np.ndarray:
    return _blend(color, grain, _smooth_noise(40, 3))


def label(color: Color, paper: Color, ink: Color, text: str, copies: int = 1) -> np.ndarray:
    """A band of paper with a word and small print on it, `copies` times side by side."""
    image = np.full((SIDE, SIDE * copies, 3), color, np.uint8)
    image[34:98] = paper
    scale = (SIDE - 28) / cv2.getTextSize(text, cv2.FONT_HERSHEY_SIMPLEX, 1, 3)[0][0]
    for left in range(14, SIDE * copies, SIDE):
        cv2.putText(image, text, (left, 70), cv2.FONT_HERSHEY_SIMPLEX, scale, ink, 3, cv2.LINE_AA)
        image[78:81, left : left + 96] = image[86:89, left : left + 64] = ink
    return cv2.resize(image, (SIDE, SIDE), interpolation=cv2.INTER_AREA)


def _smooth_noise(rows: int, columns: int) -> np.ndarray:
    cells = np.tile(np.random.default_rng(0).random((rows, columns)), (3, 3))
    large = cv2.resize(cells, (3 * SIDE, 3 * SIDE), interpolation=cv2.INTER_CUBIC)
    return large[SIDE:-SIDE, SIDE:-SIDE].clip(0, 1)


def _blend(color: Color, other: Color, share: np.ndarray) -> np.ndarray:
    return (np.array(color) + share[..., None] * np.subtract(other, color)).astype(np.uint8)
