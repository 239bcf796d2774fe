"""Objects to show to the camera: everyday ones at their real sizes in metres, and random ones."""

from __future__ import annotations

import colorsys
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cache

import numpy as np

from object_views import Box
from teachable.simulation import textures
from teachable.simulation.meshes import GLASS_ECHO, Mesh, arc, ball, cuboid, cylinder, lathe, tube, turn
from teachable.simulation.textures import bands, checks, dots, label, mottled, plain, stripes, wood

WHITE, BLACK, GREY, STEEL = (238, 236, 230), (38, 38, 42), (105, 108, 114), (178, 184, 192)
RED, ORANGE, YELLOW, GREEN = (200, 38, 36), (238, 122, 24), (244, 202, 40), (44, 142, 66)
TEAL = (20, 150, 156)
BLUE = (40, 100, 210)
NAVY = (28, 44, 104)
PURPLE = (116, 58, 160)
PINK = (232, 104, 160)
PATTERNS = (textures.bands, textures.stripes, textures.checks, textures.dots, textures.mottled)
HUE_STEP = (5**0.5 - 1) / 2
"""Steps of the golden ratio keep any run of seeds evenly spread round the colour wheel."""


@dataclass(frozen=True, eq=False)
class Thing:
    """A named object, and the true box round all of it."""

    name: str
    meshes: tuple[Mesh, ...]
    box: Box

    @classmethod
    def of(cls, name: str, meshes: Sequence[Mesh]) -> Thing:
        """Assemble a thing that stands on the origin, with its longer side along x."""
        corners = np.vstack([mesh.corners.reshape(-1, 3) for mesh in meshes])
        low, high = corners.min(axis=0), corners.max(axis=0)
        size = high - low
        if size[1] > size[0] + 1e-6:
            return cls.of(name, [mesh.turned("z", 90) for mesh in meshes])
        center = np.array([0, 0, size[2] / 2])
        shift = center - (low + high) / 2
        return cls(name, tuple(mesh.at(*shift) for mesh in meshes), Box(center, np.eye(3), size))

    def standing_at(self, base: np.ndarray, yaw: float) -> Thing:
        """The same thing with the middle of its underside at `base` (3,), turned by `yaw` degrees."""
        rotation = turn("z", yaw) @ self.box.axes.T
        translation = base - rotation @ self.base
        meshes = tuple(mesh.transformed(rotation, translation) for mesh in self.meshes)
        return Thing(self.name, meshes, self.box.transformed(rotation, translation))

    @property
    def base(self) -> np.ndarray:
        return self.box.center - (0, 0, self.box.size[2] / 2)

    @property
    def yaw(self) -> float:
        return float(np.degrees(np.arctan2(self.box.axes[1, 0], self.box.axes[0, 0])))


def _mug() -> list[Mesh]:
    body = lathe(
        [(0, 0), (0.042, 0), (0.044, 0.1), (0.039, 0.1), (0.037, 0.008), (0, 0.008)], dots(RED, WHITE, 4)
    )
    return [body, tube(arc(0.031, -95, 95), 0.007, plain(RED)).at(0.043, 0, 0.052)]


def _bowl() -> list[Mesh]:
    outside = [(0, 0), (0.036, 0), (0.06, 0.018), (0.076, 0.042), (0.083, 0.068)]
    inside = [(0.078, 0.068), (0.071, 0.044), (0.056, 0.022), (0.033, 0.008), (0, 0.006)]
    return [lathe(outside + inside, bands(BLUE, WHITE, 3))]


def _kettle() -> list[Mesh]:
    profile = [(0, 0), (0.066, 0), (0.07, 0.03), (0.064, 0.08), (0.046, 0.115), (0.02, 0.128), (0, 0.13)]
    spout = [(0.055, 0, 0.05), (0.09, 0, 0.08), (0.108, 0, 0.118)]
    return [
        lathe(profile, mottled(TEAL, (70, 190, 190), 9)),
        tube(spout, (0.018, 0.013, 0.009), plain(TEAL)),
        tube(arc(0.054, -15, 195), 0.008, plain(BLACK)).at(z=0.118),
        ball(0.011, plain(BLACK)).at(z=0.127),
    ]


def _cereal_box() -> list[Mesh]:
    return [cuboid((0.15, 0.055, 0.21), label(YELLOW, (150, 72, 28), WHITE, "OATS"))]


