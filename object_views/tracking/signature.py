"""A quick summary of a view, to tell whether the next frame shows the same thing."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from object_views.kernel import kernel
from object_views.view import View

SAMPLES = 320
_PLACES = np.arange(SAMPLES) * 0.6180339887498949 % 1  # Steps of the golden ratio never bunch up.
PROBES = 64
"""How many of the samples are looked for on the other view's surface."""
COLOR_LIMIT = 0.3
"""The share of a view's colours that may be new. Noise and a slight turn bring fewer."""
IN_PLACE = 1.4
"""How much more closely a part must lie on the whole than a thing that has moved, and so turned a little."""
CHROMA_BINS, BRIGHTNESS_BINS = 7, 3


class Signature(NamedTuple):
    """Where a view is, and what it looks like.

    Attributes:
        center: (3,) mean of the points.
        samples: (3, SAMPLES) points about the centre, in an order whose every beginning is evenly spread.
        size: Diameter of the ball that spreads as the points do, in metres.
        colors: Histogram that sums to 1; empty without colour.
        supported, truncated: As in the view.
    """

    center: np.ndarray
    samples: np.ndarray
    size: float
    colors: np.ndarray
    supported: bool
    truncated: bool

    @classmethod
    def of(cls, view: View) -> Signature:
        """Return the signature of a view that has points."""
        if view.points is None:
            raise ValueError("only views with points can be followed, got one with colours alone")
        colors = np.empty(0) if view.colors is None else _color_histogram(view.colors)
        center, samples, size = _sample(view.points)
        return cls(center, samples, size, colors, view.supported, view.truncated)

    def moved(self, shift: np.ndarray) -> Signature:
        """Return this signature `shift` metres away."""
        return self._replace(center=self.center + shift)

    def mismatch(self, other: Signature, slack: float = 0.0) -> float:
        """Return how unlike the two are; from 1 up, they are different objects.

        They are alike if one is the other moved, or if one is a part of the other in the same place.
        Their surfaces may be `slack` metres farther apart than noise explains.
        """
        part, whole = (self, other) if self.size < other.size else (other, self)
        return _mismatch(*part[:4], *whole[:4], slack)


@kernel
def _sample(points: np.ndarray) -> tuple[np.ndarray, np.ndarray, float]:
    x = y = z = square = 0.0
    for i in range(len(points)):
        x, y, z = x + points[i, 0], y + points[i, 1], z + points[i, 2]
        square += (
            np.float64(points[i, 0]) ** 2 + np.float64(points[i, 1]) ** 2 + np.float64(points[i, 2]) ** 2
        )
    center = np.array([x, y, z]) / len(points)
    samples = np.empty((3, SAMPLES), np.float32)
    for k in range(SAMPLES):
        i = int(_PLACES[k] * len(points))
        for axis in range(3):
            samples[axis, k] = points[i, axis] - center[axis]
    variance = square / len(points) - center[0] ** 2 - center[1] ** 2 - center[2] ** 2
    return center, samples, 2 * np.sqrt(max(variance, 1e-6))


@kernel
def _color_histogram(colors: np.ndarray) -> np.ndarray:
    """Return a soft histogram, fine in chromaticity and coarse in brightness, which exposure changes."""
    histogram = np.zeros((CHROMA_BINS + 1, CHROMA_BINS + 1, BRIGHTNESS_BINS + 1))
    for i in range(0, len(colors), len(colors) // 400 + 1):
        red, green, blue = (
            colors[i, 0] + 12.0,
            colors[i, 1] + 12.0,
            colors[i, 2] + 12.0,
        )  # Near black is grey.
        total = red + green + blue
        a = min(red / total * 1.3, 1.0) * (CHROMA_BINS - 1)
        b = min(blue / total * 1.3, 1.0) * (CHROMA_BINS - 1)
        c = total / 801 * (BRIGHTNESS_BINS - 1)
        for j in range(int(a), int(a) + 2):
            for k in range(int(b), int(b) + 2):
                for m in range(int(c), int(c) + 2):
                    histogram[j, k, m] += (1 - abs(a - j)) * (1 - abs(b - k)) * (1 - abs(c - m))
    return histogram.ravel() / histogram.sum()


@kernel
def _surface_gap(probes: np.ndarray, surface: np.ndarray, shift: np.ndarray) -> float:
    """Return the root mean square distance from the shifted `probes` to the nearest samples of `surface`."""
    xs, ys, zs, nearest = probes[0], probes[1], probes[2], np.full(PROBES, np.inf, np.float32)
    for k in range(SAMPLES):
        x = np.float32(surface[0, k] - shift[0])
        y = np.float32(surface[1, k] - shift[1])
        z = np.float32(surface[2, k] - shift[2])
        for i in range(len(nearest)):
            square = (xs[i] - x) * (xs[i] - x) + (ys[i] - y) * (ys[i] - y) + (zs[i] - z) * (zs[i] - z)
            nearest[i] = square if square < nearest[i] else nearest[i]
    return np.sqrt(nearest.mean())


@kernel
def _mismatch(
    part_center: np.ndarray,
    part_samples: np.ndarray,
    part_size: float,
    part_colors: np.ndarray,
    center: np.ndarray,
    samples: np.ndarray,
    size: float,
    colors: np.ndarray,
    slack: float,
) -> float:
    share = part_size / size
    new_colors = 0.0
    if len(colors) == len(part_colors):
        for i in range(len(colors)):  # A part may be all of one of the whole's colours.
            new_colors += max(part_colors[i] - colors[i] / max(share**2, 0.4), 0.0)
    if new_colors >= COLOR_LIMIT:
        return new_colors / COLOR_LIMIT
    # The samples lie about a twentieth of the size apart, and depth noise grows with the square of the range.
    tolerance = slack + 0.003 + 0.06 * size + 0.002 * (center[0] ** 2 + center[1] ** 2 + center[2] ** 2)
    gap = np.inf
    if share > 0.8:
        gap = max(
            _surface_gap(part_samples, samples, np.zeros(3)), _surface_gap(samples, part_samples, np.zeros(3))
        )
    if gap > tolerance:
        gap = IN_PLACE * _surface_gap(part_samples, samples, part_center - center)
    return max(new_colors / COLOR_LIMIT, gap / tolerance)
