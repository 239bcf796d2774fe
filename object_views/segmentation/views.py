"""From masks to views, whichever segmenter drew them."""

from __future__ import annotations

from functools import cached_property

import cv2
import numpy as np
from scipy.ndimage import find_objects

from object_views.box import Box
from object_views.crop import Crop
from object_views.grid.grid import SAME_SURFACE, Grid
from object_views.segmentation.depths import own_depth
from object_views.segmentation.network import COARSE, Prediction
from object_views.segmentation.step8_views.boxes import fit_box
from object_views.segmentation.surfaces import down_to_support, find_level_plane, level_axes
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
    """Cuts views out of one frame. The network's `prediction` tells what is held, and what is level."""

    def __init__(self, grid: Grid, prediction: Prediction) -> None:
        self.grid, scale = grid, COARSE * grid.step
        padded = np.pad((255 * prediction.held).astype(np.uint8), ((0, 1), (0, 1)), "edge")
        self._held = cv2.resize(padded, None, fx=scale, fy=scale, interpolation=cv2.INTER_NEAREST)
        self.plane = find_level_plane(grid, prediction.level)
        self._axes = level_axes(grid, self.plane)

    def views(self, labels: np.ndarray, limits: ViewSettings | None = None) -> list[View]:
        """Return a view for each of the (H, W) `labels`, within the `limits`, from left to right."""
        windows = [(window, label) for label, window in enumerate(find_objects(labels), 1) if window]
        windows.sort(key=lambda each: each[0][1].start + each[0][1].stop)
        views = (self._view(labels[window] == label, window, limits) for window, label in windows)
        return [view for view in views if view is not None]

    def view(self, mask: np.ndarray) -> View | None:
        """Return the view of an (H, W) mask; None if there is no depth in it or round it."""
        left, top, width, height = cv2.boundingRect(mask.view(np.uint8))
        window = np.s_[top : top + height, left : left + width]
        return self._view(mask[window].copy(), window, None) if width else None

    def _view(self, mask: np.ndarray, window: Window, limits: ViewSettings | None) -> View | None:
        grid, (rotation, position) = self.grid, self.grid.sensor
        around = self._points_around(mask, window)
        depth = own_depth(grid.pixels.depth[window], mask, RIM * grid.step, grid.pixels.rays[1])
        if depth is None:  # Glass, or something black.
            depth = mask * np.float32(np.median(around[:, 2]) if len(around) > np.sqrt(mask.size) else 0)
        indices, points, kept = self._points(depth, window)
        if not len(indices):
            return None
        box, around = fit_box(points, self._axes @ rotation.T, np.nan), around @ rotation.T + position
        is_held = bool(self._held[window][mask].mean() > 127) and self._is_lifted(box)
        box = box if is_held else down_to_support(box, around)
        center = (box.center - position) @ rotation
        if limits and not _is_within(limits, float(np.linalg.norm(center)), box.size.max(), is_held):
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
            None if colors is None else colors.reshape(-1, 3).take(indices, axis=0),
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
        )

    def _is_lifted(self, box: Box) -> bool:
        if self.plane is None:
            return True
        corners = (box.corners() - self.grid.sensor.position) @ self.grid.sensor.rotation
        return bool(abs((corners @ self.plane[:3]).min() + self.plane[3]) > LIFTED)

    def _points_around(self, mask: np.ndarray, window: Window) -> np.ndarray:
        """Return (N, 3) a sample of the points beside a mask, in optical axes."""
        pixels, margin = self.grid.pixels, AROUND * self.grid.step
        top, left = (max(part.start - margin, 0) for part in window)
        free = pixels.depth[top : window[0].stop + margin, left : window[1].stop + margin] > 0
        free[
            window[0].start - top : window[0].stop - top, window[1].start - left : window[1].stop - left
        ] &= ~mask
        step = max(self.grid.step, int(np.sqrt(free.size / 1000)))
        rows, columns = np.nonzero(free[::step, ::step])
        return pixels.points(top + step * rows, left + step * columns)

    def _points(self, depth: np.ndarray, window: Window) -> tuple[np.ndarray, np.ndarray, np.ndarray | None]:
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
        is_measured = depth == grid.pixels.depth[window]
        kept = (depth > 0) & (grid.colored_holes | is_measured)
        rows, columns = np.divmod(np.flatnonzero(kept), kept.shape[1])
        rows, columns = rows + window[0].start, columns + window[1].start
        indices = rows * grid.raster.shape[1] + columns
        if not grid.is_image:
            indices = self._point_of_pixel[indices]
        points, estimated = points.take(indices, axis=0), np.flatnonzero(~is_measured[kept])
        optical = grid.pixels.points(rows[estimated], columns[estimated], depth[kept & ~is_measured])
        points[estimated] = optical @ grid.sensor.rotation.T + grid.sensor.position
        return indices, points, kept

    @cached_property
    def _point_of_pixel(self) -> np.ndarray:
        return self.grid.labels_of_pixels(np.arange(1, self.grid.frame.points.size // 3 + 1)).ravel() - 1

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


def _is_within(limits: ViewSettings, distance: float, longest_side: float, is_held: bool) -> bool:
    reach = min(limits.hold_range, limits.max_range) if is_held else limits.max_range
    return limits.min_range <= distance <= reach and limits.min_size <= longest_side <= limits.max_size
