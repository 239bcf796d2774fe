"""The dark and shiny parts of things, which have a colour but no depth."""

from __future__ import annotations

import numpy as np

from object_views.kernel import kernel
from object_views.segmentation.step2_background.contrast import LOG_LEVELS, Contrast
from object_views.segmentation.step2_background.support_planes import HOLE, Background
from object_views.segmentation.step3_parts.contact import find_contact
from object_views.segmentation.step3_parts.foreground import Foreground
from object_views.segmentation.step3_parts.parts import Parts, join_parts
from object_views.segmentation.step3_parts.relief import LOW

BLACK = LOG_LEVELS[20]
"""What is darker than this may well return no light to the sensor."""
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
    raised = find_contact(parts, background).middle > LOW
    black = (contrast.colors[..., 0] < BLACK) & (contrast.support < 0) & contrast.colored_holes
    # Where no surface is behind a hole to compare it with, only black spreads, and only into black.
    kinds = ((contrast.difference > 1) + 2 * black.view(np.uint8)).ravel() * (foreground.kinds == HOLE)
    seeds = parts.border[raised[parts.labels[parts.border]]]
    sources, filled = _spread(seeds, kinds, contrast.colors.reshape(-1, 3), BLACK, foreground.width)

    sizes = np.diff(parts.starts)
    totals = sizes + np.bincount(parts.labels[sources[filled]], minlength=len(sizes))
    borders = _borders(foreground, parts.labels, sources, filled, len(sizes)) * (totals >= totals[:, None])
    is_fragment = (totals > (1 + FRAGMENT) * sizes) & (borders.max(axis=1, initial=0) > np.sqrt(totals) / 2)
    parts = join_parts(parts, [(part, borders[part].argmax()) for part in np.flatnonzero(is_fragment)])
    labels = parts.labels.copy()
    labels[filled] = labels[sources[filled]]
    return parts, labels


@kernel
def _spread(
    seeds: np.ndarray, kinds: np.ndarray, colors: np.ndarray, black: float, width: int
) -> tuple[np.ndarray, np.ndarray]:
    """Search breadth first. Return (n,) the seed that reached each cell or -1, and the holes reached."""
    sources, queue = np.full(len(kinds), -1, np.int32), np.empty(len(kinds), np.int32)
    for k, i in enumerate(seeds):
        sources[i], queue[k] = i, i
    visited, count = 0, len(seeds)
    while visited < count:
        i = queue[visited]
        visited += 1
        for j in (i - 1, i + 1, i - width, i + width):
            if kinds[j] and sources[j] < 0 and (kinds[j] == 1 or colors[sources[i], 0] < black):
                sources[j], queue[count] = sources[i], j
                count += 1
    return sources, queue[len(seeds) : count]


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
