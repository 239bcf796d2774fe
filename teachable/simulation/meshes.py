"""Textured triangle meshes, and the few shapes that everything is built from."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike
from scipy.spatial.transform import Rotation

SEGMENTS = 28
"""Flat sides of a round shape; on a mug they stray 0.3 mm from the circle, well below sensor noise."""

GLASS_ECHO = 0.01


@dataclass(frozen=True, eq=False)
class Mesh:
    """Triangles with one texture.

    Attributes:
        corners: (T, 3, 3) positions in metres.
        normals: (T, 3, 3) outward unit vectors at the corners.
        texture_points: (T, 3, 2) where the corners are in the texture, as fractions across and down.
        texture: A square RGB image.
        echo: How much of a depth camera's light it sends back: 1 if it is matt, less if black or shiny.
        clear: Whether what is behind it shows through.
    """

    corners: np.ndarray
    normals: np.ndarray
    texture_points: np.ndarray
    texture: np.ndarray
    echo: float = 1.0
    clear: bool = False

    def transformed(self, rotation: np.ndarray, translation: ArrayLike = (0, 0, 0)) -> Mesh:
        return replace(
            self, corners=self.corners @ rotation.T + np.array(translation), normals=self.normals @ rotation.T
        )

    def at(self, x: float = 0, y: float = 0, z: float = 0) -> Mesh:
        return self.transformed(np.eye(3), (x, y, z))

    def turned(self, axis: str, degrees: float) -> Mesh:
        return self.transformed(turn(axis, degrees))

    def scaled(self, x: float = 1, y: float = 1, z: float = 1) -> Mesh:
        return replace(self, corners=self.corners * (x, y, z), normals=unit(self.normals / (x, y, z)))


def turn(axis: str, degrees: float) -> np.ndarray:
    """(3, 3) rotation about "x", "y" or "z"."""
    return Rotation.from_euler(axis, degrees, degrees=True).as_matrix()


def unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.linalg.norm(vectors, axis=-1, keepdims=True)


def cuboid(size: Sequence[float], texture: np.ndarray, repeat_m: float | None = None) -> Mesh:
    """A block standing on the origin. Each face shows the texture once, or once every `repeat_m`."""
    x, y, z = np.eye(3)
    across, down = np.meshgrid([0.0, 1.0], [0.0, 1.0])
    faces = []
    for right, up in ((x, z), (y, z), (-x, z), (-y, z), (x, y), (-x, y)):
        normal = np.cross(right, up)
        points = (
            normal / 2 + (across[..., None] - 0.5) * right + (0.5 - down[..., None]) * up + z / 2
        ) * size
        repeats = (1, 1) if repeat_m is None else np.abs([right, up]) @ size / repeat_m
        faces.append((points, np.broadcast_to(normal, points.shape), np.dstack([across, down]) * repeats))
    return from_grids(faces, texture)


def lathe(profile: ArrayLike, texture: np.ndarray) -> Mesh:
    """Spin a profile of (radius, height), listed from the bottom up the outside, about the z axis."""
    profile = np.array(profile, float)
    angles = np.linspace(0, 2 * np.pi, SEGMENTS + 1)

    def spun(rings: np.ndarray) -> np.ndarray:
        radius, height = rings[:, :1], rings[:, 1:]
        return np.dstack([radius * np.cos(angles), radius * np.sin(angles), height + 0 * angles])

    strips = []
    for index, normals in enumerate(_profile_normals(profile)):
        rings = profile[index : index + 2]
        texture_points = np.dstack(
            np.meshgrid(angles / (2 * np.pi), 0.99 - 0.98 * rings[:, 1] / profile[:, 1].max())
        )
        strips.append((spun(rings), spun(normals), texture_points))
    return from_grids(strips, texture)


def cylinder(radius: float, height: float, texture: np.ndarray) -> Mesh:
    return lathe([(0, 0), (radius, 0), (radius, height), (0, height)], texture)


def ball(radius: float, texture: np.ndarray) -> Mesh:
    """A sphere resting on the origin."""
    angles = np.linspace(0, np.pi, SEGMENTS // 2 + 1)
    return lathe(radius * np.column_stack([np.sin(angles), 1 - np.cos(angles)]), texture)


def tube(path: ArrayLike, radius: ArrayLike, texture: np.ndarray) -> Mesh:
    """A closed pipe along (N, 3) points in a plane, of one radius or of one for each point."""
    path = np.array(path, float)
    along = unit(np.gradient(path, axis=0))
    side = np.linalg.svd(path - path[0])[2][-1]
    angles = np.linspace(0, 2 * np.pi, SEGMENTS // 2 + 1)[:, None]
    normals = np.cos(angles) * side + np.sin(angles) * np.cross(along, side)[:, None]
    points = path[:, None] + normals * np.reshape(radius, (-1, 1, 1))
    texture_points = np.dstack(np.meshgrid(angles / (2 * np.pi), np.linspace(0, 0.99, len(path))))
    grids = [(points, normals, texture_points)]
    for end, outward in ((0, -along[0]), (-1, along[-1])):
        cap = np.stack(np.broadcast_arrays(points[end], path[end]))
        grids.append((cap, np.broadcast_to(outward, cap.shape), texture_points[[end, end]]))
    return from_grids(grids, texture)


def arc(radius: float, start: float, end: float) -> np.ndarray:
    """(N, 3) points round the origin in the x-z plane, between two angles in degrees from x towards z."""
    angles = np.radians(np.linspace(start, end, 11))
    return radius * np.column_stack([np.cos(angles), 0 * angles, np.sin(angles)])


def _profile_normals(profile: np.ndarray) -> np.ndarray:
    """(N - 1, 2, 2) normals at both ends of each segment: smooth, except at bends of over 40 degrees."""
    flat = unit(np.diff(profile, axis=0)[:, ::-1] * (1, -1))
    normals = np.stack([flat, flat], axis=1)
    for joint in np.flatnonzero((flat[:-1] * flat[1:]).sum(axis=1) > np.cos(np.radians(40))):
        normals[joint, 1] = normals[joint + 1, 0] = unit(flat[joint] + flat[joint + 1])
    return normals


def from_grids(grids: Sequence[tuple[np.ndarray, np.ndarray, np.ndarray]], texture: np.ndarray) -> Mesh:
    """Join (rows, columns, ...) grids of points, normals and texture points into one mesh."""

    def triangles(grid: np.ndarray) -> np.ndarray:
        a, b, c, d = grid[:-1, :-1], grid[:-1, 1:], grid[1:, 1:], grid[1:, :-1]
        return np.stack([a, b, c, a, c, d], axis=2).reshape(-1, 3, grid.shape[-1])

    corners, normals, texture_points = (
        np.vstack(list(map(triangles, each))) for each in zip(*grids, strict=True)
    )
    return Mesh(corners, normals, texture_points, texture)
