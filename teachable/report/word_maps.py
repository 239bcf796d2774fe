"""The codebook, as one flat map of the words of each cue."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from codebook_learner.codebook.mixture import Codebook, Mixture
from codebook_learner.features.cues import describe
from object_views import View

MAP_SIDE = 100.0
GREY = (150.0, 156.0, 164.0)

MIN_USE = 0.01
"""A word that takes less than this share of every taught view is not typical of any."""


class Word(NamedTuple):
    """One deviation of a Gaussian, in the units of a square map, and the label that uses the word most."""

    x: float
    y: float
    radii: tuple[float, float]
    degrees: float
    weight: float
    color: str
    typical_of: str


class WordMap(NamedTuple):
    cue: str
    dimensions: int
    words: list[Word]


def word_maps(codebook: Codebook, method: str, examples: Sequence[tuple[str, View]]) -> list[WordMap]:
    """Map each cue's words, and tint each word with the colour of the labelled example that uses it most."""
    described = [describe(view, method) for _, view in examples]
    maps = []
    for cue, mixture in codebook.mixtures.items():
        uses = np.full((len(examples) + 1, len(mixture)), MIN_USE)  # The last row stands for no example.
        for row, features in enumerate(described):
            uses[row] = mixture.histogram(features[cue]) if len(features.get(cue, ())) else 0
        users = [*((label, _tint(view)) for label, view in examples), ("", _hexadecimal(GREY))]
        words = [
            Word(*ellipse, weight, users[user][1], users[user][0])
            for ellipse, weight, user in zip(
                ellipses(mixture), mixture.weights, uses.argmax(axis=0), strict=True
            )
        ]
        words.sort(key=lambda word: -word.radii[0] * word.radii[1])  # Small ones are drawn on top.
        maps.append(WordMap(cue, mixture.means.shape[1], words))
    return maps


def ellipses(mixture: Mixture) -> list[tuple[float, float, tuple[float, float], float]]:
    """Project the words on the plane in which their means spread most: x, y, radii and angle of each."""
    centered = mixture.means - mixture.means.mean(axis=0)
    directions = np.linalg.eigh(centered.T @ centered)[1][:, ::-1]
    plane = np.pad(directions, ((0, 0), (0, 1)))[:, :2]
    centers = centered @ plane
    variances, axes = np.linalg.eigh(plane.T @ mixture.covariances @ plane)
    radii = np.sqrt(np.maximum(variances, 0))
    low, high = (centers - radii[:, 1:]).min(axis=0), (centers + radii[:, 1:]).max(axis=0)
    scale = MAP_SIDE / (high - low).max()
    centers = (centers - (low + high) / 2) * scale + MAP_SIDE / 2
    degrees = np.degrees(np.arctan2(axes[:, 1, 1], axes[:, 0, 1]))
    return [
        (x, y, (major, minor), angle)
        for (x, y), (minor, major), angle in zip(centers, radii * scale, degrees, strict=True)
    ]


def _tint(view: View) -> str:
    return _hexadecimal(GREY if view.colors is None else np.median(view.colors, axis=0))


def _hexadecimal(color: Iterable[float]) -> str:
    return "#" + bytes(map(int, color)).hex()
