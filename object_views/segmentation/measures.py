"""What the two small classifiers of `grouping` know of a region, and of a pair of regions.

Their weights were fitted to exactly these numbers, so a change here needs `python -m training` again.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from object_views.grid.grid import RangeImage
from object_views.kernel import kernel
from object_views.segmentation.network import COARSE, Prediction

# The columns of a region's sums over its cells. Those of the second line are over the cells that have depth.
CELLS, THING, CONTACT, BODY, HELD, LEVEL, RADIUS, U, V, SQUARE, VOTE_U, VOTE_V, VOTE_SQUARE, COLOR = range(14)
SEEN, POINT, MOMENTS, NORMAL, NORMAL_MOMENTS = 16, 17, 20, 29, 31
SHAPE, HISTOGRAM, COLUMNS = 34, 36, 100
# The columns of the sums along a border, seen from one side.
LENGTH, CUT, STEP, BORDER_COLUMNS = 0, 1, 4, 16
ACROSS = 2
"""The two sides of a border are compared so many cells from it."""
STOPS = 12
"""The way from one region to another is looked at in so many places."""
NEIGHBOURS = 4
"""Besides those that it touches, a region is paired with so many of the nearest."""


class Pairs(NamedTuple):
    """Regions that may be one thing.

    Attributes:
        regions: (p, 2), the larger first.
        measures: (p, k) of each pair.
        of_regions: (n, m) the measures of each region.
        touch: (p,) whether the two have a common border.
        hidden: (p,) the share of both their outlines, at least, where one third region stands before them.
        held: (p,) the lesser probability that one of the two is held.
    """

    regions: np.ndarray
    measures: np.ndarray
    of_regions: np.ndarray
    touch: np.ndarray
    hidden: np.ndarray
    held: np.ndarray


class Regions(NamedTuple):
    """Sums that add up when regions merge. Region 0 is everything else.

    Attributes:
        sums: (n, `COLUMNS`).
        sides: (m, 2) the region from which a border is seen, and the one beyond it.
        borders: (m, `BORDER_COLUMNS`).
    """

    sums: np.ndarray
    sides: np.ndarray
    borders: np.ndarray

    @classmethod
    def of(cls, labels: np.ndarray, prediction: Prediction, cells: RangeImage) -> Regions:
        fine = np.array(prediction[1:4])
        coarse = np.array([prediction.body, prediction.held, prediction.level, *prediction.votes])
        features, count = prediction.features, int(labels.max()) + 1
        sums = _sum_cells(labels, count, fine, coarse, features, cells.depth, cells.colors, cells.rays)
        return cls(sums, *_sum_borders(labels, count, fine, coarse, features, cells.depth))

    def merged(self, groups: np.ndarray) -> Regions:
        """Return the regions that come of giving each its number in `groups`."""
        sums = np.zeros((groups.max() + 1, COLUMNS))
        np.add.at(sums, groups, self.sums)
        sides = groups.astype(np.int64)[self.sides]
        apart = sides[:, 0] != sides[:, 1]
        return Regions(sums, sides[apart], self.borders[apart])

    def cut_shares(self) -> np.ndarray:
        """Return (n,) how much of each region's outline is the edge of the picture; 1 if it has none."""
        lengths, cut = (
            np.bincount(self.sides[:, 0], self.borders[:, k], len(self.sums)) for k in (LENGTH, CUT)
        )
        return (cut + 1e-9) / (lengths + 1e-9)

    def described(self) -> np.ndarray:
        """Return (n, k) the measures of each region."""
        return _describe(*self)[0]

    def pairs(self, prediction: Prediction, cells: RangeImage) -> Pairs:
        of_regions, outlines = _describe(*self)
        regions, measures = _describe_pairs(*self, of_regions, outlines, cells.depth, prediction.thing)
        *_, border, first_hidden, second_hidden = measures.T
        held = (self.sums[regions, HELD] / self.sums[regions, CELLS]).min(axis=1)
        return Pairs(regions, measures, of_regions, border > 0, np.minimum(first_hidden, second_hidden), held)


