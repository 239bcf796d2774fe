"""The whole of a thing, with the side that the camera does not see."""

from __future__ import annotations

from collections.abc import Iterable
from itertools import permutations
from typing import NamedTuple

import numpy as np

from object_views.box import Box
from object_views.kernel import kernel
from object_views.segmentation.boxes import fit_box
from object_views.view import View

SAMPLES, TRIES = 800, 40
BAND, TOLERANCE = 0.006, 0.003
"""A round thing is rings round one upright axis, one in each band of this height. Both are in metres."""
ROUND_SHARE = 0.55
"""Of the points, those that must lie on the rings. The others may be a handle or a spout."""
LEAST_CHORD = 0.7
"""A ring counts if what is seen of it spans this share of its diameter."""
OVAL_GAIN = 0.6
"""The rings are ellipses if those leave this share of the circles' squared error."""
OVAL_TRUST = 0.75
"""Least squares makes an ellipse too flat, so only this share of that counts."""
SAME_SIDE = 0.12
"""Two sides are the same if they differ by less than this share."""
LOOSER = 1.25
"""A box lies along a handle or a spout, unless its footprint is then so many times as large."""
FROM_ABOVE = np.tan(np.radians(15))
"""From this slope on, the camera sees the top of a box, and so its depth."""
_TURNS = np.arange(32) * np.pi / 16
_RING = np.column_stack([np.cos(_TURNS), np.sin(_TURNS)])


class Shape(NamedTuple):
    """The `box` round a whole thing. `kind` is "cylinder" if the upright one in it fits better, or "box"."""

    box: Box
    kind: str = "box"


