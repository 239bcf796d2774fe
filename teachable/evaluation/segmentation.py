"""`teachable evaluate segmentation`: the methods that are compared, and their scores."""

from __future__ import annotations

import argparse
import json
import time
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import numpy as np
from scipy.spatial import cKDTree

from object_views import Frame, find_views, warm_up
from teachable.evaluation.labelled_frames import (
    LabelledFrame,
    LabelledFrames,
    cut_out_counts,
    objects_alone,
    overlap_scores,
)
from teachable.evaluation.results import Table
from teachable.readers.files import require
from teachable_core.progress import progress

OURS, UNORGANISED, RECIPE = "find_views", "find_views, unorganised", "Open3D recipe"
Method = Callable[[Frame], tuple[list[np.ndarray], float]]


def segmentation_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", type=Path, metavar="FOLDER", help="labelled frames")
    parser.add_argument("--prefix", default="", help="use only the frames whose names start so")
    parser.add_argument(
        "--no-recipe", action="store_true", help="leave out the comparison, which needs Open3D"
    )
    parser.add_argument("--json", action="store_true", help="print JSON, with every frame's scores")


def segmentation(args: argparse.Namespace) -> None:
    """Measure how well objects are found in labelled frames.

    FOLDER holds NAME_depth.png, NAME_color.* and camera.json, with either NAME_label.png, which numbers each
    object's pixels from 1, or an objects.json of the form {"NAME": {"mug": [u, v]}}, which gives a pixel on
    each. Open3D's usual recipe, a plane and clusters, is scored and timed beside `find_views`.
    """
    frames = LabelledFrames(args.folder, args.prefix)
    compared = {OURS: ours, UNORGANISED: ours_unorganised}
    if not args.no_recipe:
        compared[RECIPE] = recipe
    warm_up()
    results = measure(frames, compared)
    if args.json:
        print(json.dumps(results))
        return
    rows = [
        {"method": name, **{k: v for k, v in row.items() if k != "frames"}} for name, row in results.items()
    ]
    Table("segmentation", f"{len(frames)} frames", rows).show()
    if RECIPE in results:
        ratio = results[RECIPE]["median_ms"] / results[OURS]["median_ms"]
        print(f"{OURS} is {ratio:.1f} times as fast as the recipe.")


def measure(frames: LabelledFrames, methods: Mapping[str, Method]) -> dict[str, dict[str, Any]]:
    """Return for each method its scores and `median_ms`, and the counts behind them for each frame.

    The methods take turns on every frame, so that a busy machine slows them alike.
    """
    rows: dict[str, dict[str, dict[str, float]]] = {name: {} for name in methods}
    for labelled in progress(frames, "Finding objects", total=len(frames)):
        for name, method in methods.items():
            rows[name][labelled.name] = _score(labelled, *method(labelled.frame))
    return {
        name: {**_summary(list(by_frame.values())), "frames": by_frame} for name, by_frame in rows.items()
    }


def _score(labelled: LabelledFrame, segments: list[np.ndarray], seconds: float) -> dict[str, float]:
    row = {"views": len(segments), "ms": seconds * 1000}
    if labelled.labels is not None:
        row["f"], row["matched"] = overlap_scores(segments, labelled.labels)
        row |= cut_out_counts(segments, labelled.labels)
    if labelled.pixels:
        row["alone"] = len(objects_alone(segments, labelled.frame.points.shape[:2], labelled.pixels))
        row["listed"] = len(labelled.pixels)
    return row


def _summary(rows: list[dict[str, float]]) -> dict[str, float]:
    def column(key: str) -> list[float]:
        return [row[key] for row in rows if key in row]

    means = {key: float(np.mean(column(key))) for key in ("f", "matched", "spurious") if column(key)}
    sums = {key: sum(column(key)) for key in ("alone", "listed", "views") if column(key)}
    objects = sum(column("objects"))
    shares = {key: sum(column(key)) / objects for key in ("cut_out", "roughly") if objects}
    return {**means, **shares, **sums, "median_ms": float(np.median(column("ms")))}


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
