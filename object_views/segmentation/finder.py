"""From a frame to its views."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from object_views.crop import Crop
from object_views.frame import Frame, as_colors
from object_views.grid.grid import Grid
from object_views.light import white_of
from object_views.segmentation.masks import Masks, Outlines, as_labels, as_mask
from object_views.segmentation.network import predict
from object_views.segmentation.views import ViewCutter
from object_views.settings import ViewSettings
from object_views.surfaces import Surface, find_surfaces
from object_views.view import View


@dataclass(frozen=True, eq=False)
class Segmentation:
    """What is where in a frame. `held` and `level` are as in the network's `Prediction`."""

    grid: Grid
    outlines: Outlines
    held: np.ndarray
    level: np.ndarray

    @classmethod
    def of(cls, grid: Grid) -> Segmentation:
        prediction = predict(grid.cells)
        return cls(grid, Outlines.of(prediction, grid.cells), prediction.held, prediction.level)

    @cached_property
    def cutter(self) -> ViewCutter:
        return ViewCutter(self.grid, self.held, self.level)

    @cached_property
    def surfaces(self) -> list[Surface]:
        return find_surfaces(self.grid, self.level, self.cutter.axes[2])

    def views(self, limits: ViewSettings | None, labels: np.ndarray | None = None) -> list[View]:
        """Cut along the outlines, or along `labels` that have the shape of the frame's points."""
        if labels is None:
            return self.cutter.views(self.outlines.in_pixels(self.grid), limits)
        return self.cutter.views(self.grid.labels_of_pixels(labels), limits, whole=True)


class NetworkSegmenter:
    """The default segmenter: a small network that was trained on simulated scenes."""

    def segment(self, frame: Frame) -> np.ndarray:
        """Return a label image, or for a cloud without pixels a label for each point."""
        if (grid := Grid.of(frame)) is None:
            return np.zeros(frame.points.shape[:-1], np.uint16)
        return grid.labels_of_points(Segmentation.of(grid).outlines.in_pixels(grid))


def find_views(
    frame: Frame, settings: ViewSettings | None = None, *, masks: Masks | None = None
) -> list[View]:
    """Return a view of each thing in a frame, from left to right. `masks` take the default segmenter's place.

    Views keep the frame's resolution and axes: their points are `frame.points.reshape(-1, 3)[view.indices]`,
    except that a pixel without depth gets an estimated point. So does one that `masks` give to a thing
    although it has the depth of what is behind.
    """
    labels = None if masks is None else as_labels(masks, frame.points.shape[:-1])
    grid = Grid.of(frame)
    return Segmentation.of(grid).views(settings or ViewSettings(), labels) if grid else []


def view_of_mask(source: Frame | np.ndarray, mask: np.ndarray) -> View:
    """As `View.from_mask`. Where a frame has no depth in or round the mask, the view has only colours."""
    frame = source if isinstance(source, Frame) else None
    picture = frame.colors if frame else as_colors(source)
    mask = as_mask(mask, (source.points if isinstance(source, Frame) else np.asarray(source)).shape[:-1])
    if not mask.any():
        raise ValueError("a mask needs at least one true pixel, got none")
    grid = frame and Grid.of(frame)
    if grid and (view := Segmentation.of(grid).cutter.view(grid.labels_of_pixels(mask), whole=True)):
        return view
    if picture is None or picture.ndim != 3:
        raise ValueError("there is no depth in or round the mask, and no (H, W, 3) picture")
    left, top, width, height = cv2.boundingRect(mask.view(np.uint8))
    layout = mask[top : top + height, left : left + width]
    crop = Crop.around(layout, left, top, mask.shape, picture)
    return View(
        colors=picture[mask], mask=layout, indices=np.flatnonzero(mask), crop=crop, white=white_of(picture)
    )
