"""Rigid groups of meshes with a finish, and the shapes that the demo's simulator lacks."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from enum import IntEnum
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from teachable.simulation.meshes import Mesh, from_grids, tube, turn, unit
from training.draws import chance, log_uniform, smooth_noise, uniform


class Role(IntEnum):
    FURNITURE = 0
    BODY = 1
    """A person or a robot."""
    THING = 2
    HELD_THING = 3


class Finish(NamedTuple):
    """How a solid reflects.

    Attributes:
        gloss: Strength of highlights, from 0 to 1.
        sharpness: Their Blinn-Phong exponent.
        mirror: The share of light that is mirrored head on; near 1 for a metal.
        echo: How much of a depth camera's light comes back.
    """

    gloss: float
    sharpness: float
    mirror: float
    echo: float


def matt() -> Finish:
    return Finish(uniform(0, 0.1), log_uniform(3, 20), 0, 1)


def plastic() -> Finish:
    echo = log_uniform(0.03, 1) if chance(0.15) else 1
    return Finish(uniform(0, 0.8), log_uniform(10, 300), uniform(0, 0.06), echo)


def metal() -> Finish:
    return Finish(uniform(0.4, 1), log_uniform(8, 100), uniform(0.3, 0.9), log_uniform(0.05, 1))


@dataclass(frozen=True, eq=False)
class Solid:
    meshes: Sequence[Mesh]
    finish: Finish
    role: Role = Role.FURNITURE

    @cached_property
    def vertices(self) -> np.ndarray:
        return np.vstack([mesh.corners.reshape(-1, 3) for mesh in self.meshes])

    @cached_property
    def bounds(self) -> np.ndarray:
        """(2, 3) the lowest and the highest coordinates."""
        columns = np.ascontiguousarray(self.vertices.T)
        return np.array([columns.min(axis=1), columns.max(axis=1)])

    @property
    def size(self) -> np.ndarray:
        return self.bounds[1] - self.bounds[0]

    @property
    def center(self) -> np.ndarray:
        return self.bounds.mean(axis=0)

    def moved(self, translation: ArrayLike = (0, 0, 0), rotation: np.ndarray | None = None) -> Solid:
        """Turned about the origin, and then shifted."""
        rotation = np.eye(3) if rotation is None else rotation
        return replace(self, meshes=[mesh.transformed(rotation, translation) for mesh in self.meshes])

    def turned(self, axis: str, degrees: float) -> Solid:
        return self.moved(rotation=turn(axis, degrees))

    def centered(self) -> Solid:
        return self.moved(-self.center)


def axes_along(direction: ArrayLike, side: ArrayLike | None = None) -> np.ndarray:
    """(3, 3) rotation that takes z to `direction`, and x towards `side` or anywhere."""
    z = unit(np.array(direction, float))
    y = unit(np.cross(z, uniform(-1, 1, 3) if side is None else np.array(side)))
    return np.column_stack([np.cross(y, z), y, z])


def sheet(points: np.ndarray, texture: np.ndarray, repeats: float = 1.0) -> Mesh:
    """A smooth surface through a (rows, columns, 3) grid."""
    normals = np.cross(np.gradient(points, axis=0), np.gradient(points, axis=1))
    across, down = np.meshgrid(*(np.linspace(0, 0.999 * repeats, side) for side in points.shape[1::-1]))
    return from_grids([(points, unit(normals + 1e-12), np.dstack([across, down]))], texture)


def rounded_box(size: ArrayLike, radius: float, faces: Iterable[np.ndarray]) -> list[Mesh]:
    """A block round the origin with rounded edges. `faces` are the textures of its x, y and z sides."""
    half = np.array(size) / 2
    inner = half - min(radius, 0.95 * half.min())
    meshes = []
    for axis, texture in enumerate(faces):
        short, long = sorted({0, 1, 2} - {axis}, key=lambda other: half[other])
        points = np.zeros((4, 4, 3))
        points[..., long], points[..., short] = np.meshgrid(
            *([-half[each], -inner[each], inner[each], half[each]] for each in (long, short))
        )
        points[..., axis] = half[axis]
        core = points.clip(-inner, inner)
        normals = unit(points - core)
        texture_points = 0.5 + 0.499 * points[..., [long, short]] / half[[long, short]]
        front = core + normals * (half - inner)
        meshes.append(
            from_grids([(front, normals, texture_points), (-front, -normals, texture_points)], texture)
        )
    return meshes


def blob(size: ArrayLike, texture: np.ndarray, squareness: float = 1.0, bumps: float = 0.0) -> Mesh:
    """A superellipsoid round the origin: a ball at a `squareness` of 1, and a block towards 0."""
    around, down = np.meshgrid(np.linspace(0, 2 * np.pi, 21), np.linspace(0.01, np.pi - 0.01, 13))
    ball = np.dstack([np.cos(around) * np.sin(down), np.sin(around) * np.sin(down), np.cos(down)])
    swell = bumps * smooth_noise(around.shape, uniform(1, 5)) * np.sin(down)
    swell[:, -1] = swell[:, 0]
    return sheet(np.sign(ball) * abs(ball) ** squareness * (1 + swell[..., None]) * size / 2, texture)


def rod(start: ArrayLike, end: ArrayLike, radius: ArrayLike, texture: np.ndarray) -> Mesh:
    """A straight bar of one radius, or of several along its length."""
    radii = np.resize(radius, max(np.size(radius), 3))
    return tube(np.linspace(np.array(start), np.array(end), len(radii)), radii, texture)
