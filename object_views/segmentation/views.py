"""From masks to views, whichever segmenter drew them."""

from __future__ import annotations

from functools import cached_property

import cv2
import numpy as np

from object_views.crop import Crop
from object_views.grid.grid import SAME_SURFACE, Grid
from object_views.kernel import kernel
from object_views.light import white_of
from object_views.segmentation.boxes import (
    FLATNESS,
    SAMPLES,
    down_to_support,
    find_level_plane,
    fit_box,
    level_axes,
)
from object_views.segmentation.depths import own_depth
from object_views.segmentation.network import COARSE
from object_views.settings import ViewSettings
from object_views.view import View

Window = tuple[slice, slice]

RIM = 2
"""Within so many cells of a mask's outline, the depth may be that of what is behind the thing."""
AROUND = 8
"""So many cells round a thing are searched for what it stands on."""
LIFTED = 0.03
"""A thing that is less than so many metres above the level surface is not held up, even if it is gripped."""
BLIND_BAND = 0.25
"""The share of half an image, at most, that may have no depth along an edge."""
EDGE = 3
"""A thing within so many cells of the image's edge is cut by it."""


class ViewCutter:
    """Cuts views out of one frame. `held` and `level` are as in the network's `Prediction` for it.

    Where a mask spills over, a pixel has the depth of what is behind the thing. It is left out, unless the
    view is to be `whole`: then it gets an estimated point, as a pixel without depth does.
    """

    def __init__(self, grid: Grid, held: np.ndarray, level: np.ndarray) -> None:
        self.grid, scale = grid, COARSE * grid.step
        padded = np.pad((255 * held).astype(np.uint8), ((0, 1), (0, 1)), "edge")
        self._held = cv2.resize(padded, None, fx=scale, fy=scale, interpolation=cv2.INTER_NEAREST)
        self.plane, self.axes = level_axes(grid, find_level_plane(grid, level))

    def views(self, labels: np.ndarray, limits: ViewSettings | None, whole: bool = False) -> list[View]:
        """Return a view for each of the (H, W) `labels`, within the `limits`, from left to right."""
        bounds = enumerate(_bounds(labels)[1:].tolist(), 1)
        windows = [(np.s_[top:bottom, left:right], k) for k, (top, left, bottom, right) in bounds if right]
        windows.sort(key=lambda each: each[0][1].start + each[0][1].stop)
        views = (self._view(labels[window] == label, window, limits, whole) for window, label in windows)
        return [view for view in views if view is not None]

    def view(self, mask: np.ndarray, whole: bool = False) -> View | None:
        """Return the view of an (H, W) mask; None if there is no depth in it or round it."""
        left, top, width, height = cv2.boundingRect(mask.view(np.uint8))
        window = np.s_[top : top + height, left : left + width]
        return self._view(mask[window].copy(), window, None, whole) if width else None

    def _view(
        self, mask: np.ndarray, window: Window, limits: ViewSettings | None, whole: bool
    ) -> View | None:
        grid, (rotation, position) = self.grid, self.grid.sensor
        corner = window[0].start, window[1].start
        around = _points_around(grid.pixels.depth, grid.pixels.rays, mask, *corner, grid.step)
        depth = own_depth(grid.pixels.depth[window], mask, RIM * grid.step, grid.pixels.rays[1])
        if depth is None:  # Glass, or something black.
            depth = mask * np.float32(np.median(around[:, 2]) if len(around) > np.sqrt(mask.size) else 0)
        indices, points, kept = self._points(depth, window, whole)
        if not len(indices):
            return None
        box = fit_box(self._above_the_surface(points), self.axes @ rotation.T)
        is_held = cv2.mean(self._held[window], mask.view(np.uint8))[0] > 127 and bool(
            abs(self._heights(box.corners()).min()) > LIFTED
        )
        box = box if is_held else down_to_support(box, around @ rotation.T + position)
        center = (box.center - position) @ rotation
        if limits and not limits.allow(float(np.linalg.norm(center)), box.size.max(), is_held):
            return None
        crop, layout = None, None
        if kept is not None:
            x, y, width, height = cv2.boundingRect(kept.view(np.uint8))
            layout = kept[y : y + height, x : x + width]
            if grid.is_image:
                crop = Crop.around(
                    layout, window[1].start + x, window[0].start + y, grid.raster.shape, grid.frame.colors
                )
        colors = grid.frame.colors
        return View(
            points,
            None if colors is None else _colors_at(colors.reshape(-1, 3), indices),
            mask=layout,
            viewpoint=position,
            up=box.axes[:, 2],
            indices=indices,
            box=box,
            supported=not is_held,
            truncated=any(
                part.start < low or part.stop > high
                for part, (low, high) in zip(window, self._uncut, strict=True)
            ),
            off_axis=float(np.arctan2(np.hypot(*center[:2]), center[2])),
            crop=crop,
            white=self._white,
        )

    def _above_the_surface(self, points: np.ndarray) -> np.ndarray:
        """Return a sample without the strip of surface that a mask takes along, unless its thing is flat."""
        points = points[:: 1 + len(points) // SAMPLES]
        above = abs(self._heights(points)) > FLATNESS
        return points.compress(above, axis=0) if 2 * np.count_nonzero(above) > len(above) else points

    def _heights(self, points: np.ndarray) -> np.ndarray:
        if self.plane is None:
            return np.full(len(points), np.inf)
        up = self.grid.sensor.rotation @ self.plane[:3]
        return points @ up + (self.plane[3] - self.grid.sensor.position @ up)

    def _points(
        self, depth: np.ndarray, window: Window, whole: bool
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray | None]:
        """Return the indices and the points that have a thing's `depth`, and their pixels, if any."""
        grid, points = self.grid, self.grid.frame.points.reshape(-1, 3)
        if grid.raster.spacing:
            image = np.zeros(grid.raster.shape, np.float32)
            image[window] = depth
            expected = grid.labels_of_points(image).ravel()
            indices = np.flatnonzero(expected)
            own = (points[indices] - grid.sensor.position) @ grid.sensor.rotation[:, 2]
            indices = indices[abs(own - expected[indices]) < SAME_SURFACE * own + 2 * grid.raster.spacing]
            return indices, points[indices], None
        measured = grid.pixels.depth[window]
        kept = (depth > 0) & ((depth == measured) | (grid.colored_holes & (whole | (measured == 0))))
        corner, pose = (window[0].start, window[1].start), np.column_stack(grid.sensor).copy()
        pixels = _pixel_numbers(kept, *corner, grid.raster.shape[1])
        if not grid.is_image:  # Its holes have no colour, so each kept pixel has a point.
            return (indices := self._point_of_pixel[pixels]), points.take(indices, axis=0), kept
        return (
            pixels,
            _points_at(points, depth, kept, *corner, grid.pixels.depth, grid.pixels.rays, pose),
            kept,
        )

    @cached_property
    def _point_of_pixel(self) -> np.ndarray:
        return self.grid.labels_of_pixels(np.arange(1, self.grid.frame.points.size // 3 + 1)).ravel() - 1

    @cached_property
    def _white(self) -> np.ndarray | None:
        return None if self.grid.frame.colors is None else white_of(self.grid.frame.colors)

    @cached_property
    def _uncut(self) -> list[tuple[int, int]]:
        """The rows and the columns that are clear of the image's edge.

        The edge is where the depth ends, if that is near the end of the image, as with a stereo blind band.
        """
        cells, limits = self.grid.cells, []
        for axis, (first_ray, pitch) in ((1, cells.rays[2:]), (0, cells.rays[:2])):
            seen, middle = np.array(cells.depth.any(axis=axis)), -first_ray / pitch
            first, end = int(seen.argmax()), len(seen) - int(seen[::-1].argmax())
            near_the_end = (1 - BLIND_BAND) * max(middle, len(seen) - middle)
            low = first + EDGE if middle - first > near_the_end else int(self.grid.is_image)
            high = end - EDGE if end - middle > near_the_end else len(seen) + 1 - 2 * self.grid.is_image
            limits.append((low * self.grid.step, high * self.grid.step))
        return limits


@kernel
def _bounds(labels: np.ndarray) -> np.ndarray:
    """Return each label's top, left, bottom and right. The last is 0 for an absent one."""
    bounds = np.zeros((int(labels.max()) + 1, 4), np.int64)
    bounds[:, :2] = labels.size
    for v in range(labels.shape[0]):
        start = 0
        for u in range(1, labels.shape[1] + 1):
            if u == labels.shape[1] or labels[v, u] != labels[v, start]:
                own = bounds[labels[v, start]]
                own[0], own[1], own[2], own[3] = min(own[0], v), min(own[1], start), v + 1, max(own[3], u)
                start = u
    return bounds


@kernel
def _points_around(
    depth: np.ndarray, rays: np.ndarray, mask: np.ndarray, top: int, left: int, cell: int
) -> np.ndarray:
    """Return (N, 3) a sample of the points beside a mask that begins at `top` and `left`, in optical axes."""
    (height, width), margin = mask.shape, AROUND * cell
    rows = np.arange(max(top - margin, 0), min(top + height + margin, depth.shape[0]))
    columns = np.arange(max(left - margin, 0), min(left + width + margin, depth.shape[1]))
    step = max(cell, int(np.sqrt(len(rows) * len(columns) / 400)))
    points, count = np.empty((len(rows[::step]) * len(columns[::step]), 3)), 0
    for v in rows[::step]:
        for u in columns[::step]:
            z = np.float64(depth[v, u])
            if z > 0 and not (0 <= v - top < height and 0 <= u - left < width and mask[v - top, u - left]):
                points[count] = ((rays[0] + rays[1] * u) * z, (rays[2] + rays[3] * v) * z, z)
                count = count + 1
    return points[:count]


@kernel
def _pixel_numbers(mask: np.ndarray, top: int, left: int, width: int) -> np.ndarray:
    numbers, count = np.empty(mask.size, np.int64), 0
    for v in range(mask.shape[0]):
        for u in range(mask.shape[1]):
            numbers[count] = (top + v) * width + left + u
            count += mask[v, u]
    return numbers[:count]


@kernel
def _points_at(
    points: np.ndarray,
    depth: np.ndarray,
    mask: np.ndarray,
    top: int,
    left: int,
    measured: np.ndarray,
    rays: np.ndarray,
    pose: np.ndarray,
) -> np.ndarray:
    """Return the frame's `points` under a mask. Estimate them where `depth` is not as `measured`."""
    own, count = np.empty((np.count_nonzero(mask), 3), np.float32), 0
    for v in range(top, top + mask.shape[0]):
        for u in range(left, left + mask.shape[1]):
            if not mask[v - top, u - left]:
                continue
            z, pixel = depth[v - top, u - left], v * measured.shape[1] + u
            if z == measured[v, u]:
                for k in range(3):
                    own[count, k] = points[pixel, k]
            else:
                x, y = (rays[0] + rays[1] * u) * z, (rays[2] + rays[3] * v) * z
                for k in range(3):
                    own[count, k] = pose[k, 0] * x + pose[k, 1] * y + pose[k, 2] * z + pose[k, 3]
            count += 1
    return own


@kernel
def _colors_at(colors: np.ndarray, indices: np.ndarray) -> np.ndarray:
    """As `colors[indices]`, which NumPy takes several times as long for."""
    own = np.empty((len(indices), 3), np.uint8)
    for row, index in enumerate(indices):
        for k in range(3):
            own[row, k] = colors[index, k]
    return own
