"""Who holds a thing up to the camera."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from teachable.simulation.meshes import Mesh, ball, cuboid, tube
from teachable.simulation.textures import Color, mottled, plain

_BODY = np.array([0.0, 0.0, 0.36])
"""From the thing to the chest of a person behind it, in the camera's axes."""


@dataclass(frozen=True)
class Person:
    """A person whose arm reaches in from the right of the picture.

    Attributes:
        sleeve: Its colour, or None for a bare arm.
        behind: Whether the person stands behind the thing instead, and holds it in both hands.
    """

    skin: Color = (222, 168, 138)
    sleeve: Color | None = (60, 76, 110)
    behind: bool = False

    def meshes(self, right: np.ndarray, left: np.ndarray) -> list[Mesh]:
        """In the camera's axes, for a thing that can be gripped at `right` and at `left`."""
        skin = _shaded(self.skin, 0.91, 5)
        cloth = _shaded(self.sleeve, 1.2, 30) if self.sleeve else skin
        if not self.behind:
            return [mesh.at(*right) for mesh in _arm(skin, cloth, (0.2, 0.11, 0.01), (0.55, 0.32, 0.01))]
        arm = _arm(skin, cloth, (0.1, 0.09, 0.07), (0.17, 0.2, 0.27))
        chest = (right + left) / 2 + _BODY
        return [
            *(mesh.at(*right) for mesh in arm),
            *(mesh.scaled(x=-1).at(*left) for mesh in arm),
            tube([(0, -0.2, 0), (0, 0.6, 0)], 0.12, cloth).scaled(x=2).at(*chest),
            tube([(0, -0.2, 0), (0, -0.28, 0)], 0.05, skin).at(*chest),
            ball(0.09, skin).at(0, -0.35, -0.1).at(*chest),
            ball(0.09, plain((50, 40, 34))).at(0, -0.39, -0.08).at(*chest),
        ]


@dataclass(frozen=True)
class Gripper:
    """A robot's arm with two fingers, which reaches in from the right of the picture."""

    arm: Color = (225, 225, 228)
    fingers: Color = (45, 45, 50)

    def meshes(self, right: np.ndarray, left: np.ndarray) -> list[Mesh]:
        """As for a `Person`."""
        finger = cuboid((0.09, 0.02, 0.012), plain(self.fingers))
        meshes = [
            finger.at(0.03, 0, -0.04),
            finger.at(0.03, 0, 0.028),
            cuboid((0.04, 0.05, 0.09), plain(self.fingers)).at(0.085, 0, -0.045),
            tube([(0.1, 0, 0), (0.3, 0.05, 0), (0.6, 0.25, 0)], 0.035, plain(self.arm)),
        ]
        return [mesh.at(*right) for mesh in meshes]


def _shaded(color: Color, factor: float, count: int) -> np.ndarray:
    red, green, blue = (min(round(level * factor), 255) for level in color)
    return mottled(color, (red, green, blue), count)


def _arm(
    skin: np.ndarray, cloth: np.ndarray, cuff: tuple[float, ...], elbow: tuple[float, ...]
) -> list[Mesh]:
    """An arm whose hand grips the origin from the right."""
    fingers = [
        [(0.03, y, 0.02), (0.0, y - 0.005, 0.035), (-0.03, y - 0.008, 0.04)] for y in (-0.016, 0.002, 0.02)
    ]
    return [
        ball(0.036, skin).at(z=-0.036).scaled(1.25, 1, 0.75).at(0.036, 0.012, 0.008),
        tube([(0.04, 0.012, -0.008), (0.012, 0.0, -0.03), (-0.014, -0.006, -0.04)], 0.01, skin),
        *(tube(finger, 0.009, skin) for finger in fingers),
        tube([(0.05, 0.023, 0.01), cuff], (0.024, 0.036), skin),
        tube([cuff, elbow], (0.042, 0.055), cloth),
    ]