@kernel
def _sum_cells(
    labels: np.ndarray,
    count: int,
    fine: np.ndarray,
    coarse: np.ndarray,
    features: np.ndarray,
    depth: np.ndarray,
    colors: np.ndarray,
    rays: np.ndarray,
) -> np.ndarray:
    sums = np.zeros((count, COLUMNS))
    for v in range(labels.shape[0]):
        for u in range(labels.shape[1]):
            if labels[v, u] == 0:
                continue
            own, row, column = labels[v, u], v // COARSE, u // COARSE
            vote_u = (column + 0.5) * COARSE + coarse[3, row, column]
            vote_v = (row + 0.5) * COARSE + coarse[4, row, column]
            values = (1.0, _squashed(fine[0, v, u], 3), _squashed(fine[2, v, u] + 3, 3))
            places = float(u), float(v), float(u * u + v * v), vote_u, vote_v, vote_u**2 + vote_v**2
            for k in range(3):
                sums[own, CELLS + k] += values[k]
                sums[own, BODY + k] += coarse[k, row, column]
                sums[own, COLOR + k] += features[k, v, u]
            for k in range(6):
                sums[own, U + k] += places[k]
            sums[own, SHAPE] += u * u
            sums[own, SHAPE + 1] += u * v
            sums[own, RADIUS] += coarse[5, row, column]
            sums[
                own,
                HISTOGRAM + colors[v, u, 0] // 64 * 16 + colors[v, u, 1] // 64 * 4 + colors[v, u, 2] // 64,
            ] += 1
            z = np.float64(depth[v, u])
            if z > 0:
                point = (rays[0] + rays[1] * u) * z, (rays[2] + rays[3] * v) * z, z
                x, y = features[6, v, u] / 2, features[7, v, u] / 2
                sums[own, SEEN] += 1
                for k in range(3):
                    sums[own, POINT + k] += point[k]
                    sums[own, NORMAL_MOMENTS + k] += (x * x, x * y, y * y)[k]
                    for m in range(3):
                        sums[own, MOMENTS + 3 * k + m] += point[k] * point[m]
                sums[own, NORMAL] += x
                sums[own, NORMAL + 1] += y
    return sums


