"""What a perfect sensor would see, given the triangle in each pixel."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from object_views.kernel import kernel

Vector = tuple[float, float, float]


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
