"""Parts of objects, with the measurements by which they are put together."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from object_views.kernel import kernel
from object_views.segmentation.groups import connected_groups
from object_views.segmentation.step3_parts.foreground import Foreground

SHADOW_CELLS = 8
"""Parts are neighbours across a run of this many holes, such as a projector's shadow."""
TOUCH = 0.012
"""Neighbours touch if their points are this near, in metres, besides noise and the size of a cell."""
NEAR = 0.035
"""Parts with no more than this between them, in metres, may meet where the camera cannot see."""
HIDDEN_DROP = 0.08
"""A part hides at least this many metres beneath it from a camera above, and as many as it is wide."""
COMPACT = 0.3
"""A part wider than this, in metres, may fill little of its bounds."""
HUES = 12


class Parts(NamedTuple):
    """A labelling of the surface with k parts. Positions are in the room's axes.

    Attributes:
        labels: (n,) the part of each cell, or -1.
        members: The cells, ordered by part.
        starts: (k + 1,) where each part begins in `members`.
        border: The cells that have, or before a join had, a neighbour with another label.
        area: (k,) as the camera sees it, in square metres.
        depth: (k,) mean, in metres.
        center, low, high: (k, 3) mean, least and greatest position.
        hollow: (k,) mean bend, positive for the inside of something.
        palette: (k, HUES + 2) shares of each hue, of black and of white.
        outline: (k,) length of the border, in cells.
        touch: (k, k) length of the border along which two parts touch.
        hidden: (k, k) length of the border along which the first goes behind the second.
        gap: (k, k) least distance across the border between two parts, in metres; inf if they have none.
        rests_on: (k, k) whether the first meets the second, or is just above it and may hide where they meet.
    """

    labels: np.ndarray
    members: np.ndarray
    starts: np.ndarray
    border: np.ndarray
    area: np.ndarray
    depth: np.ndarray
    center: np.ndarray
    low: np.ndarray
    high: np.ndarray
    hollow: np.ndarray
    palette: np.ndarray
    outline: np.ndarray
    touch: np.ndarray
    hidden: np.ndarray
    gap: np.ndarray
    rests_on: np.ndarray

    def cells(self, part: int) -> np.ndarray:
        """Return the indices of the cells of `part`."""
        return self.members[self.starts[part] : self.starts[part + 1]]

    def likeness(self, part: int | np.ndarray, other: int | np.ndarray | list[int]) -> np.ndarray:
        """Return the share of their colours that parts have in common; a half if there are no colours."""
        return np.minimum(self.palette[part], self.palette[other]).sum(axis=-1)


def measure_parts(foreground: Foreground, labels: np.ndarray) -> Parts:
    """Return the parts in `labels`, whose numbers run from 0 without a gap."""
    members, starts = _sort_cells(foreground.cells, labels)
    area, depth, center, low, high, hollow, palette = _measure(foreground, members, starts)
    measures = area, depth, center, low, high, hollow, palette if foreground.colored else palette / 2
    border = _border(labels, members, foreground.width)
    outline, touch, hidden, gap = _contacts(foreground, labels, border, len(area))
    contacts = outline, touch, hidden, gap, _rests_on(center, low, high, touch, gap)
    return Parts(labels, members, starts, border, *measures, *contacts)


def join_parts(parts: Parts, pairs: list[tuple[int, int]]) -> Parts:
    """Return `parts` with each of the `pairs` made one."""
    groups = connected_groups(len(parts.area), pairs)
    if len(groups) == 0 or groups.max() + 1 == len(groups):
        return parts
    return Parts(*_join(parts, groups))


def keep_parts(parts: Parts, kept: np.ndarray) -> Parts:
    """Return only the parts for which the (k,) `kept` is true."""
    return parts if kept.all() else Parts(*_join(parts, np.where(kept, np.cumsum(kept) - 1, -1)))


