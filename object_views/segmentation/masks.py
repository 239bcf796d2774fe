"""What any segmenter gives, and outlines on the cells of a grid."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple, Protocol

import cv2
import numpy as np

from object_views.frame import Frame
from object_views.grid.grid import SAME_SURFACE, Grid, RangeImage
from object_views.kernel import kernel
from object_views.segmentation.fragments import find_fragments
from object_views.segmentation.grouping import label_things
from object_views.segmentation.network import Prediction

Masks = np.ndarray | Sequence[np.ndarray]
"""A label image, in which 0 is no thing, or a boolean image for each thing. In the frame's pixels."""
MAX_MASKS = 2000
BAND = 2
"""An outline moves by so many cells at most."""


class Segmenter(Protocol):
    def segment(self, frame: Frame) -> Masks:
        """Return where the things of a frame are."""


class Outlines(NamedTuple):
    """Things on the cells of a grid.

    Attributes:
        labels: (h, w) uint16, 0 for no thing.
        margin: (h, w) float32 like a logit: positive inside, and 0 at the very outline, between cells.
    """

    labels: np.ndarray
    margin: np.ndarray

    @classmethod
    def of(cls, prediction: Prediction, cells: RangeImage) -> Outlines:
        fragments, margin = find_fragments(prediction, cells.depth)
        return cls(label_things(fragments, prediction, cells), margin)

    @classmethod
    def from_pixels(cls, labels: np.ndarray, grid: Grid) -> Outlines:
        margin = 12 * (grid.to_cells((labels > 0).astype(np.float32)) - 0.5)
        nearest = grid.to_cells(labels, cv2.INTER_NEAREST)
        beside = grid.to_cells(cv2.dilate(labels, np.ones((3, 3))), cv2.INTER_NEAREST)
        return cls(np.where(nearest > 0, nearest, beside * (margin > 0)), margin)

    def in_pixels(self, grid: Grid) -> np.ndarray:
        """Return (H, W) uint16 labels."""
        if grid.step == 1:
            return refined(self.labels, grid)
        grown = np.where(self.labels > 0, self.labels, cv2.dilate(self.labels, np.ones((3, 3))))
        labels = grid.to_pixels(grown, cv2.INTER_NEAREST)
        return refined(cv2.copyTo(labels, (grid.to_pixels(self.margin) > 0).view(np.uint8)), grid)


def as_labels(masks: Masks, shape: tuple[int, ...]) -> np.ndarray:
    """Return `masks` as uint16 labels of `shape`. Where two overlap, the smaller one has the pixel."""
    array = np.asarray(masks) if not isinstance(masks, list | tuple) else None
    if array is not None and array.shape == shape:
        if array.dtype.kind not in "bui" or (array.dtype.kind == "i" and array.min(initial=0) < 0):
            raise ValueError(f"a label image has whole numbers, with 0 for no thing, got {_range_of(array)}")
        if array.max(initial=0) <= MAX_MASKS:
            return np.ascontiguousarray(array, np.uint16)
        numbers = np.union1d(array, np.zeros(1, array.dtype))
        _check_count(len(numbers) - 1)
        return np.searchsorted(numbers, array).astype(np.uint16)
    if array is not None and array.shape[1:] != shape and array.size:
        raise ValueError(f"masks must have the frame's shape, {shape}, got {array.shape}")
    _check_count(len(masks))
    labels = np.zeros(shape, np.uint16)
    largest_first = sorted((as_mask(mask, shape) for mask in masks), key=np.count_nonzero, reverse=True)
    for label, mask in enumerate(largest_first, 1):
        labels[mask] = label
    return labels


def as_mask(mask: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    """Return one thing's mask as booleans. It may come as 0 and 1, or 0 and 255."""
    mask = np.asarray(mask)
    if mask.shape != shape:
        raise ValueError(f"a mask must have the frame's shape, {shape}, got {mask.shape}")
    inside = mask.astype(bool)
    if mask.dtype != bool and (mask[inside] != max(mask.max(initial=0), 1)).any():
        raise ValueError(f"a mask has one value on its thing and 0 elsewhere, got {_range_of(mask)}")
    return inside


def _check_count(count: int) -> None:
    if count > MAX_MASKS:
        raise ValueError(f"a frame may have {MAX_MASKS} masks, got {count}")


def _range_of(array: np.ndarray) -> str:
    return f"{array.dtype} from {array.min()} to {array.max()}"


def refined(labels: np.ndarray, grid: Grid) -> np.ndarray:
    """Return (H, W) `labels` in which a pixel near an outline has joined the thing whose depth it has.

    None leaves for the background: where depth is slightly off, its colour would still be the thing's.
    """
    band = BAND * grid.step
    near_outline = cv2.morphologyEx(labels, cv2.MORPH_GRADIENT, np.ones((2 * band + 1,) * 2, np.uint8))
    return _by_depth(labels, near_outline, grid.pixels.depth, 2 * band, SAME_SURFACE)


@kernel
def _by_depth(
    labels: np.ndarray, unsure: np.ndarray, depth: np.ndarray, reach: int, jump: float
) -> np.ndarray:
    """Compare each `unsure` pixel with the sure ones that lie `reach` pixels from it."""
    (height, width), chosen = labels.shape, labels.copy()
    for v in range(height):
        for u in range(width):
            if not unsure[v, u] or depth[v, u] == 0:
                continue
            own, best, other = np.inf, np.inf, labels[v, u]
            for y in (v - reach, v, v + reach):
                for x in (u - reach, u, u + reach):
                    if 0 <= y < height and 0 <= x < width and not unsure[y, x] and depth[y, x] > 0:
                        gap = abs(depth[y, x] - depth[v, u])
                        if labels[y, x] == labels[v, u]:
                            own = min(own, gap)
                        elif labels[y, x] and gap < best:
                            best, other = gap, labels[y, x]
            if best + jump * depth[v, u] < own < np.inf:
                chosen[v, u] = other
    return chosen
