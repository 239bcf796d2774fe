"""The faults of real RGB-D cameras, drawn anew each time that a picture is used."""

from __future__ import annotations

from functools import cache

import cv2
import numpy as np

from object_views.grid.grid import RangeImage, splat
from training.draws import chance, generator, integer, log_uniform, normal, pick, uniform

FIELD = 512


def noise(shape: tuple[int, ...], grain: float) -> np.ndarray:
    """Blotches of about `grain` pixels, with a deviation near 1. They are cut out of fields that are kept."""
    field = _noise_field(round(3 * np.log2(grain)), shape[2:])
    return field[integer(0, FIELD - shape[0]) :, integer(0, FIELD - shape[1]) :][: shape[0], : shape[1]]


@cache
def _noise_field(thirds_of_an_octave: int, channels: tuple[int, ...]) -> np.ndarray:
    side = int(FIELD / 2 ** (thirds_of_an_octave / 3))
    coarse = np.random.default_rng(side).standard_normal((side, side, *channels), np.float32)
    return cv2.resize(coarse, (FIELD, FIELD), interpolation=cv2.INTER_CUBIC)


def sensed_depth(depth: np.ndarray, echo: np.ndarray, solids: np.ndarray, focal: float) -> np.ndarray:
    """Return what a stereo, structured-light or time-of-flight camera might measure, with 0 in holes.

    Args:
        depth: (h, w) true depth in metres.
        echo: (h, w) from 0 to 1.
        solids: (h, w) uint8 number of the solid in each pixel.
    """
    shape = depth.shape
    inverse: np.ndarray = 1 / np.where(depth > 0, depth, np.float32(10))
    if chance(0.05):  # A simulator's camera.
        return np.where(echo > 0, depth, np.float32(0))
    faults = pick(1, uniform(0.15, 1))  # A good camera has little of any.
    dull = np.where(uniform(0, 1, 256) < 0.05, uniform(0, 0.4, 256), 1).astype(np.float32)
    ragged = 1 + 0.35 * noise(shape, log_uniform(1, 6))
    holes = echo * dull[solids] < pick(log_uniform(0.03, 0.3), log_uniform(0.05, 0.6 * faults)) * ragged
    holes |= (depth == 0) | (depth > pick(7, uniform(1.2, 4)))
    for _ in range(pick(0, 1, 1, 1, 2)):
        holes |= _projector_shadow(inverse, focal * uniform(0.01, 0.075) * pick(-1, 1))
    if chance(0.4):
        jump = cv2.morphologyEx(inverse, cv2.MORPH_GRADIENT, np.ones((integer(2, 4),) * 2))
        holes |= jump > uniform(0.02, 0.1) * inverse * ragged
    if chance(0.4 * faults):
        speckle = noise(shape, log_uniform(1.2, 6)) + noise(shape, uniform(20, 90))
        holes |= speckle > uniform(1.3, 3.2)

    if chance(0.35 * faults):  # Block matching fattens what is near.
        inverse = cv2.dilate(inverse, np.ones((integer(2, 3),) * 2))
    smooth = cv2.GaussianBlur(inverse, (0, 0), log_uniform(0.4, 0.5 + 2 * faults))
    inverse = np.where(abs(smooth - inverse) < log_uniform(0.003, 0.08 * faults) * inverse, smooth, inverse)
    inverse += log_uniform(0.0002, 0.0022 * faults) * noise(shape, log_uniform(1, 3))
    inverse += log_uniform(0.0002, 0.003 * faults) * noise(shape, log_uniform(3, 14))
    if chance(0.3):
        step = uniform(0.001, 0.003)
        inverse = cv2.blur(np.rint(inverse / step) * step, (pick(1, 2),) * 2)
    sensed = np.where(holes, np.float32(0), 1 / inverse)
    if chance(0.15):  # The band that only one of two lenses sees.
        np.rot90(sensed, integer(0, 3))[: integer(3, 25)] = 0
    return _misaligned(sensed)


def sensed_colors(colors: np.ndarray) -> np.ndarray:
    """Return an RGB picture with another exposure, white balance, sharpness and noise."""
    mixing: np.ndarray = np.eye(3)[generator.permutation(3) if chance(0.25) else np.arange(3)]
    saturation = uniform(0.55, 1.3)
    mixing = (saturation * mixing + (1 - saturation) / 3) * np.exp(normal(0.07, (3, 1)) + normal(0.18))
    curve = 255 * np.linspace(uniform(-0.12, 0.1), 1, 256).clip(0) ** log_uniform(0.75, 1.6)
    image: np.ndarray = cv2.transform(cv2.LUT(colors, curve.astype(np.float32)), mixing)
    if chance(0.15):
        image = cv2.blur(image, pick((integer(2, 5), 1), (1, integer(2, 5))))
    softer = cv2.GaussianBlur(image, (0, 0), uniform(0.5, 1.2))
    image = cv2.addWeighted(image, (sharpness := uniform(0.2, 1.7)), softer, 1 - sharpness, 0)
    image += log_uniform(0.4, 6) * noise(image.shape, log_uniform(1.2, 3))
    return image.clip(0, 255).astype(np.uint8)


def thinned(cells: RangeImage) -> tuple[np.ndarray, np.ndarray]:
    """Return depth and colour as they are laid out again from a cloud that was thinned to voxels."""
    side, seen = uniform(0.003, 0.008), np.nonzero(cells.depth)
    points = cells.points(*seen)
    voxels = np.unique(np.floor(points / side) @ (1, 2**12, 2**24), return_inverse=True)[1]
    sums = [np.bincount(voxels, column) for column in (*points.T, *cells.colors[seen].T)]
    means = (np.column_stack(sums) / np.bincount(voxels)[:, None]).astype(np.float32)
    spacing = uniform(0.7, 0.85) * side
    return splat(means[:, :3].copy(), means[:, 3:].astype(np.uint8), cells.depth.shape, cells.rays, spacing)


def _projector_shadow(inverse: np.ndarray, disparity: float) -> np.ndarray:
    """Where a nearer surface hides a pixel from a projector beside the lens."""
    flip = np.s_[:, :: 1 if disparity > 0 else -1]
    columns = np.arange(inverse.shape[1], dtype=np.float32) + np.float32(abs(disparity)) * inverse[flip]
    return (columns < np.maximum.accumulate(columns, axis=1) - 0.5)[flip]


def _misaligned(depth: np.ndarray) -> np.ndarray:
    """Shift depth against colour, and fray its edges."""
    shift, fraying = normal(pick(0.4, 0.8, 1.6), 2), uniform(0, 0.8)
    rows, columns = (np.array(each) for each in np.indices(depth.shape, np.float32))
    for places, offset in ((rows, shift[0]), (columns, shift[1])):
        places += noise(depth.shape, uniform(1.5, 5)) * fraying + float(offset)
    return cv2.remap(depth, columns, rows, cv2.INTER_NEAREST, borderMode=cv2.BORDER_REPLICATE)
