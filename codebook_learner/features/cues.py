"""The features of a view, cue by cue. A new cue is one function here, and gets words of its own."""

from __future__ import annotations

from collections.abc import Callable
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from codebook_learner.features import colour
from codebook_learner.features.picture import Picture
from codebook_learner.features.shape import MAX_LENGTH, MIN_EXTENT, SurfacePatches, pair_features
from object_views import View
from object_views.light import in_white_light

VERSION = 7
"""Of the features and their encoding. Raise it when a cue changes, and stored words are learned again."""
MAX_SAMPLES = 1500
"""Points of a view from which colours and extents are taken."""
FLOOR = 1.0
"""The least variance of a word. Every feature is scaled so that finer differences are noise."""
BASE_SHARE = 0.02
"""Of the patches, those that may lie below an object's base."""
ASPECT_WEIGHTS = {
    "colour": (1.3, 2.2),
    "texture": (2.0, 2.2),
    "edges": (1.0, 1.8),
    "markings": (1.4, 2.0),
    "spots": (1.3, 1.6),
    "outline": (0.7, 1.2),
    "stance": (0.6, 1.2),
    "orientation": (0.8, 1.5),
    "shape": (0.7, 1.6),
    "dinov2": (2.6, 3.4),
    "siglip": (0.8, 2.4),
}
"""How much each aspect counts before any category has two views, and if it varies only between categories.

Colour and texture best survive being cut out badly, and stance changes when an object falls over.
"""
PRETRAINED_ASPECTS = "dinov2", "siglip"
COLOURED_ASPECTS = "colour", "texture", "markings", "spots"


class Sensed:
    """A view's arrays, and what several cues derive from them. Each is None where the view lacks it."""

    def __init__(self, view: View) -> None:
        self.points: Any = view.points
        self.colors: Any = view.colors
        self.mask: Any = view.mask
        self.up: Any = view.up
        self._white = view.white
        self.no_up = True if view.up is None else None

    @cached_property
    def opponents(self) -> Any:
        return (
            None if self.colors is None else colour.opponent_colours(in_white_light(self.colors, self._white))
        )

    @cached_property
    def surface(self) -> Any:
        """In space, or else in the image. Its values are the opponent colours and squared brightness."""
        if self.points is None and self.mask is None:
            return None
        places = self.points
        if places is None:
            places = np.pad(np.argwhere(self.mask)[:, ::-1], ((0, 0), (0, 1)))
        if self.colors is None:
            return SurfacePatches(places, np.empty((len(places), 0), np.float32))
        return SurfacePatches(places, np.column_stack([self.opponents, self.opponents[:, 0] ** 2]))

    @cached_property
    def picture(self) -> Any:
        return None if self.mask is None or self.colors is None else Picture(self.mask, self.opponents)

    @cached_property
    def pairs(self) -> tuple[np.ndarray, np.ndarray]:
        return pair_features(self.surface)


Measure = Callable[[Any], np.ndarray]


class Cue(NamedTuple):
    """A kind of local feature.

    Attributes:
        measure: From a `Sensed` to (N, dimensions) features, in which a difference of 1 is just worth noting.
        aspect: One of `ASPECT_WEIGHTS`. Cues of one aspect are compared as one.
        needs: The attributes of `Sensed` without which a view lacks this cue.
    """

    measure: Measure
    dimensions: int
    aspect: str
    needs: tuple[str, ...]


CUES: dict[str, dict[str, Cue]] = {"default": {}, "paper": {}}


def cue(dimensions: int, aspect: str, *needs: str, method: str = "default") -> Callable[[Measure], Measure]:
    """Make a function a `Cue` of its name."""

    def register(measure: Measure) -> Measure:
        CUES[method][measure.__name__] = Cue(measure, dimensions, aspect, needs)
        return measure

    return register


@cue(2, "colour", "colors", method="paper")
def alpha_beta(view: Sensed) -> np.ndarray:
    return colour.alpha_beta(sample(view.colors)) / colour.ALPHA_BETA_STEP


