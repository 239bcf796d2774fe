"""From masks to views, whichever segmenter drew them."""

from __future__ import annotations

from functools import cached_property, lru_cache

import cv2
import numpy as np
from scipy.ndimage import find_objects

from object_views.crop import Crop
from object_views.grid.grid import SAME_SURFACE, Grid
from object_views.segmentation.boxes import SAMPLES, fit_box
from object_views.segmentation.depths import own_depth
from object_views.segmentation.network import COARSE
from object_views.segmentation.surfaces import FLATNESS, down_to_support, find_level_plane, level_axes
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
        self.plane, self._axes = level_axes(grid, find_level_plane(grid, level))

    def views(self, labels: np.ndarray, limits: ViewSettings | None, whole: bool = False) -> list[View]:
        """Return a view for each of the (H, W) `labels`, within the `limits`, from left to right."""
        windows = [(window, label) for label, window in enumerate(find_objects(labels), 1) if window]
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
        around = self._points_around(mask, window)
        depth = own_depth(grid.pixels.depth[window], mask, RIM * grid.step, grid.pixels.rays[1])
        if depth is None:  # Glass, or something black.
            depth = mask * np.float32(np.median(around[:, 2]) if len(around) > np.sqrt(mask.size) else 0)
        indices, points, kept = self._points(depth, window, whole)
        if not len(indices):
            return None
        box, around = (
            fit_box(self._above_the_surface(points), self._axes @ rotation.T),
            around @ rotation.T + position,
        )
        is_held = cv2.mean(self._held[window], mask.view(np.uint8))[0] > 127 and bool(
            abs(self._heights(box.corners()).min()) > LIFTED
        )
        box = box if is_held else down_to_support(box, around)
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

    def _points_around(self, mask: np.ndarray, window: Window) -> np.ndarray:
        """Return (N, 3) a sample of the points beside a mask, in optical axes."""
        pixels, margin = self.grid.pixels, AROUND * self.grid.step
        top, left = (max(part.start - margin, 0) for part in window)
        free = pixels.depth[top : window[0].stop + margin, left : window[1].stop + margin] > 0
        free[
            window[0].start - top : window[0].stop - top, window[1].start - left : window[1].stop - left
        ] &= ~mask
        step = max(self.grid.step, int(np.sqrt(free.size / 400)))
        rows, columns = np.nonzero(free[::step, ::step])
        return pixels.points(top + step * rows, left + step * columns)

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
        is_measured = depth == measured
        kept = (depth > 0) & (is_measured | (grid.colored_holes & (whole | (measured == 0))))
        indices = _pixel_numbers(grid.raster.shape)[window][kept]
        estimated = np.flatnonzero(~is_measured[kept])
        rows, columns = np.divmod(indices[estimated], grid.raster.shape[1])
        indices = indices if grid.is_image else self._point_of_pixel[indices]
        points = points.take(indices, axis=0)
        optical = grid.pixels.points(rows, columns, depth[rows - window[0].start, columns - window[1].start])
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


@lru_cache(2)
def _pixel_numbers(shape: tuple[int, int]) -> np.ndarray:
    return np.arange(shape[0] * shape[1]).reshape(shape)