@kernel
def _sum_borders(
    labels: np.ndarray,
    count: int,
    fine: np.ndarray,
    coarse: np.ndarray,
    features: np.ndarray,
    depth: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    (height, width), rows, most = labels.shape, 0, 8 * count  # A planar graph has fewer edges than that.
    sides, borders = np.zeros((most, 2), np.int64), np.zeros((most, BORDER_COLUMNS))
    latest, earlier = np.full(count, -1), np.full(most, -1)  # A list of rows for each region.
    for v in range(height):
        for u in range(width):
            own = labels[v, u]
            if own == 0:
                continue
            for down, right in ((0, 1), (1, 0), (0, -1), (-1, 0)):
                in_image = 0 <= v + down < height and 0 <= u + right < width
                other = labels[v + down, u + right] if in_image else 0
                if other == own:
                    continue
                row = latest[own]
                while row >= 0 and sides[row, 1] != other:
                    row = earlier[row]
                if row < 0:
                    if rows == most:
                        continue
                    row, rows = rows, rows + 1
                    sides[row, 0], sides[row, 1], earlier[row], latest[own] = own, other, latest[own], row
                borders[row, LENGTH] += 1
                if not in_image:
                    borders[row, CUT] += 1
                    continue
                y, x = _within(v + (ACROSS + 1) * down, height), _within(u + (ACROSS + 1) * right, width)
                b, a = _within(v - ACROSS * down, height), _within(u - ACROSS * right, width)
                is_seen = depth[y, x] > 0 and depth[b, a] > 0
                step = _squashed(depth[y, x] - depth[b, a], 0.02) if is_seen else 0.0
                contrast, level = 0.0, np.float64(coarse[2, y // COARSE, x // COARSE])
                for k in range(3):
                    contrast += abs(features[k, y, x] - features[k, b, a])
                values = (
                    _squashed(fine[1, v, u], 2),
                    _squashed(fine[2, v, u], 2),
                    step,
                    abs(step),
                    1.0 * is_seen,
                    _squashed(contrast, 1),
                    np.float64(features[8, v, u] + features[8, v + down, u + right]),
                    np.float64(
                        abs(features[6, y, x] - features[6, b, a])
                        + abs(features[7, y, x] - features[7, b, a])
                    ),
                    np.float64(coarse[0, y // COARSE, x // COARSE]),
                    _squashed(fine[0, y, x], 3),
                    np.float64(features[9, v, u] + features[9, v + down, u + right]),
                    np.float64(features[4, v, u]),
                    level,
                    level * is_seen * (1 - abs(step)) ** 2,  # It stands there.
                )
                for k in range(len(values)):
                    borders[row, 2 + k] += values[k]
    return sides[:rows], borders[:rows]


@kernel
def _describe(sums: np.ndarray, sides: np.ndarray, borders: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return each region's measures, and the sums along its whole outline."""
    outlines, shared = np.zeros((len(sums), BORDER_COLUMNS)), np.zeros(len(sums))
    for row in range(len(sides)):
        shared[sides[row, 0]] += borders[row, LENGTH] * (sides[row, 1] > 0)
        for k in range(BORDER_COLUMNS):
            outlines[sides[row, 0], k] += borders[row, k]
    measures = np.zeros((len(sums), 21 + BORDER_COLUMNS - 1))
    for region in range(1, len(sums)):
        own, length = sums[region], max(outlines[region, LENGTH], 1)
        cells = max(own[CELLS], 1)
        radius, (thin, middle, long), (narrow, wide) = _radius(own), _extents(own), _ellipse(own)
        values = (
            np.log(cells),
            own[THING] / cells,
            own[CONTACT] / cells,
            own[BODY] / cells,
            own[HELD] / cells,
            own[LEVEL] / cells,
            np.log(own[RADIUS] / cells / radius + 0.1),
            _squashed(_spread(own, VOTE_U) / (_spread(own, U) + 1), 1),
            _squashed(np.hypot(own[VOTE_U] - own[U], own[VOTE_V] - own[V]) / cells, radius),
            np.log((_spread(own, U) + 1) / radius),
            np.log(length / radius),
            np.log(length / (narrow + wide)),
            np.log(cells / narrow / wide),
            np.log(narrow),
            own[SEEN] / cells,
            np.log(own[POINT + 2] / max(own[SEEN], 1) + 0.2),
            thin,
            middle,
            long,
            shared[region] / length,
            1.0 * (own[COLOR] + own[COLOR + 1] + own[COLOR + 2] < -3.59 * cells),  # No colour.
        )
        for k in range(len(values)):
            measures[region, k] = values[k]
        for k in range(1, BORDER_COLUMNS):
            measures[region, len(values) + k - 1] = outlines[region, k] / length
    return measures, outlines


@kernel
def _describe_pairs(
    sums: np.ndarray,
    sides: np.ndarray,
    borders: np.ndarray,
    measures: np.ndarray,
    outlines: np.ndarray,
    depth: np.ndarray,
    thing: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    pairs, row_of = _candidates(sums, sides)
    between = np.zeros((len(pairs), BORDER_COLUMNS))
    for row in range(len(sides)):
        pair = row_of[sides[row, 0], sides[row, 1]]
        for k in range(BORDER_COLUMNS if pair >= 0 and pairs[pair, 0] == sides[row, 0] else 0):
            between[pair, k] += borders[row, k]
    each, hidden = measures.shape[1], _hidden_shares(sides, borders, outlines)
    described = np.zeros((len(pairs), 2 * each + BORDER_COLUMNS + 24))
    for pair in range(len(pairs)):
        first, second, length = pairs[pair, 0], pairs[pair, 1], between[pair, LENGTH]
        a, b = sums[first], sums[second]
        both, radii = a + b, _radius(a) + _radius(b)
        shared_colors = 0.0
        for k in range(HISTOGRAM, COLUMNS):
            shared_colors += np.sqrt(a[k] * b[k] / (a[CELLS] * b[CELLS]))
        apart = _gap(a, b, U, 2, CELLS)
        (thin, middle, long), (nearer, farther, things) = _extents(both), _on_the_way(a, b, depth, thing)
        (narrow, wide) = _ellipse(both)
        outline = outlines[first, LENGTH] + outlines[second, LENGTH] - 2 * length
        cover = np.argmax(np.minimum(hidden[first], hidden[second]))
        values = (
            np.log(max(outline, 1) / (narrow + wide)),
            np.log(both[CELLS] / narrow / wide),
            np.log(narrow),
            length / max(outlines[first, LENGTH], 1),
            length / max(outlines[second, LENGTH], 1),
            _squashed(apart, radii),
            _squashed(_gap(a, b, VOTE_U, 2, CELLS), radii / 2),
            _squashed(_gap(a, b, VOTE_U, 2, CELLS), apart + 1),
            np.log(both[RADIUS] / both[CELLS] / _radius(both) + 0.1),
            np.log((_spread(both, U) + 1) / _radius(both)),
            shared_colors,
            _squashed(_gap(a, b, COLOR, 3, CELLS), 0.5),
            _squashed(_gap(a, b, POINT, 3, SEEN), 0.1),
            _squashed(_gap(a, b, NORMAL, 2, SEEN), 0.2),
            _squashed(_gap(a, b, NORMAL_MOMENTS, 3, SEEN), 0.1),
            _off_plane(a, b),
            _off_plane(b, a),
            thin,
            middle,
            long,
            nearer,
            farther,
            things,
            np.log(length + 1),
            hidden[first, cover],
            hidden[second, cover],
        )
        for k in range(each):
            described[pair, k], described[pair, each + k] = measures[first, k], measures[second, k]
        for k in range(2, BORDER_COLUMNS):
            described[pair, 2 * each + k - 2] = between[pair, k] / max(length, 1)
        for k in range(len(values)):
            described[pair, 2 * each + BORDER_COLUMNS - 2 + k] = values[k]
    return pairs, described


@kernel
def _candidates(sums: np.ndarray, sides: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the pairs that touch or lie near each other, and for any two regions their row there or -1."""
    count = len(sums)
    row_of = np.full((count, count), -1, np.int32)
    pairs = np.empty((len(sides) + NEIGHBOURS * count, 2), np.int64)
    rows = 0
    for row in range(len(sides)):
        row_of[sides[row, 0], sides[row, 1]] = -2
    for a in range(1, count):
        gaps = np.full(count, np.inf)
        for b in range(1, count if sums[a, CELLS] else 0):
            if b != a and sums[b, CELLS] and row_of[a, b] == -1:
                gaps[b] = _gap(sums[a], sums[b], U, 2, CELLS) / (_radius(sums[a]) + _radius(sums[b]))
        for _ in range(NEIGHBOURS):
            nearest = gaps.argmin()
            if gaps[nearest] < 3:
                row_of[a, nearest], gaps[nearest] = -2, np.inf
    for a in range(1, count):
        for b in range(1, a):
            if min(row_of[a, b], row_of[b, a]) == -2:
                pairs[rows, 0], pairs[rows, 1] = (a, b) if sums[a, CELLS] > sums[b, CELLS] else (b, a)
                row_of[a, b] = row_of[b, a] = rows
                rows += 1
    return pairs[:rows], row_of


@kernel
def _hidden_shares(sides: np.ndarray, borders: np.ndarray, outlines: np.ndarray) -> np.ndarray:
    """Return (n, n) how much of one region's outline is where another stands before it."""
    shares = np.zeros((len(outlines), len(outlines)))
    for row in range(len(sides)):
        if sides[row, 1]:
            shares[sides[row, 0], sides[row, 1]] += (
                0.3 * borders[row, LENGTH] - borders[row, STEP]
            ) / outlines[sides[row, 0], 0]
    return shares


@kernel
def _on_the_way(
    a: np.ndarray, b: np.ndarray, depth: np.ndarray, thing: np.ndarray
) -> tuple[float, float, float]:
    """How much of what lies between two regions is before them, is behind them, and is of things."""
    nearer = farther = things = 0.0
    for stop in range(STOPS):
        share = (stop + 0.5) / STOPS
        u = int((1 - share) * a[U] / a[CELLS] + share * b[U] / b[CELLS])
        v = int((1 - share) * a[V] / a[CELLS] + share * b[V] / b[CELLS])
        things += _squashed(thing[v, u], 1)
        if depth[v, u] > 0 and a[SEEN] and b[SEEN]:
            step = _squashed(
                depth[v, u] - (1 - share) * a[POINT + 2] / a[SEEN] - share * b[POINT + 2] / b[SEEN], 0.02
            )
            nearer, farther = nearer + max(-step, 0), farther + max(step, 0)
    return nearer / STOPS, farther / STOPS, things / STOPS


@kernel
def _covariance(sums: np.ndarray, k: int, m: int) -> float:
    count = max(sums[SEEN], 1)
    return sums[MOMENTS + 3 * k + m] / count - sums[POINT + k] * sums[POINT + m] / count**2 + 1e-7 * (k == m)


@kernel
def _extents(sums: np.ndarray) -> tuple[float, float, float]:
    """The logs of the deviations of a region's points along their principal axes, by Cardano's formula."""
    xx, yy, zz = _covariance(sums, 0, 0), _covariance(sums, 1, 1), _covariance(sums, 2, 2)
    xy, xz, yz = _covariance(sums, 0, 1), _covariance(sums, 0, 2), _covariance(sums, 1, 2)
    mean = (xx + yy + zz) / 3
    xx, yy, zz = xx - mean, yy - mean, zz - mean
    scale = np.sqrt((xx * xx + yy * yy + zz * zz + 2 * (xy * xy + xz * xz + yz * yz)) / 6) + 1e-12
    determinant = xx * (yy * zz - yz * yz) - xy * (xy * zz - yz * xz) + xz * (xy * yz - yy * xz)
    angle = np.arccos(min(max(determinant / scale**3 / 2, -1), 1)) / 3
    most, least = mean + 2 * scale * np.cos(angle), mean + 2 * scale * np.cos(angle + 2 * np.pi / 3)
    return (
        np.log(abs(least) + 1e-6) / 2,
        np.log(abs(3 * mean - most - least) + 1e-6) / 2,
        np.log(most + 1e-6) / 2,
    )


@kernel
def _ellipse(sums: np.ndarray) -> tuple[float, float]:
    """The deviations of a region's cells along their two principal axes."""
    cells = max(sums[CELLS], 1)
    u, v, total = sums[U] / cells, sums[V] / cells, _spread(sums, U) ** 2
    split = np.hypot(sums[SHAPE] / cells - u * u - total / 2, sums[SHAPE + 1] / cells - u * v)
    return np.sqrt(abs(total / 2 - split) + 0.1), np.sqrt(total / 2 + split + 0.1)


@kernel
def _off_plane(a: np.ndarray, b: np.ndarray) -> float:
    """How far the centre of `b` lies behind the plane that fits the depths of `a`."""
    if not (a[SEEN] and b[SEEN]):
        return 0.0
    xx, yy, xy = _covariance(a, 0, 0), _covariance(a, 1, 1), _covariance(a, 0, 1)
    xz, yz, determinant = _covariance(a, 0, 2), _covariance(a, 1, 2), xx * yy - xy * xy + 1e-16
    p, q = (xz * yy - yz * xy) / determinant, (yz * xx - xz * xy) / determinant
    x, y, z = b[POINT : POINT + 3] / b[SEEN] - a[POINT : POINT + 3] / a[SEEN]
    return _squashed((z - p * x - q * y) / np.sqrt(1 + p * p + q * q), 0.01)


@kernel
def _gap(a: np.ndarray, b: np.ndarray, start: int, length: int, count: int) -> float:
    """The distance between two regions' means of some columns."""
    square = 0.0
    for k in range(start, start + length):
        square += (a[k] / max(a[count], 1) - b[k] / max(b[count], 1)) ** 2
    return np.sqrt(square)


@kernel
def _spread(sums: np.ndarray, start: int) -> float:
    cells = max(sums[CELLS], 1)
    return np.sqrt(max(sums[start + 2] / cells - (sums[start] ** 2 + sums[start + 1] ** 2) / cells**2, 0))


@kernel
def _radius(sums: np.ndarray) -> float:
    return np.sqrt(sums[CELLS] / np.pi) + 2


@kernel
def _squashed(value: float, scale: float) -> float:
    return np.float64(value) / (abs(value) + scale)


@kernel
def _within(index: int, length: int) -> int:
    return min(max(index, 0), length - 1)
