"""Noise-free pictures of a room, by Open3D's ray casting."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from object_views.kernel import kernel
from object_views.layouts import Intrinsics
from teachable.readers.libraries import require
from teachable.simulation.meshes import unit
from teachable.simulation.poses import Pose
from teachable.simulation.rooms import Room

KEY_LIGHT = unit(np.array([-0.35, -0.5, 0.8]))
FILL_LIGHT = unit(np.array([0.8, -0.3, 0.2]))


class Picture(NamedTuple):
    """What a perfect sensor would see.

    Attributes:
        depth: (H, W) float32 metres along the optical axis; 0 where a ray hits nothing.
        color: (H, W, 3) uint8 RGB.
        labels: (H, W) int16 index of the room's thing, or -1.
        facing: (H, W) float32 cosine of the angle between the ray and the surface's normal.
    """

    depth: np.ndarray
    color: np.ndarray
    labels: np.ndarray
    facing: np.ndarray


class Tracer:
    """One room, prepared for ray casting."""

    def __init__(self, room: Room) -> None:
        self.room = room
        labelled = [(-1, mesh) for mesh in room.furniture]
        labelled += [(label, mesh) for label, thing in enumerate(room.things) for mesh in thing.meshes]
        labels, meshes = zip(*labelled, strict=True)
        counts = [len(mesh.corners) for mesh in meshes]
        corners, normals, texture_points = (
            np.vstack([getattr(mesh, name) for mesh in meshes]).astype(np.float32)
            for name in ("corners", "normals", "texture_points")
        )
        self._labels = np.repeat(labels, counts).astype(np.int16)
        self._textures = np.stack([mesh.texture for mesh in meshes])
        self._texture_of = np.repeat(np.arange(len(meshes)), counts)
        self._paint = np.dstack([texture_points * self._textures.shape[1], _brightness(normals)]).astype(
            np.float32
        )

        self._open3d = require("open3d", "The simulated camera")
        self._scene = self._open3d.t.geometry.RaycastingScene()
        triangles = np.arange(3 * len(corners), dtype=np.uint32).reshape(-1, 3)
        self._scene.add_triangles(*map(self._open3d.core.Tensor, (corners.reshape(-1, 3), triangles)))

    def trace(self, pose: Pose, camera: Intrinsics) -> Picture:
        across = (np.arange(camera.width) - camera.cx) / camera.fx
        down = (np.arange(camera.height) - camera.cy) / camera.fy
        rays = _rays(across, down, np.ascontiguousarray(pose.rotation), pose.position)
        # One thread: the camera shares the processor with what it feeds.
        hits = self._scene.cast_rays(self._open3d.core.Tensor.from_numpy(rays), nthreads=1)
        keys = ("t_hit", "primitive_ids", "primitive_uvs", "primitive_normals")
        found = (hits[key].numpy() for key in keys)
        return Picture(*_shade(rays, *found, self._paint, self._texture_of, self._textures, self._labels))


def _brightness(normals: np.ndarray) -> np.ndarray:
    """Ambient light and two distant lamps on a matt surface."""
    return 0.5 + 0.5 * np.maximum(normals @ KEY_LIGHT, 0) + 0.18 * np.maximum(normals @ FILL_LIGHT, 0)


@kernel
def _rays(across: np.ndarray, down: np.ndarray, rotation: np.ndarray, position: np.ndarray) -> np.ndarray:
    """(H, W, 6) origins and directions. Directions have unit depth, so a hit's distance is its depth."""
    rays = np.empty((len(down), len(across), 6), np.float32)
    for row, y in enumerate(down):
        for column, x in enumerate(across):
            for axis in range(3):
                rays[row, column, axis] = position[axis]
                rays[row, column, 3 + axis] = (
                    rotation[axis, 0] * x + rotation[axis, 1] * y + rotation[axis, 2]
                )
    return rays


@kernel
def _shade(
    rays: np.ndarray,
    distances: np.ndarray,
    triangles: np.ndarray,
    weights: np.ndarray,
    normals: np.ndarray,
    paint: np.ndarray,
    texture_of: np.ndarray,
    textures: np.ndarray,
    label_of: np.ndarray,
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """Turn hits into a `Picture`. `paint` (T, 3, 3) holds each corner's texel column, row and brightness."""
    height, width = distances.shape
    depth, facing = np.zeros_like(distances), np.zeros_like(distances)
    color = np.zeros((height, width, 3), np.uint8)
    labels = np.full((height, width), -1, np.int16)
    wrap = textures.shape[1] - 1
    for row in range(height):
        for column in range(width):
            triangle = triangles[row, column]
            if triangle >= len(paint):
                continue
            second, third = weights[row, column, 0], weights[row, column, 1]
            first = np.float32(1) - second - third
            across = (
                first * paint[triangle, 0, 0] + second * paint[triangle, 1, 0] + third * paint[triangle, 2, 0]
            )
            down = (
                first * paint[triangle, 0, 1] + second * paint[triangle, 1, 1] + third * paint[triangle, 2, 1]
            )
            light = (
                first * paint[triangle, 0, 2] + second * paint[triangle, 1, 2] + third * paint[triangle, 2, 2]
            )
            along = length = np.float32(0)
            for axis in range(3):
                texel = textures[texture_of[triangle], int(down) & wrap, int(across) & wrap, axis]
                color[row, column, axis] = min(int(texel * light), 255)
                along += rays[row, column, 3 + axis] * normals[row, column, axis]
                length += rays[row, column, 3 + axis] ** 2
            depth[row, column] = distances[row, column]
            facing[row, column] = abs(along) / np.sqrt(length)
            labels[row, column] = label_of[triangle]
    return depth, color, labels, facing
