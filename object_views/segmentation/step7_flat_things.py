"""Things that hardly rise from their surface, or have no depth at all, and so are found by colour."""

from __future__ import annotations

from typing import NamedTuple

import cv2
import numpy as np

from object_views.kernel import kernel
from object_views.segmentation.step1_grid.grid import Grid
from object_views.segmentation.step2_background.contrast import Contrast
from object_views.segmentation.step2_background.support_planes import Background
from object_views.segmentation.step6_selection.selection import Thing, Things

TOUCH = 0.03
"""What is seen next to a part touches it if it is less than this many metres behind."""
STRONG = 3.0
"""A line one cell wide counts only from this difference up, as a blade does and a seam does not."""
BROAD = 0.045
"""A piece this wide, in metres, is parted from the cables and pens that touch it."""
MIN_CELLS, MIN_WIDTH = 60, 3.0
"""Smaller and narrower pieces, in cells, are specks and cables."""
SHARP = 1.5
"""Across a thing's outline the difference in colour rises by this much. Glare and soft shadows fade out."""
MAX_SLENDERNESS = 25
"""What is more than this many times as long as wide is a cable or a seam."""
MAX_OPEN = 0.25
"""Along at most this share of its outline, a thing is at the end of the surface."""
APART, ATTACHED = 0.15, 0.4
"""A piece that touches others along more than the first share of its outline is mostly a reflection.

It is a thing only if it is broad and very sharp. One that touches a flat thing so, or a raised one along more
than the second share, belongs to that.
"""
_SQUARE = np.ones((2, 2), np.uint8)


class _Pieces(NamedTuple):
    """Measures of m connected pieces, in cells.

    Attributes:
        area: (m,).
        low: (m,) that part of it which depth alone shows to be a thing.
        outline: (m,) its length.
        contact: (m, k + b) that part of it which touches each label, and each broad piece.
        occluded: (m,) that which goes behind something.
        open: (m,) that along which the surface ends. The edge of the image counts half.
        step: (m,) mean rise of the difference in colour across the rest.
        support: (m,) the highest surface behind it.
    """

    area: np.ndarray
    low: np.ndarray
    outline: np.ndarray
    contact: np.ndarray
    occluded: np.ndarray
    open: np.ndarray
    step: np.ndarray
    support: np.ndarray


def add_flat_things(things: Things, grid: Grid, background: Background, contrast: Contrast) -> None:
    """Add the flat things to `things`, and give those that it has their flat pieces."""
    if not background.supports:
        return
    broad = int(BROAD / (grid.cell_angle * background.supports[0].depth)) // 2 * 2 + 1
    image, narrow, count = _find_pieces(
        _unexplained(things.labels, things.low, grid.points, contrast), contrast, broad
    )
    pieces = _measure(image, things.labels, things.low, grid, contrast, narrow, count, things.count)
    outline = np.maximum(pieces.outline, 1)
    width, contact = 2 * pieces.area / outline, pieces.contact.max(axis=1) / outline
    low, sharp = pieces.low > pieces.area / 3, pieces.step > SHARP
    attached = (contact > ATTACHED) & (sharp | low | (contact > 2 * ATTACHED))
    attached |= pieces.contact[:, things.count :].max(axis=1) > APART * outline
    distinct = sharp & (pieces.area > MIN_CELLS) & (width > MIN_WIDTH) & (pieces.open < MAX_OPEN * outline)
    distinct &= outline / 2 < MAX_SLENDERNESS * width
    apart = (pieces.contact.sum(axis=1) + pieces.occluded < APART * outline) | (
        (width > max(broad / 2, 2 * MIN_WIDTH)) & (pieces.step > 2 * SHARP)
    )
    new = ~attached & ((low & (pieces.area > MIN_CELLS / 2)) | (distinct & apart))

    owners = np.where(new, things.count + np.arange(count), -1)
    for kind in (slice(narrow, None), slice(narrow)):  # Broad ones first, as narrow ones may belong to them.
        hosts = np.r_[np.arange(things.count), owners[narrow:], -1]
        owners[kind] = np.where(attached, hosts[pieces.contact.argmax(axis=1)], owners)[kind]
    _relabel(things.labels, image, owners, pieces.support, contrast.support, grid.points)
    for piece in np.flatnonzero(new).tolist():
        things.chosen[things.count + piece] = Thing(
            lies_on=min(pieces.support[piece], len(background.supports) - 1)
        )
    things.count += count


