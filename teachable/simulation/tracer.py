"""What a perfect sensor would see of a room, by Open3D's ray casting."""

from __future__ import annotations

from dataclasses import replace
from typing import NamedTuple

import cv2
import numpy as np

from object_views import Box
from object_views.kernel import kernel
from object_views.layouts import Intrinsics
from teachable.readers.files import require
from teachable.simulation.meshes import GLASS_ECHO, unit
from teachable.simulation.poses import TABLE_HEIGHT, Pose
from teachable.simulation.rooms import Room

Vector = tuple[float, float, float]
KEY_LIGHT = unit(np.array([-0.35, -0.5, 0.8]))
FILL_LIGHT = unit(np.array([0.8, -0.3, 0.2]))
COARSE_ROWS = 120
"""Rows of the first, coarse cast. Its rays are 3 cm apart at 4 m, which still hits every table leg."""


class Picture(NamedTuple):
    """A noise-free capture.

    Attributes:
        depth: (H, W) float32 metres along the optical axis; 0 where a ray hits nothing.
        color: (H, W, 3) uint8 RGB.
        labels: (H, W) int16 index of the room's thing, or -1.
        facing: (H, W) float32 cosine of the angle between the ray and the surface's normal, times its echo.
    """

    depth: np.ndarray
    color: np.ndarray
    labels: np.ndarray
    facing: np.ndarray


@kernel
def shade(
    triangles: np.ndarray,
    across: np.ndarray,
    down: np.ndarray,
    corners: np.ndarray,
    paint: np.ndarray,
    texture_of: np.ndarray,
    textures: np.ndarray,
    label_of: np.ndarray,
    echo_of: np.ndarray,
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """Return the fields of a `Picture`, by meeting each pixel's ray with its triangle.

    Args:
        corners: (T, 3, 3) in the camera's axes.
        paint: (T, 3, 3) each corner's texel column, texel row and brightness.
    """
    height, width = triangles.shape
    depth, facing = np.zeros((height, width), np.float32), np.zeros((height, width), np.float32)
    color = np.zeros((height, width, 3), np.uint8)
    labels = np.full((height, width), -1, np.int16)
    wrap = textures.shape[1] - 1
    current = -1
    for row in range(height):
        for column in range(width):
            triangle = triangles[row, column]
            if triangle >= len(corners):
                continue
            if triangle != current:
                current = triangle
                a, b, c = _rows(corners, triangle)
                bc, ca, ab = _cross(b, c), _cross(c, a), _cross(a, b)
                normal = _mix((1.0, 1.0, 1.0), bc, ca, ab)
                paint_a, paint_b, paint_c = _rows(paint, triangle)
            ray = across[column], down[row], 1.0
            along = _dot(ray, normal)
            if along == 0:
                continue
            scale = 1 / along
            weights = _dot(ray, bc) * scale, _dot(ray, ca) * scale, _dot(ray, ab) * scale
            u, v, light = _mix(weights, paint_a, paint_b, paint_c)
            for channel in range(3):
                texel = textures[texture_of[triangle], int(v) & wrap, int(u) & wrap, channel]
                color[row, column, channel] = min(int(texel * light), 255)
            depth[row, column] = _dot(a, bc) * scale
            facing[row, column] = (
                echo_of[triangle] * abs(along) / np.sqrt(_dot(ray, ray) * _dot(normal, normal))
            )
            labels[row, column] = label_of[triangle]
    return depth, color, labels, facing


@kernel
def _dot(a: Vector, b: Vector) -> float:
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]


@kernel
def _cross(a: Vector, b: Vector) -> Vector:
    return a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]


@kernel
def _rows(matrices: np.ndarray, i: int) -> tuple[Vector, Vector, Vector]:
    return (
        (matrices[i, 0, 0], matrices[i, 0, 1], matrices[i, 0, 2]),
        (matrices[i, 1, 0], matrices[i, 1, 1], matrices[i, 1, 2]),
        (matrices[i, 2, 0], matrices[i, 2, 1], matrices[i, 2, 2]),
    )


@kernel
def _mix(weights: Vector, a: Vector, b: Vector, c: Vector) -> Vector:
    return (
        _dot(weights, (a[0], b[0], c[0])),
        _dot(weights, (a[1], b[1], c[1])),
        _dot(weights, (a[2], b[2], c[2])),
    )