@cue(3, "colour", "colors")
def tint(view: Sensed) -> np.ndarray:
    return colour.tints(sample(view.opponents))


@cue(4, "edges", "picture")
def edges(view: Sensed) -> np.ndarray:
    return view.picture.edges()


@cue(5, "spots", "picture")
def spots(view: Sensed) -> np.ndarray:
    """Each pixel's colour, and where it is in the object's picture."""
    return np.column_stack([view.picture.values * (0.5, 0.7, 0.7), view.picture.places()])[::2]


@cue(4, "outline", "picture")
def outline(view: Sensed) -> np.ndarray:
    return view.picture.outline()


@cue(4, "texture", "colors", "surface")
def pattern(view: Sensed) -> np.ndarray:
    """How each patch differs from the mean colour, finely where little, and how far out it is."""
    patches = view.surface.values[:, :3]
    differences = 4 * np.arcsinh((patches - patches.mean(axis=0)) * [0.5, 1, 1])
    return np.column_stack([differences, 6 * view.surface.radii])


@cue(4, "texture", "colors", "surface")
def grain(view: Sensed) -> np.ndarray:
    """How each patch's colour stands out from its surroundings', and how its brightness varies."""
    values = view.surface.values
    contrast = np.arcsinh(3 * (values - view.surface.surroundings)[:, :3])
    deviation = np.sqrt(np.maximum(values[:, 3] - values[:, 0] ** 2, 0))
    return 2 * np.column_stack([contrast, np.log(deviation + 0.1)])


@cue(4, "shape", "points")
def pairs(view: Sensed) -> np.ndarray:
    return view.pairs[0]


@cue(4, "orientation", "points", "no_up")
def chords(view: Sensed) -> np.ndarray:
    return view.pairs[1]


@cue(4, "orientation", "points", "no_up")
def layout(view: Sensed) -> np.ndarray:
    """Where each patch lies in the cloud's own axes, left and right alike, and how rough it is."""
    x, y, z = view.surface.points.T * (10 / view.surface.radius)
    return np.array([abs(x), y, z, 25 * view.surface.roughness]).T


@cue(3, "stance", "points", "up")
def upright(view: Sensed) -> np.ndarray:
    """A patch's height, and its offsets across and along the object. No turn about `up` changes them."""
    heights = view.surface.points @ view.up
    level = view.surface.points - heights[:, None] * view.up
    offsets = abs(level @ np.linalg.eigh(level.T @ level)[1][:, 1:])
    heights -= np.sort(heights)[int(BASE_SHARE * len(heights))]
    return 100 * np.sqrt(np.column_stack([heights, offsets]).clip(0, MAX_LENGTH) + MIN_EXTENT)


@cue(5, "markings", "colors", "points", "up")
def markings(view: Sensed) -> np.ndarray:
    """Each patch's tint, and roughly where it is across and along the object."""
    return np.column_stack([colour.tints(view.surface.values[:, :3]), upright(view)[:, 1:] / 4])


def describe(view: View, method: str) -> dict[str, np.ndarray]:
    """Return (N, D) float32 features for each of the method's cues that the view has."""
    sensed = Sensed(tidied(view))
    return {
        name: each.measure(sensed).astype(np.float32, copy=False)
        for name, each in CUES[method].items()
        if all(getattr(sensed, need) is not None for need in each.needs)
    }


def has_colour(view: View) -> bool:
    """False also for a mono camera's shades of grey. A made-up view of one or two flat greys has colour."""
    if view.colors is None:
        return False
    return bool((view.colors != view.colors[:, :1]).any()) or len(np.unique(view.colors)) <= 2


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
    return View(
        view.points[kept], None if view.colors is None else view.colors[kept], up=view.up, white=view.white
    )


def sample(rows: np.ndarray) -> np.ndarray:
    """At most MAX_SAMPLES of the rows, evenly spread."""
    if len(rows) <= MAX_SAMPLES:
        return rows
    return rows.take(np.arange(MAX_SAMPLES) * len(rows) // MAX_SAMPLES, axis=0)
