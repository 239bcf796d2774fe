"""The foreground cut into small patches that cross no edge, and those joined into convex parts."""

from __future__ import annotations

import heapq

import numpy as np

from object_views.kernel import kernel
from object_views.segmentation.surface import Surface

PATCH_CELLS = 24
"""Patches grow until they have this many cells."""
SPECK_CELLS = 6
"""A smaller patch, cut off by jumps on all sides, is a sensor's artefact."""
CONVEX_WEIGHT = 0.4
"""How much a convex edge counts against a concave one, in placing the borders of patches."""
LEVELS_PER_RADIAN, LEVELS = 16, 64
FLAT, CREASE = 0.2, 0.6
"""A concave bend is no evidence of two objects up to the first, and full evidence from the second (35°)."""
COLOR_EDGE = 100.0
"""The sum of the differences in R, G and B that makes a clear edge in colour."""
COLOR_BEND = 0.3
"""The bend that a clear edge in colour is worth, over none."""
MAX_PARTS = 400


def find_convex_parts(surface: Surface, colored: bool) -> np.ndarray:
    """Return (n,) int32: the part of each cell, counted from 0, or -1."""
    patches, count = _watershed(surface)
    pairs, lengths, evidence = _borders(surface, patches, count, colored)
    return _number_parts(surface.foreground, patches, _agglomerate(pairs, lengths, evidence, count))


@kernel
def _root(parent: np.ndarray, node: int) -> int:
    while parent[node] != node:
        parent[node] = parent[parent[node]]
        node = parent[node]
    return node


@kernel
def _contrast(colors: np.ndarray, i: int, j: int) -> int:
    total = 0
    for channel in range(3):
        total += abs(np.int32(colors[i, channel]) - np.int32(colors[j, channel]))
    return total


@kernel
def _watershed(surface: Surface) -> tuple[np.ndarray, int]:
    """Join neighbours, the flattest first, unless both are in full-grown patches. Return labels and their count."""
    cells, bends, linked, colors, width = (
        surface.foreground,
        surface.bends,
        surface.linked,
        surface.colors,
        surface.width,
    )
    labels = np.full(len(colors), -1, np.int32)
    sharpness = np.empty(len(cells), np.float32)
    for k, i in enumerate(cells):
        labels[i] = k
        sharpness[k] = max(bends[0, i], bends[1, i], -CONVEX_WEIGHT * min(bends[0, i], bends[1, i]))
    last, previous = (
        np.full(LEVELS, -1, np.int32),
        np.empty(2 * len(cells), np.int32),
    )  # A list of edges per level.
    for k, i in enumerate(cells):
        for direction in range(2):
            j = i + (width if direction else 1)
            if linked[direction, i] and labels[j] >= 0:
                weight = (
                    sharpness[k] + sharpness[labels[j]] + abs(bends[direction, i] + bends[direction, j]) / 2
                )
                level = min(
                    int((weight + _contrast(colors, i, j) / COLOR_EDGE) * LEVELS_PER_RADIAN), LEVELS - 1
                )
                previous[2 * k + direction], last[level] = last[level], 2 * k + direction
    parent, size = np.arange(len(cells)).astype(np.int32), np.ones(len(cells), np.int32)
    for edge in last:
        while edge >= 0:
            a, b = (
                _root(parent, edge >> 1),
                _root(parent, labels[cells[edge >> 1] + (width if edge & 1 else 1)]),
            )
            if size[a] < size[b]:
                a, b = b, a
            if a != b and size[b] < PATCH_CELLS:
                parent[b] = a
                size[a] += size[b]
            edge = previous[edge]
    number, count = np.full(len(cells), -1, np.int32), 0
    for k, i in enumerate(cells):
        root = _root(parent, k)
        if number[root] < 0 and size[root] >= SPECK_CELLS:
            number[root], count = count, count + 1
        labels[i] = number[root]
    return labels, count


