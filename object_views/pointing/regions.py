"""The cells of a grid that show the thing at a spot or in a box."""

from __future__ import annotations

import cv2
import numpy as np

from object_views.segmentation.finder import Segmentation
from object_views.segmentation.step1_grid.grid import Grid
from object_views.segmentation.step2_background.support_planes import FOREGROUND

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
FILLED = 0.6
"""What stands out in a box is the whole thing if it spans this share of the box."""


def region_in_box(window: Window, grid: Grid, found: Segmentation) -> np.ndarray:
    """Return (h, w) the cells of the thing that fills a `window`."""
    inside = np.zeros(grid.at_edge.shape, bool)
    inside[window] = True
    free = inside & ~_intruders(inside, found.things.labels)
    region = _solid(free & _stands_out(found))
    holes = _broad_holes(grid)
    if holes[window].mean() > holes[_around(window)].mean() + CLEAR_THING:
        region = _solid(region | (free & holes))
    if _span(region) < FILLED * inside.sum():
        region = _solid(region | (free & _grab_cut(window, inside, grid)))
    return region if region.sum() >= MIN_CELLS else inside


def region_at(cell: tuple[int, int], grid: Grid, found: Segmentation, max_size: float) -> np.ndarray | None:
    """Return (h, w) the cells of the thing at a `cell`; None if nothing stands out there."""
    labels = found.things.labels
    if labels[cell] >= 0:
        candidates = [labels == labels[cell]]
    else:
        unusual = (labels < 0) & (_stands_out(found) | found.contrast.shaded)
        clear = _broad_holes(grid) & (found.contrast.support >= 0)
        candidates = [_part_at(cell, unusual), _part_at(cell, unusual | clear)]
    for region in candidates:
        if region.sum() >= MIN_CELLS:
            return _solid(region)
    region = _smooth_part_at(cell, grid)  # A long one is the table or the wall itself.
    return _solid(region) if region.sum() >= MIN_CELLS and _length(region, grid) < max_size else None


def raised_thing_like(region: np.ndarray, labels: np.ndarray) -> np.ndarray | None:
    """Return the cells of what rises from the background with about the outline of `region`, if any."""
    label = np.bincount(labels[region] + 1).argmax() - 1
    cells = labels == label
    return cells if label >= 0 and (cells & region).sum() > SAME_THING * (cells | region).sum() else None


def is_background(region: np.ndarray, grid: Grid, found: Segmentation, max_size: float) -> bool:
    """Tell whether a region is the table or the wall: long, and mostly not standing out."""
    return bool(_length(region, grid) > max_size and _stands_out(found)[region].mean() < 0.5)


def _stands_out(found: Segmentation) -> np.ndarray:
    """Return what rises from the background, or has another colour than the surface behind it."""
    background, contrast, things = found
    raised = (things.labels >= 0) | things.low | ((background.cells == FOREGROUND) & (contrast.support < 0))
    return raised | ((contrast.difference > 1) & ~contrast.shaded)


def _broad_holes(grid: Grid) -> np.ndarray:
    """Return where depth is missing, as on glass, but for the narrow bands beside outlines."""
    return cv2.morphologyEx((grid.points[..., 2] == 0).view(np.uint8), cv2.MORPH_OPEN, np.ones((5, 5))) > 0


def _intruders(inside: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """Return the things that lie mostly outside a box, unless the box is drawn on one of them."""
    within, whole = (
        np.bincount(part + 1, minlength=labels.max() + 2) for part in (labels[inside], labels.ravel())
    )
    mostly_outside = (within < whole * 0.6) & (within < 0.35 * inside.sum())
    mostly_outside[0] = False
    return mostly_outside[labels + 1]


def _grab_cut(window: Window, inside: np.ndarray, grid: Grid) -> np.ndarray:
    """GrabCut (Rother et al.) on the colours, or without those on the depth."""
    around = _around(window)
    kinds = np.where(inside[around], cv2.GC_PR_FGD, cv2.GC_BGD).astype(np.uint8)
    region = np.zeros_like(inside)
    if min(inside[around].sum(), (~inside[around]).sum()) >= MIN_CELLS:
        cv2.setRNGSeed(0)
        cv2.grabCut(
            picture(grid)[around].copy(),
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


def picture(grid: Grid) -> np.ndarray:
    """Return (h, w, 3) uint8: the colours, or without those the inverse depth in grey."""
    if grid.colored:
        return grid.colors
    return cv2.cvtColor(cv2.convertScaleAbs(cv2.divide(100.0, grid.points[..., 2] + 0.4)), cv2.COLOR_GRAY2RGB)


def _smooth_part_at(cell: tuple[int, int], grid: Grid) -> np.ndarray:
    """Return all that is reached from `cell` over no step in colour or depth."""
    features = np.dstack(
        [
            grid.colors.mean(axis=2) / COLOR_STEP,
            np.ptp(grid.colors, axis=2) / COLOR_STEP,
            np.log(grid.points[..., 2] + 1e-3) / DEPTH_STEP,
        ]
    )
    reached = np.zeros(np.add(grid.at_edge.shape, 2), np.uint8)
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
    points = grid.points[mask & (grid.points[..., 2] > 0)]
    return float(np.ptp(points, axis=0).max()) if len(points) else 0.0
