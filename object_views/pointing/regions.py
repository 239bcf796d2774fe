"""The cells of a grid that show the thing at a spot or in a box."""

from __future__ import annotations

import cv2
import numpy as np

from object_views.grid.grid import Grid
from object_views.segmentation.finder import Segmentation

Window = tuple[slice, slice]

MIN_CELLS = 12
MARGIN = 8
"""The cells round a box, this many deep, show what the background is like."""
COLOR_STEP, DEPTH_STEP = 12, 0.015
"""A thing's surface changes by less from one cell to the next: in levels, and as a share of the depth."""
CLEAR_THING = 0.08
"""Holes are the thing if their share of a box is this much above their share with its margin."""
SAME_THING = 0.7
"""Two regions that overlap by this share of their union show one thing."""
FAINT = -2.5
"""Where a person points, a margin above this is a thing, though it would not be reported unasked."""
FILLED = 0.6
"""What stands out in a box is the whole thing if it spans this share of the box."""


def region_in_box(window: Window, found: Segmentation) -> np.ndarray:
    """Return (h, w) the cells of the thing that fills a `window`."""
    grid, (labels, margin) = found.grid, found.outlines
    inside = np.zeros(labels.shape, bool)
    inside[window] = True
    free = inside & ~_intruders(inside, labels)
    region = _solid(free & (margin > 0))
    if _span(region) < FILLED * inside.sum():
        region = _solid(free & (margin > FAINT))
    holes = _broad_holes(grid)
    if holes[window].mean() > holes[_around(window)].mean() + CLEAR_THING:
        region = _solid(region | (free & holes))
    if _span(region) < FILLED * inside.sum():
        region = _solid(region | (free & _grab_cut(window, inside, grid)))
    return region if region.sum() >= MIN_CELLS else inside


def region_at(cell: tuple[int, int], found: Segmentation, max_size: float) -> np.ndarray | None:
    """Return (h, w) the cells of the thing at a `cell`; None if nothing stands out there."""
    grid, (labels, margin) = found.grid, found.outlines
    if labels[cell]:
        return _solid(labels == labels[cell])
    faint = (labels == 0) & (margin > FAINT)
    for region in (
        _part_at(cell, faint),
        _part_at(cell, faint | _broad_holes(grid)),
        _smooth_part_at(cell, grid),
    ):
        if region.sum() >= MIN_CELLS and _length(region, grid) < max_size:  # A long one is a table or a wall.
            return _solid(region)
    return None


def thing_like(region: np.ndarray, labels: np.ndarray) -> np.ndarray | None:
    """Return the cells of the labelled thing that has about the outline of `region`, if any."""
    label = np.bincount(labels[region]).argmax()
    cells = labels == label
    return cells if label and (cells & region).sum() > SAME_THING * (cells | region).sum() else None


def is_background(region: np.ndarray, found: Segmentation, max_size: float) -> bool:
    """Tell whether a region is the table or the wall: long, and mostly not like a thing."""
    return bool(_length(region, found.grid) > max_size and np.median(found.outlines.margin[region]) < FAINT)


def _broad_holes(grid: Grid) -> np.ndarray:
    """Return where depth is missing, as on glass, but for the narrow bands beside outlines."""
    return cv2.morphologyEx((grid.cells.depth == 0).view(np.uint8), cv2.MORPH_OPEN, np.ones((5, 5))) > 0


def _intruders(inside: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """Return the things that lie mostly outside a box, unless the box is drawn on one of them."""
    within, whole = (
        np.bincount(part, minlength=labels.max() + 1) for part in (labels[inside], labels.ravel())
    )
    mostly_outside = (within < whole * 0.6) & (within < 0.35 * inside.sum())
    mostly_outside[0] = False
    return mostly_outside[labels]


def _grab_cut(window: Window, inside: np.ndarray, grid: Grid) -> np.ndarray:
    """GrabCut (Rother et al.) on the colours, or without those on the depth."""
    around = _around(window)
    kinds = np.where(inside[around], cv2.GC_PR_FGD, cv2.GC_BGD).astype(np.uint8)
    region = np.zeros_like(inside)
    if min(inside[around].sum(), (~inside[around]).sum()) >= MIN_CELLS:
        cv2.setRNGSeed(0)
        cv2.grabCut(
            grid.picture[around].copy(),
            kinds,
            (0, 0, 0, 0),
            np.zeros((1, 65)),
            np.zeros((1, 65)),
            3,
            cv2.GC_INIT_WITH_MASK,
        )
        region[around] = kinds == cv2.GC_PR_FGD
    return region


def _around(window: Window) -> tuple[slice, ...]:
    return tuple(slice(max(part.start - MARGIN, 0), part.stop + MARGIN) for part in window)


def _smooth_part_at(cell: tuple[int, int], grid: Grid) -> np.ndarray:
    """Return all that is reached from `cell` over no step in colour or depth."""
    features = np.dstack(
        [
            grid.cells.colors.mean(axis=2) / COLOR_STEP,
            np.ptp(grid.cells.colors, axis=2) / COLOR_STEP,
            np.log(grid.cells.depth + 1e-3) / DEPTH_STEP,
        ]
    )
    reached = np.zeros(np.add(grid.cells.depth.shape, 2), np.uint8)
    cv2.floodFill(
        features.astype(np.float32), reached, cell[::-1], 0, (1, 1, 1), (1, 1, 1), 4 | cv2.FLOODFILL_MASK_ONLY
    )
    return reached[1:-1, 1:-1] > 0


def _part_at(cell: tuple[int, int], mask: np.ndarray) -> np.ndarray:
    closed = cv2.morphologyEx(mask.view(np.uint8), cv2.MORPH_CLOSE, np.ones((3, 3), np.uint8))
    parts = cv2.connectedComponentsWithAlgorithm(closed, 8, cv2.CV_32S, cv2.CCL_WU)[1]
    return (parts == parts[cell]) & (parts > 0)


def _solid(mask: np.ndarray) -> np.ndarray:
    """Close the small gaps of a mask, fill its holes, and drop its specks."""
    closed = cv2.morphologyEx(mask.view(np.uint8), cv2.MORPH_CLOSE, np.ones((3, 3), np.uint8))
    outlines = cv2.findContours(closed, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)[0]
    longest = max(map(len, outlines), default=0)
    kept = [outline for outline in outlines if len(outline) > longest / 5]
    return cv2.drawContours(np.zeros_like(closed), kept, -1, (1,), cv2.FILLED) > 0


def _span(mask: np.ndarray) -> int:
    _, _, width, height = cv2.boundingRect(mask.view(np.uint8))
    return width * height


def _length(mask: np.ndarray, grid: Grid) -> float:
    """Return the longest side of the points in a mask and beside it."""
    points = grid.cells.points(
        *np.nonzero(cv2.dilate(mask.view(np.uint8), np.ones((3, 3))) * grid.cells.depth)
    )
    return float(np.diff(np.quantile(points, (0.05, 0.95), axis=0), axis=0).max()) if len(points) else 0.0
