"""The whole of the first step."""

from __future__ import annotations

from typing import NamedTuple

from object_views.frame import Frame
from object_views.segmentation.step1_grid.axes import SensorPose, find_sensor_pose
from object_views.segmentation.step1_grid.grid import Grid, make_grid
from object_views.segmentation.step1_grid.raster import Raster, rasterize


class GriddedFrame(NamedTuple):
    """A `frame` with its sensor at the origin. If it had to be moved there, `sensor` leads back."""

    frame: Frame
    raster: Raster
    grid: Grid
    sensor: SensorPose | None


def lay_on_grid(frame: Frame, min_range: float) -> GriddedFrame | None:
    """Return `frame` with its grid, or None if next to nothing lies before the camera."""
    if sensor := find_sensor_pose(frame):
        frame = sensor.to_optical(frame)
    raster = rasterize(frame)
    return raster and GriddedFrame(frame, raster, make_grid(frame, raster, min_range), sensor)