def _find_pieces(differs: np.ndarray, contrast: Contrast, side: int) -> tuple[np.ndarray, int, int]:
    """Number from 1 the narrow pieces of a mask with their small loops, then the broad with all inside.

    Returns:
        An image of the numbers, the first number of a broad piece, and that after the last.
    """
    mask: np.ndarray = cv2.dilate(cv2.erode(differs, _SQUARE, anchor=(0, 0)), _SQUARE, anchor=(1, 1))
    mask |= differs & (contrast.difference > STRONG)
    cores: np.ndarray = cv2.erode(mask, np.ones((side, side), np.uint8))
    cores = cv2.dilate(
        cores, np.ones((side // 3 * 2 + side,) * 2, np.uint8)
    )  # With the corners of what lies askew.
    narrow = cv2.subtract(mask, cores)
    lines, nesting = cv2.findContours(narrow, cv2.RETR_CCOMP, cv2.CHAIN_APPROX_SIMPLE)
    loops = [
        line for k, line in enumerate(lines) if nesting[0, k, 3] >= 0 and cv2.contourArea(line) < side**2
    ]
    cv2.drawContours(narrow, loops, -1, (1,), cv2.FILLED)
    # The default algorithm of OpenCV 4.5.5 can crash the process.
    first_broad, image = cv2.connectedComponentsWithAlgorithm(narrow, 8, cv2.CV_32S, cv2.CCL_WU)
    broad = cv2.findContours(mask & cores, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]
    for number, outline in enumerate(broad, first_broad):
        cv2.drawContours(image, [outline], 0, (number,), cv2.FILLED)
    return image, first_broad, first_broad + len(broad)


@kernel
def _unexplained(labels: np.ndarray, low: np.ndarray, points: np.ndarray, contrast: Contrast) -> np.ndarray:
    """Return (h, w) uint8: the cells that differ from the surface, but for the rims and shadows of `labels`.

    Depth and colour never agree to the pixel, so the rims get the label that they touch.
    """
    width, label, is_low, point = labels.shape[1], labels.ravel(), low.ravel(), points.reshape(-1, 3)
    difference, shaded, differs = (
        contrast.difference.ravel(),
        contrast.shaded.ravel(),
        np.zeros(labels.size, np.uint8),
    )
    queue, owners, count = np.empty(labels.size, np.int32), np.empty(labels.size, np.int32), 0
    for i in range(width, labels.size - width):
        if (difference[i] > 1 or is_low[i]) and label[i] < 0:
            differs[i] = 1
            for j in (i - 1, i + 1, i - width, i + width):
                if label[j] >= 0 and not is_low[i]:
                    touches = point[i, 2] - point[j, 2] < TOUCH and not shaded[i]
                    differs[i], queue[count], owners[count], count = (
                        0,
                        i,
                        label[j] if touches else -1,
                        count + 1,
                    )
                    break
    for k in range(count):
        label[queue[k]] = owners[k]
    visited = 0
    while visited < count:
        i = queue[visited]
        visited += 1
        for j in (i - 1, i + 1, i - width, i + width):
            if differs[j] and shaded[j] and point[j, 2] > 0 and not is_low[j]:
                differs[j], queue[count], count = 0, j, count + 1
    return differs.reshape(labels.shape)


@kernel
def _measure(
    image: np.ndarray,
    labels: np.ndarray,
    low: np.ndarray,
    grid: Grid,
    contrast: Contrast,
    first_broad: int,
    count: int,
    label_count: int,
) -> _Pieces:
    width, piece_of, label, is_low = labels.shape[1], image.ravel(), labels.ravel(), low.ravel()
    support, difference = contrast.support.ravel(), contrast.difference.ravel()
    points, at_edge = grid.points.reshape(-1, 3), grid.at_edge.ravel()
    highest = np.full(count, 127, np.int8)
    area, lows, outline, occluded, ends, step, free = np.zeros((7, count))
    contact, length = (
        np.zeros((count, label_count + count - first_broad + 1), np.float32),
        np.pi / 4,
    )  # Of a step, on average.
    for i in range(3 * width, labels.size - 3 * width):
        piece = piece_of[i]
        if piece == 0 or label[i] >= 0:
            continue
        area[piece] += 1
        if support[i] >= 0:
            highest[piece] = min(highest[piece], support[i])
        lows[piece] += is_low[i]
        for stride in (-1, 1, -width, width):
            j = i + stride
            if piece_of[j] == piece and label[j] < 0:
                continue
            outline[piece] += length
            if piece_of[j] and label[j] < 0:
                if piece < first_broad <= piece_of[j]:
                    contact[piece, label_count + piece_of[j] - first_broad] += length
                continue
            j += stride * (label[j] < 0)
            if label[j] >= 0 and 0 < points[j, 2] < points[i, 2] - TOUCH:
                occluded[piece] += length
            elif label[j] >= 0:
                contact[piece, label[j]] += length
            elif at_edge[j] or support[j] < 0:
                ends[piece] += length / 2 if at_edge[j] else length
            else:
                inside = max(
                    difference[i],
                    difference[i - stride],
                    difference[i - 2 * stride],
                    difference[i - 3 * stride],
                )
                step[piece] += inside - difference[j]
                free[piece] += 1
    return _Pieces(area, lows, outline, contact, occluded, ends, step / np.maximum(free, 1), highest)


@kernel
def _relabel(
    labels: np.ndarray,
    pieces: np.ndarray,
    owners: np.ndarray,
    highest: np.ndarray,
    support: np.ndarray,
    points: np.ndarray,
) -> None:
    """Give the pieces to their `owners`, but for what is measured on a lower surface, beyond an edge."""
    for v in range(labels.shape[0]):
        for u in range(labels.shape[1]):
            piece = pieces[v, u]
            if piece and labels[v, u] < 0 and (support[v, u] <= highest[piece] or points[v, u, 2] == 0):
                labels[v, u] = owners[piece]
