"""Why a frame gives no objects."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import numpy as np

from object_views.frame import Frame
from object_views.grid.raster import MAX_SPACING, point_spacing
from object_views.segmentation.finder import find_views, segment
from object_views.segmentation.step1_grid.gridding import GriddedFrame, lay_on_grid
from object_views.settings import ViewSettings

MIN_POINTS = 500
MAX_HIDDEN = 0.03
"""A camera sees nothing that is hidden. More than this share of such points were seen from elsewhere."""
MIN_FIELD = 0.05
"""A camera's points spread over more than this angle round their middle, in radians."""
NOT_AT_THE_ORIGIN = (
    "The sensor does not seem to be at the origin of the cloud, as after a move into base_link or map. Send "
    "the cloud in the camera's frame, or provide TF and set sensor_frame. For a file, give --viewpoint."
)
UNITS = ((100.0, "millimetres", 0.001), (25.0, "centimetres", 0.01), (4.0, "tenths of a millimetre", 0.0001))
"""What ranges from so many metres up look like, and the `depth_scale` for that."""


def explain_no_objects(frame: Frame, settings: ViewSettings | None = None) -> str:
    """Return the likeliest reason why `find_views` finds nothing in a frame, and what to change.

    It looks at the frame several times over, so it is no call to make for every frame.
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
    if reason := _out_of_range(ranges, settings):
        return reason
    if len(points) < MIN_POINTS or point_spacing(points) > MAX_SPACING:
        return f"The cloud is too sparse, with {len(points)} points. Thin it to voxels of 1 cm at most."
    gridded = lay_on_grid(frame, settings.min_range)
    if gridded is None or _hidden_share(gridded) > MAX_HIDDEN:
        return NOT_AT_THE_ORIGIN
    if frame.up is not None and find_views(replace(frame, up=None, pose=None), settings):
        return (
            'The "up" that was given does not fit the scene. Check base_frame and TF: the frame of a depth '
            "image must be optical, with z forward."
        )
    if reason := _out_of_size(frame, settings):
        return reason
    if settings.segmenter == "network":
        return "The network sees no thing. Point the camera at some things, or hold one up."
    if supports := segment(gridded, settings).background.supports:
        distance = f"{supports[0].depth:.1f} m away"
        return f"A surface is in sight, {distance}, with nothing on it. Put a thing there, or hold one up."
    return (
        "No level surface is in sight, and nothing is held up. Point the camera down at a table or the "
        "floor. If it is on its side or upside down, set base_frame. For a shelf, a tote or a gripper, set "
        "views.segmenter to network."
    )


def _out_of_range(ranges: np.ndarray, settings: ViewSettings) -> str:
    nearest, median, farthest = np.quantile(ranges, (0.02, 0.5, 0.98)).tolist()
    if nearest > settings.max_range:
        units = (
            f"This looks like {name}: set depth_scale to {scale}."
            for least, name, scale in UNITS
            if nearest > least
        )
        remedy = next(units, "Move closer, or raise it. If they are really nearer, set depth_scale.")
        limit = f"views.max_range, {settings.max_range:g} m"
        return f"All points are beyond {limit}; most are at {median:.1f}. {remedy}"
    if farthest < settings.min_range:
        limit = f"views.min_range, {settings.min_range:g} m"
        return f"All points are nearer than {limit}; most are at {median:.2g}. Move back, or set depth_scale."
    return ""


def _hidden_share(gridded: GriddedFrame) -> float:
    """Return the share of the points that, seen from the sensor, lie well behind others."""
    if gridded.raster.is_image:
        return 0.0
    points = gridded.frame.points.reshape(-1, 3)
    x, y, z = gridded.raster.to_optical @ points[np.isfinite(points).all(axis=1) & points.any(axis=1)].T
    (across, down), ahead = gridded.grid.rays, z > 0
    rows, columns = (
        np.searchsorted(slopes[:-1], side[ahead] / z[ahead]) for slopes, side in ((down, y), (across, x))
    )
    nearest = np.full(gridded.grid.at_edge.shape, np.inf)
    np.minimum.at(nearest, (rows, columns), z[ahead])
    return 1 - np.count_nonzero(z[ahead] < 1.05 * nearest[rows, columns] + 0.02) / len(z)


def _out_of_size(frame: Frame, settings: ViewSettings) -> str:
    """Look again with each limit widened."""
    wider: dict[str, Any] = {
        "min_size": 0.0,
        "max_size": 3 * settings.max_size,
        "max_range": 2 * settings.max_range,
    }
    for name, word in (("min_size", "smaller"), ("max_range", "farther away"), ("max_size", "larger")):
        if count := len(find_views(frame, replace(settings, **{name: wider[name]}))):
            change = "Lower" if name == "min_size" else "Raise"
            things = "1 thing is" if count == 1 else f"{count} things are"
            limit = f"views.{name}, {getattr(settings, name):g} m"
            return f"{things} in sight, but {word} than {limit}. {change} it, or check depth_scale."
    return ""
