"""The foreground cut into small patches that cross no edge, and those joined into convex parts."""

from __future__ import annotations

import heapq
from typing import Any, NamedTuple

import numpy as np

from object_views.kernel import kernel
from object_views.segmentation.step3_parts.foreground import Foreground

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
COLOR_EVIDENCE = 0.28
"""The evidence in a clear edge of colour. It fades out up to a bend of `CONVEX`, as between a box's faces."""
CONVEX = 0.3
NECK_EVIDENCE = 0.3
"""Evidence added to a border per cell of the smaller region's side, so that narrow contacts rarely join."""
MIN_CREASE = 0.24
"""Print is no border: with less evidence than this from shape, two regions join whatever their colours."""
STEEP_WEIGHT = 0.3
"""How much a jump counts that is one of a row, and so may be a face seen almost edge-on."""
TOUCH = 0.025
"""Neighbours touch if their depths are within this many metres."""
MAX_PARTS = 400


class Patches(NamedTuple):
    """The foreground in m patches.

    Attributes:
        labels: (n,) the patch of each cell, or -1.
        sizes: (m,) in cells.
        center: (m, 3) in optical axes.
        area: (m,) as the camera sees it, in square metres.
        color: (m, 3) mean, as in `Contrast.colors`.
        cut: (m,) whether a patch is at the edge of the image.
        convex: (m,) the same number for the patches of one convex part.
        cell: (m,) one of its cells.
        pairs: (b, 2) neighbouring patches.
        borders: (b, 4) sums over their border: its length, the evidence of two objects from shape, that from
            shape and colour, and the length along which they touch.
    """

    labels: np.ndarray
    sizes: np.ndarray
    center: np.ndarray
    area: np.ndarray
    color: np.ndarray
    cut: np.ndarray
    convex: np.ndarray
    cell: np.ndarray
    pairs: np.ndarray
    borders: np.ndarray


def find_patches(foreground: Foreground, colors: np.ndarray) -> Patches:
    """Return the patches of a foreground, whose cells have the (h, w, 3) `colors` of `Contrast`."""
    labels, sizes = _watershed(foreground)
    sums, cut, cell = _sum_up(foreground, labels, colors.reshape(-1, 3), len(sizes))
    center, color = np.hsplit(sums / sizes[:, None], 2)
    area = sizes * (center[:, 2] * foreground.cell_angle) ** 2
    pairs, borders = _borders(foreground, labels, len(sizes))
    convex = _agglomerate(pairs, borders.copy(), sizes.copy()).astype(np.intp)
    return Patches(labels, sizes, center, area, color, cut, convex, cell, pairs, borders)


def label_convex_parts(foreground: Foreground, patches: Patches) -> np.ndarray:
    """Return (n,) int32: the part of each cell, counted from 0, or -1."""
    return _number_parts(foreground.cells, patches.labels.copy(), patches.convex, patches.sizes)


@kernel
def _sum_up(
    foreground: Foreground, labels: np.ndarray, colors: np.ndarray, count: int
) -> tuple[np.ndarray, ...]:
    sums, cut, cell = np.zeros((count, 6)), np.zeros(count, np.bool_), np.zeros(count, np.int64)
    points, at_edge = foreground.points, foreground.at_edge
    for i in foreground.cells:
        if labels[i] >= 0:
            patch = np.uint32(labels[i])
            cut[patch] |= at_edge[i]
            cell[patch] = i
            for axis in range(3):
                sums[patch, axis] += points[i, axis]
                sums[patch, 3 + axis] += colors[i, axis]
    return sums, cut, cell


@kernel
def _root(parent: np.ndarray, node: Any) -> Any:
    node = np.uint32(node)
    while parent[node] != node:
        parent[node] = parent[parent[node]]
        node = parent[node]
    return node


@kernel
def _contrast(colors: np.ndarray, i: int, j: int) -> Any:
    total = np.int32(0)
    for channel in range(3):
        total += abs(np.int32(colors[i, channel]) - np.int32(colors[j, channel]))
    return total