def _milk_bottle() -> list[Mesh]:
    profile = [(0, 0), (0.04, 0), (0.04, 0.125), (0.035, 0.15), (0.019, 0.18), (0.019, 0.195), (0, 0.195)]
    body = lathe(profile, label(WHITE, (130, 190, 240), NAVY, "MILK", 3))
    return [body, cylinder(0.022, 0.018, plain(BLUE)).at(z=0.19)]


def _apple() -> list[Mesh]:
    fruit = ball(0.042, mottled((116, 186, 48), (190, 206, 70), 6)).scaled(z=0.92)
    return [fruit, tube([(0, 0, 0.07), (0.004, 0, 0.09)], 0.002, plain((84, 56, 30)))]


def _stapler() -> list[Mesh]:
    return [
        cuboid((0.15, 0.042, 0.016), plain(BLACK)),
        cuboid((0.04, 0.036, 0.04), plain(BLACK)).at(-0.052),
        cuboid((0.13, 0.026, 0.014), plain(STEEL)).turned("y", -7).at(0, 0, 0.024),
        cuboid((0.145, 0.04, 0.022), plain(PINK)).turned("y", -7).at(0, 0, 0.037),
    ]


def _book() -> list[Mesh]:
    cover = label(PURPLE, PURPLE, YELLOW, "ATLAS")
    return [
        cuboid((0.17, 0.125, 0.004), cover),
        cuboid((0.166, 0.121, 0.036), bands(WHITE, (205, 200, 186), 8)).at(z=0.004),
        cuboid((0.17, 0.125, 0.004), cover).at(z=0.04),
    ]


def _pen_cup() -> list[Mesh]:
    cup = lathe(
        [(0, 0), (0.038, 0), (0.038, 0.1), (0.035, 0.1), (0.035, 0.07), (0, 0.07)], checks(BLACK, STEEL, 5)
    )
    pens = [
        tube([(0.01, 0, 0.05), (0.038, 0, 0.15)], 0.005, plain(color)).turned("z", 120 * index)
        for index, color in enumerate((RED, BLUE, GREEN))
    ]
    return [cup, *pens]


def _globe() -> list[Mesh]:
    stand = lathe([(0, 0), (0.045, 0), (0.04, 0.012), (0.014, 0.025), (0.014, 0.05), (0, 0.05)], plain(BLACK))
    return [stand, ball(0.062, mottled((20, 70, 220), (130, 210, 110), 7)).at(z=0.035)]


def _desk_clock() -> list[Mesh]:
    return [
        cuboid((0.13, 0.055, 0.08), plain(NAVY)),
        cuboid((0.11, 0.002, 0.06), label(BLACK, BLACK, (110, 255, 150), "10:42")).at(0, -0.028, 0.01),
    ]


def _plant_pot() -> list[Mesh]:
    pot = lathe([(0, 0), (0.034, 0), (0.048, 0.075), (0, 0.075)], bands((186, 96, 60), (160, 78, 48), 2))
    return [pot, ball(0.038, stripes(GREEN, (24, 92, 46), 12)).scaled(z=1.35).at(z=0.048)]


def _drill() -> list[Mesh]:
    barrel = [(-0.075, 0, 0), (-0.06, 0, 0), (0.035, 0, 0), (0.055, 0, 0)]
    return [
        cuboid((0.1, 0.068, 0.042), label(BLACK, BLACK, YELLOW, "18V")).at(-0.015),
        tube([(-0.03, 0, 0.04), (-0.015, 0, 0.14)], 0.02, bands(ORANGE, BLACK, 1)),
        tube(barrel, (0.022, 0.031, 0.031, 0.022), plain(ORANGE)).at(z=0.155),
        tube([(0.055, 0, 0), (0.095, 0, 0)], (0.019, 0.012), plain(BLACK)).at(z=0.155),
        tube([(0.095, 0, 0), (0.125, 0, 0)], 0.003, plain(STEEL)).at(z=0.155),
    ]


def _mallet() -> list[Mesh]:
    handle = tube([(-0.11, 0, 0), (0.06, 0, 0)], 0.015, wood((226, 186, 120), (190, 140, 80)))
    head = tube([(0.06, -0.048, 0), (0.06, 0.048, 0)], 0.03, plain(BLACK))
    return [handle.at(z=0.03), head.at(z=0.03)]


