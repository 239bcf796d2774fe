"""A view of what is pointed at, whether or not segmentation takes it for an object."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

import numpy as np

from object_views.frame import Frame
from object_views.grid.grid import Grid
from object_views.pointing.pointer import Pointer
from object_views.pointing.regions import region_at, region_in_box
from object_views.segmentation.finder import Segmentation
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
    if (grid := Grid.of(frame)) is None:
        return None
    found = Segmentation.of(grid)
    region = region_of(pointer, found, settings)
    return None if region is None else view_of(region, found)


def region_of(pointer: Pointer, found: Segmentation, settings: ViewSettings) -> np.ndarray | None:
    """Return (h, w) the cells of the thing that is pointed at."""
    grid = found.grid
    if pointer.box is not None:
        (top, left), (bottom, right) = (
            _cell(pixel, grid) for pixel in (pointer.box[:2], pointer.box[2:] - 1)
        )
        return region_in_box(np.s_[top : bottom + 1, left : right + 1], found)
    if pointer.pixel is not None:
        return region_at(_cell(pointer.pixel, grid), found, settings.max_size)
    assert pointer.point is not None
    x, y, z = (pointer.point - grid.sensor.position) @ grid.sensor.rotation
    if z <= 0:
        return None
    cell = _cell((np.array([x, y]) / z - grid.raster.rays[::2]) / grid.raster.rays[1::2] + 0.5, grid)
    if (depth := grid.cells.depth[cell]) > 0 and abs(depth - z) > MAX_MISS:
        return None
    return region_at(cell, found, settings.max_size)


def view_of(region: np.ndarray, found: Segmentation) -> View | None:
    """Return the view of some cells."""
    return found.cutter.view(found.grid.to_pixels(region * np.uint8(255)) > 127)


def _cell(pixel: np.ndarray, grid: Grid) -> tuple[int, int]:
    row, column = np.clip(pixel[::-1] // grid.step, 0, np.subtract(grid.cells.depth.shape, 1))
    return int(row), int(column)