@kernel
def _watershed(foreground: Foreground) -> tuple[np.ndarray, np.ndarray]:
    """Join neighbours, the flattest first, unless both are in full-grown patches. Return labels and sizes."""
    cells, bends, linked, colors, width = (
        foreground.cells,
        foreground.bends,
        foreground.linked,
        foreground.colors,
        foreground.width,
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
            j = np.uint32(i + (width if direction else 1))
            if linked[direction, i]:
                weight = (
                    sharpness[k] + sharpness[labels[j]] + abs(bends[direction, i] + bends[direction, j]) / 2
                )
                level = min(
                    int((weight + _contrast(colors, i, j) / COLOR_EDGE) * LEVELS_PER_RADIAN), LEVELS - 1
                )
                previous[2 * k + direction], last[level] = last[level], 2 * k + direction
    parent, size = np.arange(len(cells)).astype(np.uint32), np.ones(len(cells), np.int32)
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
    number, sizes, count = np.full(len(cells), -1, np.int32), np.empty(len(cells), np.int64), 0
    for k, i in enumerate(cells):
        root = _root(parent, k)
        if number[root] < 0 and size[root] >= SPECK_CELLS:
            number[root], sizes[count], count = count, size[root], count + 1
        labels[i] = number[root]
    return labels, sizes[:count]


@kernel
def _borders(foreground: Foreground, patches: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """Return `Patches.pairs` and `Patches.borders`."""
    bends, wide_bends, linked, colors = (
        foreground.bends,
        foreground.wide_bends,
        foreground.linked,
        foreground.colors,
    )
    points, most = foreground.points, 2 * len(foreground.cells)
    pairs, borders = np.empty((most, 2), np.int32), np.empty((most, 4))
    last, previous, found = np.full(count, -1, np.int32), np.empty(most, np.int32), 0
    for i in foreground.cells:
        for direction in range(2):
            stride = foreground.width if direction else 1
            j = np.uint32(i + stride)
            a, b = min(patches[i], patches[j]), max(patches[i], patches[j])
            if a < 0 or a == b:
                continue
            border = last[a]
            while border >= 0 and pairs[border, 1] != b:
                border = previous[border]
            if border < 0:
                border, found = found, found + 1
                pairs[border, 0], pairs[border, 1] = a, b
                borders[border, 0] = borders[border, 1] = borders[border, 2] = borders[border, 3] = 0
                previous[border], last[a] = last[a], border
            bend = (
                max(
                    bends[direction, i] + wide_bends[direction, i],
                    bends[direction, j] + wide_bends[direction, j],
                )
                / 2
            )
            shape = _ramp(bend, FLAT, CREASE) if linked[direction, i] else 1.0
            color = (
                _ramp(_contrast(colors, np.uint32(i - stride), np.uint32(j + stride)), 0.0, COLOR_EDGE)
                if foreground.colored
                else 0.5
            )
            steep = not (linked[direction, i] or (linked[direction, i - stride] and linked[direction, j]))
            weight = STEEP_WEIGHT if steep else 1.0
            borders[border, 0] += weight
            borders[border, 3] += abs(points[i, 2] - points[j, 2]) < TOUCH
            borders[border, 1] += weight * shape
            borders[border, 2] += weight * (
                shape + (1 - shape) * COLOR_EVIDENCE * color * _ramp(bend, -CONVEX, 0.0)
            )
    return pairs[:found], borders[:found]


@kernel
def _ramp(value: float, low: float, high: float) -> float:
    return min(max((value - low) / (high - low), 0.0), 1.0)


@kernel
def _agglomerate(pairs: np.ndarray, borders: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """Join regions, first those whose border shows the least evidence. Return the region of each patch.

    Averaging over the whole border is what keeps one gap in a crease from joining two objects.
    """
    parent = np.arange(len(sizes)).astype(np.uint32)
    last, previous = (
        np.full(len(sizes), -1, np.int32),
        np.empty(2 * len(pairs), np.int32),
    )  # A list of ends of borders per region.
    for end in range(2 * len(pairs)):
        region = pairs[end >> 1, end & 1]
        previous[end], last[region] = last[region], end
    queue = [(_doubt(borders, border, 0), border) for border in range(len(pairs))]
    heapq.heapify(queue)
    border_with = np.full(len(sizes), -1, np.int64)
    while queue:
        queued, joined = heapq.heappop(queue)
        if borders[joined, 0] == 0:
            continue
        a, b = _root(parent, pairs[joined, 0]), _root(parent, pairs[joined, 1])
        doubt = _doubt(borders, joined, min(sizes[a], sizes[b]))
        if doubt >= 0.5 and borders[joined, 1] + 1 > MIN_CREASE * (borders[joined, 0] + 1):
            continue
        if doubt > queued:
            heapq.heappush(queue, (doubt, joined))
            continue
        parent[b], sizes[a], borders[joined, 0], kept = a, sizes[a] + sizes[b], 0, -1
        for end in (last[a], last[b]):  # Borders of both with one neighbour become one border.
            while end >= 0:
                border, following = end >> 1, previous[end]
                if borders[border, 0] > 0:
                    neighbor = _root(parent, pairs[border, 1 - (end & 1)])
                    twin = border_with[neighbor]
                    if twin < 0:
                        border_with[neighbor], previous[end], kept = border, kept, end
                    else:
                        for k in range(3):
                            borders[twin, k], borders[border, k] = borders[twin, k] + borders[border, k], 0
                        heapq.heappush(queue, (_doubt(borders, twin, min(sizes[a], sizes[neighbor])), twin))
                end = following
        last[a] = kept
        while kept >= 0:
            border_with[_root(parent, pairs[kept >> 1, 1 - (kept & 1)])] = -1
            kept = previous[kept]
    for patch in range(len(sizes)):
        parent[patch] = _root(parent, patch)
    return parent


@kernel
def _doubt(borders: np.ndarray, border: int, size: int) -> float:
    """Return the mean evidence on a border of a region of `size` cells, raised if the border is short."""
    prior = 2 + NECK_EVIDENCE * np.sqrt(size)
    return (borders[border, 2] + prior) / (borders[border, 0] + prior + 1)


@kernel
def _number_parts(
    cells: np.ndarray, patches: np.ndarray, regions: np.ndarray, patch_sizes: np.ndarray
) -> np.ndarray:
    """Label the cells with their regions, numbered from 0. Past `MAX_PARTS`, the smallest are dropped."""
    sizes = np.zeros(len(regions), np.int64)
    for patch, region in enumerate(regions):
        sizes[region] += patch_sizes[patch]
    least, count, number = 0, MAX_PARTS + 1, np.empty(len(regions), np.int32)
    while count > MAX_PARTS:
        least, count = least + 1 + least // 4, 0
        for region, size in enumerate(sizes):
            number[region], count = (count, count + 1) if size >= least else (-1, count)
    for i in cells:
        if patches[i] >= 0:
            patches[i] = number[regions[patches[i]]]
    return patches
