"""The dark and shiny parts of things, which have a colour but no depth."""

from __future__ import annotations

import numpy as np

from object_views.kernel import kernel
from object_views.segmentation.step2_background.contrast import LOG_LEVELS, Contrast
from object_views.segmentation.step2_background.support_planes import HOLE, Background
from object_views.segmentation.step3_parts.contact import find_contact
from object_views.segmentation.step3_parts.foreground import Foreground
from object_views.segmentation.step3_parts.parts import HUES, Parts, join_parts
from object_views.segmentation.step3_parts.relief import LOW

BLACK, MOSTLY = LOG_LEVELS[20], 0.7
"""What is darker than the first may return no light. A part is black if the second share of it is."""
HIGHEST = 0.35
"""Round a part that begins higher above its surface, in metres, the holes are an unseen table."""
FRAGMENT = 0.5
"""A part that gains more than this share of its size is only a fragment of something."""
MAX_STEP = 0.1
"""Fragments of one thing lie within this many metres of each other in depth."""


def fill_holes(
    foreground: Foreground, parts: Parts, background: Background, contrast: Contrast
) -> tuple[Parts, np.ndarray]:
    """Let raised parts spread into holes, and join those that only a lack of depth kept apart.

    Returns:
        The joined parts, and (n,) the part of each cell, be it measured or a hole, or -1.
    """
    contact = find_contact(parts, background)
    over_a_surface, is_black = contact.bottom < HIGHEST, parts.palette[:, HUES] > MOSTLY
    rises = contact.middle > LOW
    spreads = rises & (over_a_surface | is_black), rises & is_black & contrast.colored_holes
    sources, filled = _spread(parts.border, parts.labels, *spreads, foreground.kinds == HOLE, contrast, BLACK)

    sizes = np.diff(parts.starts)
    totals = sizes + np.bincount(parts.labels[sources[filled]], minlength=len(sizes))
    borders = _borders(foreground, parts.labels, sources, filled, len(sizes)) * (totals >= totals[:, None])
    is_fragment = (totals > (1 + FRAGMENT) * sizes) & (borders.max(axis=1, initial=0) > np.sqrt(totals) / 2)
    parts = join_parts(
        parts, [(part, int(borders[part].argmax())) for part in np.flatnonzero(is_fragment).tolist()]
    )
    labels = parts.labels.copy()
    labels[filled] = labels[sources[filled]]
    return parts, labels


@kernel
def _spread(
    border: np.ndarray,
    labels: np.ndarray,
    into_any: np.ndarray,
    into_black: np.ndarray,
    holes: np.ndarray,
    contrast: Contrast,
    black: float,
) -> tuple[np.ndarray, np.ndarray]:
    """Search breadth first from the parts' `border`, into the holes that differ from the surface behind.

    Where no surface is behind a hole to compare it with, only black parts spread, and only into black.

    Returns:
        (n,) the cell of the border that reached each cell, or -1; and the holes reached.
    """
    difference, support = contrast.difference.ravel(), contrast.support.ravel()
    colors, width = contrast.colors.reshape(-1, 3), contrast.support.shape[1]
    sources, queue = np.full(len(holes), -1, np.int32), np.empty(len(holes), np.int32)
    for k, i in enumerate(border):
        sources[i], queue[k] = i, i
    visited, count = 0, len(border)
    while visited < count:
        i = queue[visited]
        visited += 1
        for j in (i - 1, i + 1, i - width, i + width):
            if not holes[j] or sources[j] >= 0:
                continue
            part = labels[sources[i]]
            if (into_any[part] and difference[j] > 1) or (
                into_black[part] and support[j] < 0 and colors[j, 0] < black
            ):
                sources[j], queue[count] = sources[i], j
                count += 1
    return sources, queue[len(border) : count]


@kernel
def _borders(
    foreground: Foreground, labels: np.ndarray, sources: np.ndarray, filled: np.ndarray, count: int
) -> np.ndarray:
    """Return (k, k) the length of the border that the `filled` holes give two parts."""
    points, width, borders = foreground.points, foreground.width, np.zeros((count, count), np.int32)
    for i in filled:
        for j in (i - 1, i + 1, i - width, i + width):
            a, b = sources[i], sources[j]
            if b >= 0 and labels[a] != labels[b] and abs(points[a, 2] - points[b, 2]) < MAX_STEP:
                borders[labels[a], labels[b]] += 1
                borders[labels[b], labels[a]] += b == j
    return borders