def _paint_can() -> list[Mesh]:
    return [
        cylinder(0.058, 0.12, label(GREEN, WHITE, GREEN, "PAINT", 3)),
        cylinder(0.06, 0.006, plain(STEEL)).at(z=0.12),
    ]


def _spray_bottle() -> list[Mesh]:
    profile = [(0, 0), (0.044, 0), (0.046, 0.09), (0.036, 0.13), (0.017, 0.165), (0.017, 0.185), (0, 0.185)]
    return [
        lathe(profile, label((196, 226, 44), BLACK, WHITE, "CLEAN", 2)).scaled(y=0.7),
        cuboid((0.075, 0.028, 0.03), plain(WHITE)).at(0.012, 0, 0.18),
        tube([(0.03, 0, 0.185), (0.044, 0, 0.145)], 0.005, plain(RED)),
    ]


def _toolbox() -> list[Mesh]:
    return [
        cuboid((0.18, 0.095, 0.07), label((150, 24, 28), (150, 24, 28), WHITE, "TOOLS")),
        cuboid((0.184, 0.099, 0.018), plain(GREY)).at(z=0.07),
        tube(arc(0.03, 0, 180), 0.006, plain(BLACK)).scaled(x=1.5).at(z=0.086),
    ]


def _safety_cone() -> list[Mesh]:
    cone = lathe([(0.046, 0), (0.011, 0.16), (0, 0.16)], bands((250, 84, 20), WHITE, 2))
    return [cuboid((0.11, 0.11, 0.012), plain((250, 84, 20))), cone.at(z=0.012)]


def _pen() -> list[Mesh]:
    return [
        tube([(-0.07, 0, 0), (0.055, 0, 0), (0.07, 0, 0)], (0.005, 0.005, 0.001), plain(BLUE)).at(z=0.005)
    ]


def _knife() -> list[Mesh]:
    blade = replace(cuboid((0.11, 0.02, 0.001), plain(STEEL)).at(0.055), echo=0.2)
    return [blade, cuboid((0.1, 0.016, 0.004), plain(BLACK)).at(-0.05)]


def _magazine() -> list[Mesh]:
    return [cuboid((0.2, 0.15, 0.002), label(TEAL, WHITE, BLACK, "NEWS"))]


def _black_mouse() -> list[Mesh]:
    return [replace(ball(0.03, plain(BLACK)).scaled(1.8, 1, 0.6), echo=0.15)]


def _soda_can() -> list[Mesh]:
    return [replace(cylinder(0.033, 0.115, label(RED, RED, WHITE, "COLA", 2)), echo=0.22)]


def _glass() -> list[Mesh]:
    profile = [(0, 0), (0.03, 0), (0.038, 0.11), (0.035, 0.11), (0.027, 0.01), (0, 0.01)]
    return [replace(lathe(profile, plain((150, 165, 170))), echo=GLASS_ECHO, clear=True)]


def _by_name(*builders: Callable[[], list[Mesh]]) -> dict[str, Callable[[], list[Mesh]]]:
    return {builder.__name__[1:].replace("_", " "): builder for builder in builders}


_BUILDERS_OF_ROOM = {
    "kitchen": _by_name(_mug, _bowl, _kettle, _cereal_box, _milk_bottle, _apple),
    "office": _by_name(_stapler, _book, _pen_cup, _globe, _desk_clock, _plant_pot),
    "workshop": _by_name(_drill, _mallet, _paint_can, _spray_bottle, _toolbox, _safety_cone),
    "corridor": {},
}


_BUILDERS = {name: builder for builders in _BUILDERS_OF_ROOM.values() for name, builder in builders.items()}


THINGS_OF_ROOM = {kind: tuple(builders) for kind, builders in _BUILDERS_OF_ROOM.items()}


CATALOGUE = tuple(_BUILDERS)


_DIFFICULT = _by_name(_pen, _knife, _magazine, _black_mouse, _soda_can, _glass)


DIFFICULT_THINGS = tuple(_DIFFICULT)


_BUILDERS |= _DIFFICULT


@cache
def thing(name: str) -> Thing:
    """The thing of this name in the catalogue."""
    if name not in _BUILDERS:
        raise ValueError(f"no simulated thing is called {name!r}; choose from {', '.join(_BUILDERS)}")
    return Thing.of(name, _BUILDERS[name]())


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
