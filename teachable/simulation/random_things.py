"""As many different things as a test needs."""

from __future__ import annotations

import colorsys

import numpy as np

from teachable.simulation import textures
from teachable.simulation.meshes import Mesh, ball, cuboid, cylinder, lathe
from teachable.simulation.things import Thing

PATTERNS = (textures.bands, textures.stripes, textures.checks, textures.dots, textures.mottled)

HUE_STEP = (5**0.5 - 1) / 2
"""Steps of the golden ratio keep any run of seeds evenly spread round the colour wheel."""


def random_thing(seed: int) -> Thing:
    """A thing called "thing SEED", with a shape, a size, two colours and a pattern of its own."""
    random = np.random.default_rng(seed)
    pattern = PATTERNS[random.integers(len(PATTERNS))]
    colors = _color(seed * HUE_STEP % 1, random), _color(random.random(), random)
    return Thing.of(f"thing {seed}", [_shape(pattern(*colors, int(random.integers(2, 7))), random)])


def _color(hue: float, random: np.random.Generator) -> textures.Color:
    red, green, blue = colorsys.hsv_to_rgb(hue, random.uniform(0.35, 1), random.uniform(70, 250))
    return int(red), int(green), int(blue)


def _shape(texture: np.ndarray, random: np.random.Generator) -> Mesh:
    radius, height = random.uniform(0.03, 0.06), random.uniform(0.06, 0.17)
    kind = random.choice(["box", "can", "egg", "bottle", "cone"])
    if kind == "box":
        return cuboid((2.4 * radius, random.uniform(0.04, 0.09), height), texture)
    if kind == "can":
        return cylinder(radius, height, texture)
    if kind == "egg":
        return ball(radius, texture).scaled(z=random.uniform(0.85, 1.4))
    top = radius * random.uniform(0.3, 0.6)
    shoulder = [(radius, height * random.uniform(0.5, 0.75))] if kind == "bottle" else []
    return lathe([(0, 0), (radius, 0), *shoulder, (top, height), (0, height)], texture)
