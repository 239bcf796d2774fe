"""The ways of finding objects that are compared. Each returns its segments and the seconds that it took."""

from __future__ import annotations

import time
from collections.abc import Callable

import numpy as np
from scipy.spatial import cKDTree

from object_views import Frame, find_views
from teachable.readers.libraries import require

Method = Callable[[Frame], tuple[list[np.ndarray], float]]


def ours(frame: Frame) -> tuple[list[np.ndarray], float]:
    """`find_views` with its default settings."""
    start = time.perf_counter()
    views = find_views(frame)
    seconds = time.perf_counter() - start
    return [np.asarray(view.indices) for view in views], seconds


def ours_unorganised(frame: Frame) -> tuple[list[np.ndarray], float]:
    """The same, after dropping the holes and shuffling the points."""
    order = np.random.default_rng(0).permutation(_valid(frame))
    colors = None if frame.colors is None else frame.colors.reshape(-1, 3)[order]
    segments, seconds = ours(Frame(frame.points.reshape(-1, 3)[order], colors))
    return [order[segment] for segment in segments], seconds


def recipe(frame: Frame) -> tuple[list[np.ndarray], float]:
    """Open3D's recipe: 5 mm voxels, a plane by RANSAC, and DBSCAN on what is 12 mm above it.

    Only those steps are timed. Making Open3D's cloud, and taking the clusters back to pixels, are left out.
    """
    open3d = require("open3d", "Comparing with Open3D's recipe")
    valid = _valid(frame)
    if len(valid) < 3:
        return [], 0.0
    points = frame.points.reshape(-1, 3)[valid].astype(np.float64)
    cloud = open3d.geometry.PointCloud(open3d.utility.Vector3dVector(points))
    open3d.utility.random.seed(0)
    start = time.perf_counter()
    voxels = cloud.voxel_down_sample(0.005)
    plane = np.asarray(voxels.segment_plane(0.008, 3, 200)[0])
    plane = plane * np.sign(plane[3])
    above = voxels.select_by_index(np.flatnonzero(np.asarray(voxels.points) @ plane[:3] + plane[3] > 0.012))
    clusters = np.asarray(above.cluster_dbscan(0.012, 5))
    seconds = time.perf_counter() - start
    if not len(clusters):
        return [], seconds
    high = points @ plane[:3] + plane[3] > 0.012
    cluster_of_point = clusters[cKDTree(np.asarray(above.points)).query(points[high])[1]]
    return [valid[high][cluster_of_point == cluster] for cluster in range(clusters.max() + 1)], seconds


def _valid(frame: Frame) -> np.ndarray:
    points = frame.points.reshape(-1, 3)
    return np.flatnonzero(np.isfinite(points).all(axis=1) & points.any(axis=1))