def fit_shape(view: View) -> Shape:
    """Return the shape of a view with points. The far side of a round or oval thing follows by symmetry."""
    assert view.points is not None and view.box
    box = view.box
    points = (view.points[:: 1 + len(view) // SAMPLES] - box.center) @ box.axes
    points = points[(abs(points) < box.size / 2 + TOLERANCE).all(axis=1)]
    places, whole = points[points[:, 2] > BAND - box.size[2] / 2, :2], Box(np.zeros(3), np.eye(3), box.size)
    viewpoint = ((0 if view.viewpoint is None else view.viewpoint) - box.center) @ box.axes
    ring = _widest_ring(points, box.size)
    if ring is not None and _is_hidden(ring - viewpoint, points - viewpoint):
        whole = _footprint(ring[:, :2], places, least_beyond=0.005 * len(points))
    size = np.array([*whole.size[:2], box.size[2]])
    in_corners = np.hypot(*(places - whole.center[:2]).T) > (0.5 + SAME_SIDE) * size[:2].mean()
    is_round = size[:2].min() > (1 - SAME_SIDE) * size[:2].max() and in_corners.sum() < 0.03 * len(places)
    whole = Box(box.center + box.axes @ whole.center, box.axes @ whole.axes, size)
    return Shape(whole, "cylinder" if is_round else "box")


def grown(shape: Shape, viewpoint: np.ndarray, known: Iterable[Shape]) -> Shape:
    """Add what a thing hides of itself, if `known` shapes of it that are as high and wide are deeper."""
    box, away = shape.box, (shape.box.center - viewpoint) @ shape.box.axes
    if shape.kind == "cylinder":  # Its handle may be behind it.
        box = box.turned(np.arctan2(away[1], away[0]))
        away = (box.center - viewpoint) @ box.axes
    elif -away[2] - box.size[2] / 2 > FROM_ABOVE * np.hypot(*away[:2]):
        return shape
    deep = int(abs(away[1]) > abs(away[0]))
    seen = box.size[[1 - deep, 2]]
    fitting = [
        (float(other.box.size[side]), other.kind)
        for other in known
        for side, wide, high in permutations(range(3))
        if (high == 2 or shape.kind == other.kind == "box")
        and (abs(other.box.size[[wide, high]] - seen) < SAME_SIDE * seen).all()
    ]
    depth, kind = sorted(fitting)[3 * len(fitting) // 4] if fitting else (0.0, "")
    if depth < (1 + SAME_SIDE) * box.size[deep]:
        return shape
    more = (depth - box.size[deep]) * np.eye(3)[deep]
    return Shape(Box(box.center + np.sign(away[deep]) * box.axes @ more / 2, box.axes, box.size + more), kind)


def steadied(shape: Shape, before: Box | None) -> Shape:
    """Turn a shape's axes so that x is its longer side, and as near to how they were as it allows."""
    box = shape.box if shape.box.size[0] >= shape.box.size[1] else shape.box.turned(np.pi / 2, swapping=True)
    if before is None:
        return Shape(box, shape.kind)
    x, y, _ = before.axes[:, 0] @ box.axes
    is_square = box.size[1] > (1 - SAME_SIDE) * box.size[0]
    angle, step = np.arctan2(y, x), np.pi / 2 if is_square else np.pi
    if shape.kind == "cylinder":
        return Shape(box.turned(angle), shape.kind)
    return Shape(box.turned(round(angle / step) * step, is_square and bool(round(angle / step) % 2)))


def warm_up() -> None:
    """Compile or load the kernels."""
    _fit_rings(_RING.copy(), np.array([0, len(_RING)]), 1.0)


def _widest_ring(points: np.ndarray, size: np.ndarray) -> np.ndarray | None:
    """Return (N, 3) points of it, for points in their box's axes; None if they fit that box better."""
    sides = points[points[:, 2] < size[2] / 2 - BAND]
    if len(sides) < 30:
        return None
    sides = sides[sides[:, 2].argsort()]
    places, bands = sides[:, :2].copy(), ((sides[:, 2] - sides[0, 2]) / BAND).astype(np.intp)
    starts = np.searchsorted(bands, np.arange(bands[-1] + 2))
    center, stretch, radii, share = _fit_rings(places, starts, float(size[0]))
    on_faces = (size[:2] / 2 - abs(places)).min(axis=1) < 2 * TOLERANCE
    order = np.argsort(-radii)
    supported = np.flatnonzero(radii[order[2:]] > 0.8 * radii[order[:-2]])  # A lone wide ring is a handle.
    if share < max(ROUND_SHARE, on_faces.mean() + 0.1) or not len(supported):
        return None
    widest = order[supported[0] :][:3]
    ring = center + radii[widest].mean() * _RING @ np.linalg.inv(stretch)
    return np.column_stack([ring, np.full(len(ring), sides[0, 2] + BAND * (widest.mean() + 0.5))])


def _footprint(ring: np.ndarray, places: np.ndarray, least_beyond: float) -> Box:
    """Return the flat box round a ring, and round the (N, 2) places of a handle or a spout beyond it."""
    middle = ring.mean(axis=0)
    diameter = 2 * np.hypot(*(ring - middle).T).max()
    beyond = places[np.hypot(*(places - middle).T) > (0.5 + SAME_SIDE) * diameter] - middle
    if len(beyond) < least_beyond:
        beyond = beyond[:0]
    outline = np.vstack([ring, beyond + middle])
    tightest = fit_box(np.pad(outline, ((0, 0), (0, 1))), np.eye(3))
    along = np.linalg.eigh(np.cov((ring - middle).T) + beyond.T @ beyond)[1][:, 1]
    axes = np.array([[along[0], -along[1], 0], [along[1], along[0], 0], [0, 0, 1]])
    seen = np.sort(places @ axes[:2], axis=0)[[len(places) // 100, -1 - len(places) // 100]]
    turned = np.vstack([outline @ axes[:2], seen])
    low, high = turned.min(axis=0), turned.max(axis=0)
    if np.prod((high - low)[:2]) < LOOSER * np.prod(tightest.size[:2]):
        return Box(axes @ (low + high) / 2, axes, high - low)
    return tightest


def _is_hidden(guessed: np.ndarray, seen: np.ndarray) -> bool:
    """Tell whether nearly all of some points lie within the outline of others, from the origin."""
    rays = [each / np.linalg.norm(each, axis=1, keepdims=True) for each in (guessed, seen)]
    gaps = np.sqrt(abs(2 - 2 * (rays[0] @ rays[1].T).max(axis=1))) * np.linalg.norm(guessed[0])
    return bool((gaps < 3 * TOLERANCE).mean() > 0.8)


@kernel
def _fit_rings(
    places: np.ndarray, starts: np.ndarray, longest: float
) -> tuple[np.ndarray, np.ndarray, np.ndarray, float]:
    """Fit (N, 2) places, whose bands begin at `starts`, by RANSAC and then least squares.

    Returns:
        The centre, the (2, 2) that makes the rings circles, each band's radius or 0, and the inliers' share.
    """
    center, stretch, inliers = np.zeros(2), np.eye(2), np.zeros(len(places), np.bool_)
    for attempt in range(TRIES):
        band = np.searchsorted(starts, attempt * len(places) // TRIES, side="right") - 1
        parts = (np.array([0, 0.3, 0.65]) + 0.618 * attempt) % 1
        a, b, c = places[starts[band] + (parts * (starts[band + 1] - starts[band])).astype(np.int64)]
        b, c = b - a, c - a
        bb, cc, twice_area = b[0] ** 2 + b[1] ** 2, c[0] ** 2 + c[1] ** 2, b[0] * c[1] - b[1] * c[0]
        guess = a + np.array([c[1] * bb - b[1] * cc, b[0] * cc - c[0] * bb]) / (2 * twice_area)
        if np.hypot(guess[0], guess[1]) < longest:
            found = _on_rings(places, starts, guess, stretch, TOLERANCE)[0]
            if found.sum() > inliers.sum():
                center, inliers = guess, found
    for _ in range(3):
        near = _on_rings(places, starts, center, stretch, 1.5 * TOLERANCE)[0]
        center, stretch = _least_squares(places, starts, near)
    inliers, radii = _on_rings(places, starts, center, stretch, TOLERANCE)
    for ring in range(len(radii)):
        own = np.arange(starts[ring], starts[ring + 1])
        own = places[own[inliers[own]]]
        if len(own) < 5 or np.hypot(np.ptp(own[:, 0]), np.ptp(own[:, 1])) < 2 * LEAST_CHORD * radii[ring]:
            radii[ring] = 0
    return center, stretch, radii, inliers.mean()


@kernel
def _least_squares(
    places: np.ndarray, starts: np.ndarray, chosen: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Fit x² + y² = 2 p x + 2 q y - a (x² - y²) - 2 b x y + k, with a k for each band, as Kåsa does."""
    products = 1e-14 * np.eye(5)
    for band in range(len(starts) - 1):
        sums, count = np.zeros(5), 0
        for point in range(starts[band], starts[band + 1]):
            if chosen[point]:
                x, y, count = places[point, 0], places[point, 1], count + 1
                terms = 2 * x, 2 * y, y * y - x * x, -2 * x * y, x * x + y * y
                for i in range(5):
                    sums[i] += terms[i]
                    for j in range(5):
                        products[i, j] += terms[i] * terms[j]
        products -= sums.reshape(5, 1) * sums / max(count, 1)
    circle = np.linalg.solve(products[:2, :2], products[:2, 4])
    oval = np.linalg.solve(products[:4, :4], products[:4, 4])
    left = products[4, 4] - (circle * products[:2, 4]).sum(), products[4, 4] - (oval * products[:4, 4]).sum()
    a, b = shrunk = OVAL_TRUST * oval[2:]
    if left[1] > OVAL_GAIN * left[0] or not 0.01 < a * a + b * b < 0.5:
        return circle, np.eye(2)
    form = np.array([[1 + a, b], [b, 1 - a]])
    linear = np.linalg.solve(products[:2, :2], products[:2, 4] - (products[:2, 2:4] * shrunk).sum(axis=1))
    return np.linalg.solve(form, linear), np.linalg.cholesky(form / np.sqrt(1 - a * a - b * b))


@kernel
def _on_rings(
    places: np.ndarray, starts: np.ndarray, center: np.ndarray, stretch: np.ndarray, tolerance: float
) -> tuple[np.ndarray, np.ndarray]:
    """Return which points have the most common radius of their band, and those radii."""
    distances, found = np.empty(len(places)), np.zeros(len(places), np.bool_)
    radii = np.zeros(len(starts) - 1)
    for i in range(len(places)):
        x, y = places[i, 0] - center[0], places[i, 1] - center[1]
        distances[i] = np.sqrt((stretch[0, 0] * x + stretch[1, 0] * y) ** 2 + (stretch[1, 1] * y) ** 2)
    for band in range(len(radii)):
        most = 0
        for i in range(starts[band], starts[band + 1], 1 + (starts[band + 1] - starts[band]) // 8):
            count, total = 0, 0.0
            for j in range(starts[band], starts[band + 1]):
                if abs(distances[j] - distances[i]) < tolerance:
                    count, total = count + 1, total + distances[j]
            if count > most:
                most, radii[band] = count, total / count
        for i in range(starts[band], starts[band + 1]):
            found[i] = abs(distances[i] - radii[band]) < tolerance
    return found, radii
