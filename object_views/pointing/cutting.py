"""A view of what is pointed at, whether or not segmentation takes it for an object."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

import numpy as np

from object_views.frame import Frame
from object_views.pointing.pointer import Pointer
from object_views.pointing.regions import region_at, region_in_box
from object_views.segmentation.finder import Segmentation, segment, views_of
from object_views.segmentation.step1_grid.gridding import GriddedFrame, lay_on_grid
from object_views.segmentation.step6_selection.selection import Thing, Things
from object_views.settings import ViewSettings
from object_views.view import View

MAX_MISS = 0.1
"""A point farther than this many metres from the depth that the camera sees there is on nothing in sight."""


def find_target(
    frame: Frame,
    views: Mapping[int, View],
    *,
    pixel: Sequence[float] | None = None,
    box: Sequence[float] | None = None,
    point: Sequence[float] | None = None,
) -> int | None:
    """Return the id of the one of a frame's `views` that is pointed at, if any. See `cut_out`."""
    return Pointer.into(frame, pixel, box, point).choose(views)


def cut_out(
    frame: Frame,
    settings: ViewSettings | None = None,
    *,
    pixel: Sequence[float] | None = None,
    box: Sequence[float] | None = None,
    point: Sequence[float] | None = None,
) -> View | None:
    """Return a view of what is pointed at; None if nothing stands out there, or nothing there has depth.

    Args:
        pixel: (u, v) in the frame as the camera sent it.
        box: Left, top, right and bottom, in the same pixels, drawn closely round the thing.
        point: (x, y, z) on its surface, in the axes of the frame's points.
    """
    pointer, settings = Pointer.into(frame, pixel, box, point), settings or ViewSettings()
    if (gridded := lay_on_grid(frame, settings.min_range)) is None:
        return None
    found = segment(gridded, settings)
    region = region_of(pointer, gridded, found, settings)
    return None if region is None else view_of(region, gridded, found)


def region_of(
    pointer: Pointer, gridded: GriddedFrame, found: Segmentation, settings: ViewSettings
) -> np.ndarray | None:
    """Return (h, w) the cells of the thing that is pointed at."""
    grid = gridded.grid
    if pointer.box is not None:
        (top, left), (bottom, right) = (
            _cell_of_pixel(p, gridded) for p in (pointer.box[:2], pointer.box[2:] - 1)
        )
        return region_in_box(np.s_[top : bottom + 1, left : right + 1], grid, found)
    if pointer.pixel is not None:
        return region_at(_cell_of_pixel(pointer.pixel, gridded), grid, found, settings.max_size)
    assert pointer.point is not None
    point = (
        (pointer.point - gridded.sensor.position) @ gridded.sensor.rotation
        if gridded.sensor
        else pointer.point
    )
    x, y, z = gridded.raster.to_optical @ point
    if z <= 0:
        return None
    cell = _cell_of_ray(x / z, y / z, gridded)
    if grid.points[cell][2] > 0 and abs(grid.points[cell][2] - z) > MAX_MISS:
        return None
    return region_at(cell, grid, found, settings.max_size)


def view_of(region: np.ndarray, gridded: GriddedFrame, found: Segmentation) -> View | None:
    """Return the view of some cells. If most have no depth, they get that of the surface behind them."""
    behind, measured = found.contrast.support[region], gridded.grid.points[region, 2] > 0
    lies_on = max(int(behind.max()), 0) if measured.mean() < 0.5 and found.background.supports else -1
    thing = Things(np.where(region, 0, -1).astype(np.int32), 1, {0: Thing(lies_on=lies_on)}, found.things.low)
    return next(iter(views_of(found._replace(things=thing), gridded)), None)


def _cell_of_pixel(pixel: np.ndarray, gridded: GriddedFrame) -> tuple[int, int]:
    row, column = (pixel[::-1] - gridded.grid.origin) // gridded.grid.step
    height, width = gridded.grid.at_edge.shape
    return int(np.clip(row, 1, height - 2)), int(np.clip(column, 1, width - 2))


def _cell_of_ray(across: float, down: float, gridded: GriddedFrame) -> tuple[int, int]:
    columns, rows = gridded.grid.rays
    return int(np.abs(rows - down).argmin()), int(np.abs(columns - across).argmin())
