"""Why a frame gives no objects."""

from __future__ import annotations

import numpy as np

from object_views.frame import Frame
from object_views.grid.grid import Grid
from object_views.grid.raster import MAX_SPACING, point_spacing
from object_views.layouts.geometry import unit_fault
from object_views.segmentation.finder import Segmentation
from object_views.settings import ViewSettings
from object_views.view import View

MIN_POINTS = 500
MIN_FIELD = 0.05
"""A camera's points spread over more than this angle round their middle, in radians."""
NOT_AT_THE_ORIGIN = (
    "The sensor does not seem to be at the origin of the cloud, as after a move into base_link or map. Send "
    "the cloud in the camera's frame, or provide TF and set sensor_frame. For a file, give --viewpoint."
)


def explain_no_objects(frame: Frame, settings: ViewSettings | None = None) -> str:
    """Return the likeliest reason why `find_views` finds nothing in a frame, and what to change.

    It segments the frame again, so it is no call to make for every frame.
    """
    settings = settings or ViewSettings()
    points = frame.points.reshape(-1, 3)
    points = points[np.isfinite(points).all(axis=1) & points.any(axis=1)]
    if not len(points):
        return "The frame has no depth at all. Check that the lens is free, and not too near what it sees."
    offsets = points[:: 1 + len(points) // 5000] - (0 if frame.viewpoint is None else frame.viewpoint)
    offsets = offsets.astype(np.float64)
    ranges = np.linalg.norm(offsets, axis=1)
    if np.median(np.linalg.norm(offsets - np.median(offsets, axis=0), axis=1)) < MIN_FIELD * np.median(
        ranges
    ):
        return NOT_AT_THE_ORIGIN
    if reason := _out_of_range(ranges, settings, unit_fault(frame)):
        return reason
    if len(points) < MIN_POINTS or point_spacing(points) > MAX_SPACING:
        return f"The cloud is too sparse, with {len(points)} points. Thin it to voxels of 1 cm at most."
    if (grid := Grid.of(frame)) is None:
        return NOT_AT_THE_ORIGIN
    found = Segmentation.of(grid)
    if reason := _out_of_limits(found.views(None), settings):
        return reason
    if found.cutter.plane is not None:
        return "A surface is in sight, with nothing on it. Put a thing there, or hold one up."
    return "No level surface is in sight, and nothing is held up. Point the camera at some things."


def _out_of_range(ranges: np.ndarray, settings: ViewSettings, wrong_unit: str) -> str:
    nearest, median, farthest = np.quantile(ranges, (0.02, 0.5, 0.98)).tolist()
    if nearest > settings.max_range:
        remedy = wrong_unit or "Move closer, or raise it. If they are really nearer, set depth_scale."
        limit = f"views.max_range, {settings.max_range:g} m"
        return f"All points are beyond {limit}; most are at {median:.1f}. {remedy}"
    if farthest < settings.min_range:
        limit = f"views.min_range, {settings.min_range:g} m"
        return f"All points are nearer than {limit}; most are at {median:.2g}. Move back, or set depth_scale."
    return ""


def _out_of_limits(views: list[View], settings: ViewSettings) -> str:
    """Name the limit that keeps the most of these views out."""
    boxes = [(view.box, view) for view in views if view.box]
    sizes = np.array([box.size.max() for box, _ in boxes])
    ranges = np.array([np.linalg.norm(box.center - view.viewpoint) for box, view in boxes])
    held = np.array([not view.supported for _, view in boxes], bool)
    count, name, word = max(
        (np.count_nonzero(sizes < settings.min_size), "min_size", "smaller"),
        (np.count_nonzero(sizes > settings.max_size), "max_size", "larger"),
        (np.count_nonzero(ranges < settings.min_range), "min_range", "nearer"),
        (np.count_nonzero(ranges > settings.max_range), "max_range", "farther away"),
        (np.count_nonzero(ranges[held] > settings.hold_range), "hold_range", "held farther away"),
    )
    if not count:
        return ""
    things = "1 thing is" if count == 1 else f"{count} things are"
    limit, change = f"views.{name}, {getattr(settings, name):g} m", "Lower" if "min" in name else "Raise"
    return f"{things} in sight, but {word} than {limit}. {change} it, or check depth_scale."
