"""The features of a view, cue by cue."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from codebook_learner.features import colour, shape
from codebook_learner.features.edges import edge_features
from codebook_learner.features.surface_patches import SurfacePatches
from object_views import View

VERSION = 6
"""Of the features and their encoding. Stored words of another version are learned again."""
MAX_SAMPLES = 1500
"""Points of a view from which colours and extents are taken."""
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
        "tint": Cue(3, "colour"),
        "pattern": Cue(4, "texture"),
        "grain": Cue(4, "texture"),
        "edges": Cue(4, "edges"),
        "markings": Cue(5, "markings"),
        "upright": Cue(3, "stance"),
        "chords": Cue(4, "orientation"),
        "layout": Cue(4, "orientation"),
        "pairs": Cue(4, "shape"),
    },
    "paper": {"alpha_beta": Cue(2, "colour")},
}


def word_budgets(method: str, max_words: int) -> dict[str, int]:
    """Share out `max_words` between the method's cues."""
    return dict.fromkeys(CUES[method], max_words // len(CUES[method]))


def tidied(view: View) -> View:
    """Thin a view, and drop points at the origin: some files keep a camera's holes that way."""
    view = view.thinned()
    if view.points is None or view.points.all():
        return view
    kept = view.points.any(axis=1)
    if kept.all() or not kept.any():
        return view
    return View(view.points[kept], None if view.colors is None else view.colors[kept], up=view.up)


def describe(view: View, method: str) -> dict[str, np.ndarray]:
    """Return (N, D) float32 features for each of the method's cues that the view has."""
    view = tidied(view)
    features = _describe_as_published(view) if method == "paper" else _describe(view)
    return {cue: values.astype(np.float32, copy=False) for cue, values in features.items()}


def _describe_as_published(view: View) -> dict[str, np.ndarray]:
    if view.colors is None:
        return {}
    return {"alpha_beta": colour.alpha_beta(sample(view.colors)) / colour.ALPHA_BETA_STEP}


def _describe(view: View) -> dict[str, np.ndarray]:
    features = {}
    values = np.empty((len(view), 0), np.float32)
    if view.colors is not None:
        opponents = colour.opponent_colours(view.colors)
        values = np.column_stack([opponents, opponents[:, 0] ** 2])
        features["tint"] = colour.tints(sample(opponents))
        if view.mask is not None:
            features["edges"] = edge_features(view.mask, opponents[:, 0])
    surface = _surface(view, values)
    if surface is not None and view.colors is not None:
        features["pattern"] = colour.pattern(surface.values[:, :3], surface.radii)
        features["grain"] = colour.textures(
            surface.values[:, :3], surface.surroundings[:, :3], surface.values[:, 3]
        )
    if surface is not None and view.points is not None:
        features["pairs"], chords = shape.pair_features(surface)
        if view.up is None:
            features["chords"], features["layout"] = chords, shape.layout(surface)
        else:
            features["upright"] = shape.upright(surface, view.up)
            if view.colors is not None:
                features["markings"] = colour.markings(surface.values[:, :3], features["upright"][:, 1:])
    return features


def _surface(view: View, values: np.ndarray) -> SurfacePatches | None:
    """The surface in space, or else in the image."""
    if view.points is not None:
        return SurfacePatches(view.points, values)
    if view.mask is not None:
        rows, columns = view.mask.nonzero()
        return SurfacePatches(np.array([columns, rows, np.zeros_like(rows)]).T, values)
    return None


def sample(rows: np.ndarray) -> np.ndarray:
    """At most MAX_SAMPLES of the rows, evenly spread."""
    if len(rows) <= MAX_SAMPLES:
        return rows
    return rows.take(np.arange(MAX_SAMPLES) * len(rows) // MAX_SAMPLES, axis=0)
