"""Views of masks: the user's, or the network's."""

from __future__ import annotations

import cv2
import numpy as np

from object_views.arrays import as_colors
from object_views.crop import Crop
from object_views.frame import Frame
from object_views.grid.grid import Grid
from object_views.segmentation.masks import Masks, Outlines, as_labels, as_mask
from object_views.segmentation.network import predict
from object_views.segmentation.views import ViewCutter
from object_views.settings import ViewSettings
from object_views.view import View


def views_of_masks(frame: Frame, masks: Masks | None, limits: ViewSettings) -> list[View]:
    """Without `masks`, those of `NetworkSegmenter`, for which the network need not run twice."""
    given = None if masks is None else as_labels(masks, frame.points.shape[:-1])
    if (grid := Grid.of(frame)) is None:
        return []
    prediction = predict(grid.cells)
    labels = (
        Outlines.of(prediction, grid.cells).in_pixels(grid) if given is None else grid.labels_of_pixels(given)
    )
    return ViewCutter(grid, prediction).views(labels, limits)


def view_of_mask(source: Frame | np.ndarray, mask: np.ndarray) -> View:
    """As `View.from_mask`. Where a frame has no depth in or round the mask, the view has only colours."""
    frame = source if isinstance(source, Frame) else None
    picture = frame.colors if frame else as_colors(source)
    mask = as_mask(mask, (source.points if isinstance(source, Frame) else np.asarray(source)).shape[:-1])
    if not mask.any():
        raise ValueError("a mask needs at least one true pixel, got none")
    grid = frame and Grid.of(frame)
    if grid and (view := ViewCutter(grid, predict(grid.cells)).view(grid.labels_of_pixels(mask))):
        return view
    if picture is None or picture.ndim != 3:
        raise ValueError("there is no depth in or round the mask, and no (H, W, 3) picture")
    left, top, width, height = cv2.boundingRect(mask.view(np.uint8))
    layout = mask[top : top + height, left : left + width]
    crop = Crop.around(layout, left, top, mask.shape, picture)
    return View(colors=picture[mask], mask=layout, indices=np.flatnonzero(mask), crop=crop)