class Tracer:
    """One room, prepared for ray casting."""

    def __init__(self, room: Room) -> None:
        self.room = room
        labelled = [(-1, mesh) for mesh in room.furniture]
        labelled += [(label, mesh) for label, thing in enumerate(room.things) for mesh in thing.meshes]
        labels, meshes = zip(*labelled, strict=True)
        counts = [len(mesh.corners) for mesh in meshes]
        self._corners, normals, texture_points = (
            np.vstack([getattr(mesh, name) for mesh in meshes])
            for name in ("corners", "normals", "texture_points")
        )
        self._labels = np.repeat(labels, counts).astype(np.int16)
        self._echoes = np.repeat([mesh.echo for mesh in meshes], counts)
        self._textures = np.stack([mesh.texture for mesh in meshes])
        self._texture_of = np.repeat(np.arange(len(meshes)), counts)
        self._paint = np.dstack([texture_points * self._textures.shape[1], _brightness(normals)])

        self._open3d = require("open3d", "The simulated camera")
        self._scene = self._open3d.t.geometry.RaycastingScene()
        vertices = self._corners.reshape(-1, 3).astype(np.float32)
        triangles = np.arange(len(vertices), dtype=np.uint32).reshape(-1, 3)
        self._scene.add_triangles(*map(self._open3d.core.Tensor, (vertices, triangles)))

        self._clear = [label for label, thing in enumerate(room.things) if thing.meshes[0].clear]
        opaque = tuple(thing for thing in room.things if not thing.meshes[0].clear)
        self._behind_glass = Tracer(replace(room, things=opaque)) if self._clear else None

    def trace(self, pose: Pose, camera: Intrinsics) -> Picture:
        triangles = self._visible_triangles(pose, camera)
        corners = ((self._corners - pose.position).reshape(-1, 3) @ pose.rotation).reshape(-1, 3, 3)
        across, down = _slopes(camera, np.arange(camera.width), np.arange(camera.height))
        surfaces = self._paint, self._texture_of, self._textures, self._labels, self._echoes
        picture = Picture(*shade(triangles, across, down, corners, *surfaces))
        if self.room.lamp:
            rays = np.dstack(np.broadcast_arrays(across, down[:, None], 1)) @ pose.rotation.T
            picture = picture._replace(
                color=self._lit(picture, pose.position, rays, np.array(self.room.lamp))
            )
        if self._behind_glass:
            glass = np.isin(picture.labels, self._clear)
            opacity = 0.15 + 0.8 * (1 - picture.facing[glass, None] / GLASS_ECHO) ** 2
            behind = self._behind_glass.trace(pose, camera).color[glass]
            picture.color[glass] = behind + opacity * (picture.color[glass] - behind.astype(float))
        return picture

    def _lit(self, picture: Picture, eye: np.ndarray, rays: np.ndarray, lamp: np.ndarray) -> np.ndarray:
        """Return the colours with the lamp's shadows, and its reflection in the table."""
        points = eye + rays * picture.depth[..., None]
        to_lamp = unit(lamp - points)
        towards = self._open3d.core.Tensor(np.dstack([points, to_lamp]).astype(np.float32))
        shadow = self._scene.test_occlusions(towards, tnear=0.005, tfar=0.6, nthreads=1).numpy()
        light = cv2.GaussianBlur(1 - shadow.astype(np.float32), (0, 0), len(rays) / 240)
        mirrored = unit(to_lamp - unit(rays))[..., 2] ** 150 * (abs(points[..., 2] - TABLE_HEIGHT) < 5e-4)
        color = picture.color * (0.6 + 0.4 * light)[..., None] + (110 * mirrored * light)[..., None]
        return color.clip(0, 255).astype(np.uint8)

    def _visible_triangles(self, pose: Pose, camera: Intrinsics) -> np.ndarray:
        """(H, W) index of the triangle in each pixel.

        Most of a picture is a few large triangles, so a coarse grid is cast first. Only the cells whose
        corners disagree, and those in which a thing may have fine detail, get a ray for every pixel.
        """
        step = max(camera.height // COARSE_ROWS, 1)
        grid = np.mgrid[: camera.height + step : step, : camera.width + step : step]
        coarse = self._cast(pose, camera, *grid.reshape(2, -1)).reshape(grid.shape[1:])
        cells = coarse[:-1, :-1]
        mixed = (cells != coarse[1:, :-1]) | (cells != coarse[:-1, 1:]) | (cells != coarse[1:, 1:])
        triangles, unsure = (
            image.repeat(step, 1)[:, : camera.width].repeat(step, 0)[: camera.height]
            for image in (cells, mixed)
        )
        for thing in self.room.things:
            unsure[_window(thing.box, pose, camera)] = True
        rows, columns = np.divmod(np.flatnonzero(unsure), camera.width)
        if len(rows):
            triangles[rows, columns] = self._cast(pose, camera, rows, columns)
        return triangles

    def _cast(self, pose: Pose, camera: Intrinsics, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
        rays = _rays(*_slopes(camera, columns, rows), np.ascontiguousarray(pose.rotation), pose.position)
        # One thread: the camera shares the processor with what it feeds.
        hits = self._scene.cast_rays(self._open3d.core.Tensor.from_numpy(rays), nthreads=1)
        return hits["primitive_ids"].numpy()


def _brightness(normals: np.ndarray) -> np.ndarray:
    """Ambient light and two distant lamps on a matt surface."""
    return 0.5 + 0.5 * np.maximum(normals @ KEY_LIGHT, 0) + 0.18 * np.maximum(normals @ FILL_LIGHT, 0)


def _slopes(camera: Intrinsics, columns: np.ndarray, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    return (columns - camera.cx) / camera.fx, (rows - camera.cy) / camera.fy


def _window(box: Box, pose: Pose, camera: Intrinsics) -> tuple[slice, slice]:
    """The rows and columns that a box may cover."""
    x, y, z = ((box.corners() - pose.position) @ pose.rotation).T
    z = np.maximum(z, 1e-3)
    pixels = np.maximum([y / z * camera.fy + camera.cy, x / z * camera.fx + camera.cx], 0).astype(int)
    (top, left), (bottom, right) = pixels.min(axis=1), pixels.max(axis=1)
    return np.s_[top : bottom + 1, left : right + 1]


@kernel
def _rays(across: np.ndarray, down: np.ndarray, rotation: np.ndarray, position: np.ndarray) -> np.ndarray:
    """(N, 6) origins and directions in the room."""
    rays = np.empty((len(down), 6), np.float32)
    for i in range(len(rays)):
        for axis in range(3):
            rays[i, axis] = position[axis]
            rays[i, 3 + axis] = (
                rotation[axis, 0] * across[i] + rotation[axis, 1] * down[i] + rotation[axis, 2]
            )
    return rays