@kernel
def _borders(
    surface: Surface, patches: np.ndarray, count: int, colored: bool
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return the pairs of neighbouring patches, each border's length, and its summed evidence of two objects."""
    bends, wide_bends, linked, colors = surface.bends, surface.wide_bends, surface.linked, surface.colors
    most = 2 * len(surface.foreground)
    pairs, lengths, evidence = np.empty((most, 2), np.int32), np.empty(most), np.empty(most)
    last, previous, found = np.full(count, -1, np.int32), np.empty(most, np.int32), 0
    for i in surface.foreground:
        for direction in range(2):
            stride = surface.width if direction else 1
            j = i + stride
            a, b = min(patches[i], patches[j]), max(patches[i], patches[j])
            if a < 0 or a == b:
                continue
            border = last[a]
            while border >= 0 and pairs[border, 1] != b:
                border = previous[border]
            if border < 0:
                border, found = found, found + 1
                pairs[border, 0], pairs[border, 1], lengths[border], evidence[border] = a, b, 0, 0
                previous[border], last[a] = last[a], border
            bend = (
                max(
                    bends[direction, i] + wide_bends[direction, i],
                    bends[direction, j] + wide_bends[direction, j],
                )
                / 2
            )
            if colored:
                bend += COLOR_BEND * (min(_contrast(colors, i - stride, j + stride) / COLOR_EDGE, 1.0) - 0.5)
            lengths[border] += 1
            evidence[border] += (
                min(max((bend - FLAT) / (CREASE - FLAT), 0.0), 1.0) if linked[direction, i] else 1.0
            )
    return pairs[:found], lengths[:found], evidence[:found]


@kernel
def _agglomerate(pairs: np.ndarray, lengths: np.ndarray, evidence: np.ndarray, count: int) -> np.ndarray:
    """Join the two regions whose whole border shows the least evidence, while that is under a half.

    Averaging over the whole border is what keeps one gap in a crease from joining two objects.
    Return the region of each patch.
    """
    parent = np.arange(count).astype(np.int32)
    last, previous = (
        np.full(count, -1, np.int32),
        np.empty(2 * len(pairs), np.int32),
    )  # Each region's border ends.
    for end in range(2 * len(pairs)):
        region = pairs[end >> 1, end & 1]
        previous[end], last[region] = last[region], end
    queue = [(_doubt(evidence[border], lengths[border]), border) for border in range(len(pairs))]
    heapq.heapify(queue)
    border_with = np.full(count, -1, np.int64)
    while queue and queue[0][0] < 0.5:
        doubt, joined = heapq.heappop(queue)
        if lengths[joined] == 0 or doubt != _doubt(evidence[joined], lengths[joined]):
            continue
        a, b = _root(parent, pairs[joined, 0]), _root(parent, pairs[joined, 1])
        parent[b], lengths[joined], kept = a, 0, -1
        for end in (last[a], last[b]):
            while end >= 0:
                border, following = end >> 1, previous[end]
                if lengths[border] > 0:
                    neighbor = _root(parent, pairs[border, 1 - (end & 1)])
                    twin = border_with[neighbor]
                    if twin < 0:
                        border_with[neighbor], previous[end], kept = border, kept, end
                    else:
                        lengths[twin], evidence[twin] = (
                            lengths[twin] + lengths[border],
                            evidence[twin] + evidence[border],
                        )
                        lengths[border] = 0
                        heapq.heappush(queue, (_doubt(evidence[twin], lengths[twin]), twin))
                end = following
        last[a] = kept
        while kept >= 0:
            border_with[_root(parent, pairs[kept >> 1, 1 - (kept & 1)])] = -1
            kept = previous[kept]
    for patch in range(count):
        parent[patch] = _root(parent, patch)
    return parent


@kernel
def _doubt(evidence: float, length: float) -> float:
    """Return the mean evidence along a border, drawn towards "apart" so that two or three cells decide nothing."""
    return (evidence + 2) / (length + 3)


@kernel
def _number_parts(cells: np.ndarray, patches: np.ndarray, regions: np.ndarray) -> np.ndarray:
    """Label the cells with their regions, numbered from 0. Of more than `MAX_PARTS`, the smallest are dropped."""
    sizes = np.zeros(len(regions), np.int64)
    for i in cells:
        if patches[i] >= 0:
            sizes[regions[patches[i]]] += 1
    least = 1
    while np.count_nonzero(sizes >= least) > MAX_PARTS:
        least += 1 + least // 4
    number = np.cumsum(sizes >= least) - 1
    for i in cells:
        if patches[i] >= 0:
            region = regions[patches[i]]
            patches[i] = number[region] if sizes[region] >= least else -1
    return patches
