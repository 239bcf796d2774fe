"""A frame in, object views out."""

from __future__ import annotations

import cv2
import numpy as np

from object_views.box import Box
from object_views.frame import Frame
from object_views.raster import rasterize
from object_views.settings import ViewSettings
from object_views.view import View


def find_views(frame: Frame, settings: ViewSettings | None = None) -> list[View]:
    """Return a view of each thing that stands on the largest plane."""
    settings = settings or ViewSettings()
    raster = rasterize(frame)
    if raster is None:
        return []
    flat = frame.points.reshape(-1, 3)
    points = np.nan_to_num(flat[raster.first], posinf=0, neginf=0)
    distance = np.linalg.norm(points, axis=2)
    valid = (raster.first >= 0) & (distance > settings.min_range) & (distance < settings.max_range)
    sample = points[valid][::97]
    if len(sample) < 10:
        return []
    a, b, c = sample[np.random.default_rng(0).integers(len(sample), size=(3, 100))]
    normals = np.cross(b - a, c - a)
    normals /= np.linalg.norm(normals, axis=1, keepdims=True) + 1e-12
    inliers = (np.abs(sample @ normals.T - (a * normals).sum(1)) < 0.008) & normals.any(axis=1)
    on_plane = sample[inliers[:, inliers.sum(0).argmax()]]
    if len(on_plane) < 3:
        return []
    origin = on_plane.mean(0)
    up = np.linalg.svd(on_plane - origin, full_matrices=False)[2][2]
    up *= -np.sign(up @ origin)
    above = valid & ((points - origin) @ up > 0.012)
    above &= cv2.morphologyEx(distance, cv2.MORPH_GRADIENT, np.ones((3, 3))) < 0.03
    count, labels, stats, _ = cv2.connectedComponentsWithStats(above.astype(np.uint8))
    views = []
    for label in range(1, count):
        u, v, width, height, area = stats[label]
        if area < 200:
            continue
        mask = labels[v : v + height, u : u + width] == label
        indices = raster.first[v : v + height, u : u + width][mask]
        x = np.cross(raster.to_optical[2], up)
        x /= np.linalg.norm(x)
        axes = np.column_stack([x, np.cross(up, x), up])
        local = flat[indices] @ axes
        box = Box(axes @ (local.min(0) + local.max(0)) / 2, axes, np.ptp(local, axis=0))
        if box.size.max() < settings.max_size:
            colors = None if frame.colors is None else frame.colors.reshape(-1, 3)[indices]
            off_axis = float(np.arccos(raster.to_optical[2] @ box.center / np.linalg.norm(box.center)))
            views.append(
                View(
                    flat[indices],
                    colors,
                    mask=mask,
                    viewpoint=np.zeros(3),
                    up=up,
                    indices=indices,
                    box=box,
                    off_axis=off_axis,
                )
            )
    return views
