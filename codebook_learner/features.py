"""The features of a view, cue by cue."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from codebook_learner import colour, shape
from codebook_learner.surface import Surface
from object_views import View

VERSION = 2
"""Of the features and their encoding. A cue whose features change their meaning also takes a new name."""
MAX_PIXELS = 1500
"""Colours that are sampled from a view."""
FLOOR = 1.0
"""The least variance of a word. Every feature is scaled so that finer differences are noise."""


class Cue(NamedTuple):
    """A kind of feature, with words of its own.

    Attributes:
        aspect: Cues of one aspect are compared as one.
    """

    dimensions: int
    aspect: str


CUES = {
    "default": {
        "colour": Cue(3, "colour"),
        "contrast": Cue(3, "texture"),
        "grain": Cue(4, "texture"),
        "chords": Cue(4, "stance"),
        "layout": Cue(4, "stance"),
        "pairs": Cue(4, "shape"),
        "relief": Cue(4, "shape"),
    },
    "paper": {"alpha_beta": Cue(2, "colour")},
}


def describe(view: View, method: str) -> dict[str, np.ndarray]:
    """Return (N, D) float32 features for each of the method's cues that the view has."""
    view = view.thinned()
    features = _describe_as_published(view) if method == "paper" else _describe(view)
    return {cue: values.astype(np.float32, copy=False) for cue, values in features.items()}


def _describe_as_published(view: View) -> dict[str, np.ndarray]:
    if view.colors is None:
        return {}
    return {"alpha_beta": colour.alpha_beta(_sample(view.colors)) / colour.ALPHA_BETA_STEP}


def _describe(view: View) -> dict[str, np.ndarray]:
    features = {}
    values = np.empty((len(view), 0), np.float32)
    if view.colors is not None:
        opponents = colour.opponent_colours(view.colors)
        values = np.column_stack([opponents, opponents[:, 0] ** 2])
        features["colour"] = _sample(opponents)
    surface = _surface(view, values)
    if surface is not None and view.colors is not None:
        features["contrast"] = colour.contrasts(features["colour"])
        features["grain"] = colour.textures(
            surface.values[:, :3], surface.surroundings[:, :3], surface.values[:, 3]
        )
    if surface is not None and view.points is not None:
        features["pairs"], features["chords"] = shape.pair_features(surface)
        features["relief"] = shape.relief(surface)
        features["layout"] = shape.layout(surface)
    return features


def _surface(view: View, values: np.ndarray) -> Surface | None:
    """The surface in space, or else in the image."""
    if view.points is not None:
        # Some files keep a camera's holes, as many points at the origin.
        x, y, z = view.points.T != 0
        kept = x | y | z
        return (
            Surface(view.points[kept], values[kept])
            if 0 < kept.sum() < len(kept)
            else Surface(view.points, values)
        )
    if view.mask is not None:
        rows, columns = view.mask.nonzero()
        return Surface(np.array([columns, rows, np.zeros_like(rows)]).T, values)
    return None


def _sample(rows: np.ndarray) -> np.ndarray:
    if len(rows) <= MAX_PIXELS:
        return rows
    return rows.take(np.arange(MAX_PIXELS) * len(rows) // MAX_PIXELS, axis=0)