@kernel
def _sort_cells(cells: np.ndarray, labels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    count = 0
    for i in cells:
        count = max(count, labels[i] + 1)
    starts = np.zeros(count + 2, np.int64)
    for i in cells:
        if labels[i] >= 0:
            starts[labels[i] + 2] += 1
    starts = np.cumsum(starts)
    members = np.empty(starts[-1], np.uint32)
    for i in cells:
        if labels[i] >= 0:
            members[starts[labels[i] + 1]] = i
            starts[labels[i] + 1] += 1
    return members, starts[:-1]


@kernel
def _blank_measures(count: int) -> tuple[np.ndarray, ...]:
    center, low, high = np.zeros((count, 3)), np.full((count, 3), np.inf), np.full((count, 3), -np.inf)
    return np.zeros(count), np.zeros(count), center, low, high, np.zeros(count), np.zeros((count, HUES + 2))


@kernel
def _blank_contacts(count: int) -> tuple[np.ndarray, ...]:
    touch, hidden = np.zeros((count, count), np.int32), np.zeros((count, count), np.int32)
    return np.zeros(count, np.int32), touch, hidden, np.full((count, count), np.inf, np.float32)


@kernel
def _measure(foreground: Foreground, members: np.ndarray, starts: np.ndarray) -> tuple[np.ndarray, ...]:
    points, placed, bends, colors = foreground.points, foreground.placed, foreground.bends, foreground.colors
    count = len(starts) - 1
    area, depth, center, low, high, hollow, palette = _blank_measures(count)
    for part in range(count):
        cells = members[starts[part] : starts[part + 1]]
        squares = depths = turns = 0.0
        for i in cells:
            squares, depths, turns = (
                squares + points[i, 2] ** 2,
                depths + points[i, 2],
                turns + bends[0, i] + bends[1, i],
            )
        area[part], depth[part], hollow[part] = (
            squares * foreground.cell_angle**2,
            depths / len(cells),
            turns / (2 * len(cells)),
        )
        for axis in range(3):
            total, least, greatest = 0.0, placed[cells[0], axis], placed[cells[0], axis]
            for i in cells:
                total, least, greatest = (
                    total + placed[i, axis],
                    min(least, placed[i, axis]),
                    max(greatest, placed[i, axis]),
                )
            center[part, axis], low[part, axis], high[part, axis] = total / len(cells), least, greatest
        sample = cells[:: 1 + len(cells) // 100]
        for i in sample:
            _add_color(
                palette,
                part,
                np.float64(colors[i, 0]),
                np.float64(colors[i, 1]),
                np.float64(colors[i, 2]),
                1 / len(sample),
            )
    return area, depth, center, low, high, hollow, palette


@kernel
def _add_color(palette: np.ndarray, part: int, red: float, green: float, blue: float, weight: float) -> None:
    """Share `weight` between two hues, black and white. Shading changes neither hue nor saturation."""
    value = max(red, green, blue)
    vivid = min(max((value - min(red, green, blue)) / (value + 20) * 4 - 0.7, 0.0), 1.0)
    vivid *= min(max(value / 60 - 0.5, 0.0), 1.0)
    white = min(max(value / 60 - 0.7, 0.0), 1.0)
    hue = (np.arctan2(np.sqrt(3) * (green - blue), 2 * red - green - blue) / (2 * np.pi) + 1) * HUES
    palette[part, int(hue) % HUES] += weight * vivid * (1 - hue % 1)
    palette[part, (int(hue) + 1) % HUES] += weight * vivid * (hue % 1)
    palette[part, HUES] += weight * (1 - vivid) * (1 - white)
    palette[part, HUES + 1] += weight * (1 - vivid) * white


@kernel
def _border(labels: np.ndarray, members: np.ndarray, width: int) -> np.ndarray:
    border, found = np.empty_like(members), 0
    for i in members:
        border[found] = i
        found += not labels[i] == labels[i - 1] == labels[i + 1] == labels[i - width] == labels[i + width]
    return border[:found]


@kernel
def _contacts(
    foreground: Foreground, labels: np.ndarray, border: np.ndarray, count: int
) -> tuple[np.ndarray, ...]:
    points, width = foreground.points, foreground.width
    outline, touch, hidden, gaps = _blank_contacts(count)
    for i in border:
        for stride in (-1, 1, -width, width):
            j = i + stride
            if labels[j] == labels[i]:
                continue
            outline[labels[i]] += 1
            for _ in range(SHADOW_CELLS):
                if points[j, 2] == 0 and 0 <= j + stride < len(labels):
                    j += stride
            if labels[j] < 0 or labels[j] == labels[i]:
                continue
            z = min(points[i, 2], points[j, 2])
            gap = np.sqrt(
                (points[i, 0] - points[j, 0]) ** 2
                + (points[i, 1] - points[j, 1]) ** 2
                + (points[i, 2] - points[j, 2]) ** 2
            )
            gaps[labels[i], labels[j]] = min(gaps[labels[i], labels[j]], gap)
            if gap < TOUCH + z * (foreground.cell_angle + 2 * foreground.noise * z):
                touch[labels[i], labels[j]] += 1
            elif points[j, 2] == z:
                hidden[labels[i], labels[j]] += 1
    return outline, touch, hidden, gaps


@kernel
def _join(parts: Parts, groups: np.ndarray) -> tuple[np.ndarray, ...]:
    """Return the fields of the parts that the `groups` of `parts` make, leaving out group -1."""
    labels, members, starts, border = _regroup(parts, groups)
    count = len(starts) - 1
    area, depth, center, low, high, hollow, palette = _blank_measures(count)
    outline, touch, hidden, gaps = _blank_contacts(count)
    for part, group in enumerate(groups):
        if group < 0:
            continue
        share = (parts.starts[part + 1] - parts.starts[part]) / (starts[group + 1] - starts[group])
        area[group] += parts.area[part]
        outline[group] += parts.outline[part]
        depth[group] += parts.depth[part] * share
        hollow[group] += parts.hollow[part] * share
        for color in range(HUES + 2):
            palette[group, color] += parts.palette[part, color] * share
        for axis in range(3):
            center[group, axis] += parts.center[part, axis] * share
            low[group, axis] = min(low[group, axis], parts.low[part, axis])
            high[group, axis] = max(high[group, axis], parts.high[part, axis])
        for other, other_group in enumerate(groups):
            if other_group == group:
                outline[group] -= parts.touch[part, other]
            elif other_group >= 0:
                touch[group, other_group] += parts.touch[part, other]
                hidden[group, other_group] += parts.hidden[part, other]
                gaps[group, other_group] = min(gaps[group, other_group], parts.gap[part, other])
    contacts = outline, touch, hidden, gaps, _rests_on(center, low, high, touch, gaps)
    return (labels, members, starts, border, area, depth, center, low, high, hollow, palette, *contacts)


@kernel
def _rests_on(
    center: np.ndarray, low: np.ndarray, high: np.ndarray, touch: np.ndarray, gap: np.ndarray
) -> np.ndarray:
    rests = np.zeros(gap.shape, np.bool_)
    for a in range(len(gap)):
        drop = max(HIDDEN_DROP, min(high[a, 0] - low[a, 0], high[a, 1] - low[a, 1]))
        for b in range(len(gap)):
            compact = max(high[b, 0] - low[b, 0], high[b, 1] - low[b, 1]) < COMPACT
            over = (compact or gap[a, b] < np.inf) and low[a, 2] - drop < high[b, 2] < center[a, 2]
            for axis in range(2):
                over &= low[b, axis] - NEAR / 2 < center[a, axis] < high[b, axis] + NEAR / 2
            rests[a, b] = a != b and (over or touch[a, b] > 0 or gap[a, b] < NEAR)
    return rests


@kernel
def _regroup(parts: Parts, groups: np.ndarray) -> tuple[np.ndarray, ...]:
    """Return the labels, members, starts and border of the `groups` of `parts`."""
    labels, members, starts = (
        parts.labels.copy(),
        np.empty_like(parts.members),
        np.zeros(groups.max() + 2, np.int64),
    )
    found = 0
    for group in range(-1, len(starts) - 1):
        for part in range(len(groups)):
            if groups[part] == group:
                for i in parts.members[parts.starts[part] : parts.starts[part + 1]]:
                    labels[i], members[np.uint32(found)] = group, i
                    found += group >= 0
        starts[group + 1] = found
    border, length = np.empty_like(parts.border), 0
    for i in parts.border:
        border[length] = i
        length += labels[i] >= 0
    return labels, members[:found], starts, border[:length]
