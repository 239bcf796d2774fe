"""The steps from a frame to its views. Each has a folder or a file, numbered in this order."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from object_views.frame import Frame
from object_views.segmentation.from_masks import views_of_masks
from object_views.segmentation.masks import Masks
from object_views.segmentation.step1_grid.gridding import GriddedFrame, lay_on_grid
from object_views.segmentation.step2_background.contrast import Contrast, measure_contrast
from object_views.segmentation.step2_background.support_planes import Background, find_background
from object_views.segmentation.step3_parts.foreground import measure_foreground
from object_views.segmentation.step3_parts.parts import measure_parts
from object_views.segmentation.step3_parts.patches import find_patches, label_convex_parts
from object_views.segmentation.step3_parts.relief import without_ripples
from object_views.segmentation.step4_joining.joining import join_into_things
from object_views.segmentation.step5_holes import fill_holes
from object_views.segmentation.step6_selection.selection import Things, select_things
from object_views.segmentation.step7_flat_things import add_flat_things
from object_views.segmentation.step8_views.views import make_views
from object_views.settings import ViewSettings
from object_views.view import View


class Segmentation(NamedTuple):
    """What is where on a grid."""

    background: Background
    contrast: Contrast
    things: Things


def find_views(
    frame: Frame, settings: ViewSettings | None = None, *, masks: Masks | None = None
) -> list[View]:
    """Return a view of each thing that lies on a surface or is held up, or of `masks`; from left to right.

    Views keep the frame's resolution and axes: their points are `frame.points.reshape(-1, 3)[view.indices]`,
    except that a pixel without depth gets an estimated point.
    """
    settings = settings or ViewSettings()
    if masks is not None or settings.segmenter == "network":
        return views_of_masks(frame, masks, settings)
    gridded = lay_on_grid(frame, settings.min_range)
    return views_of(segment(gridded, settings), gridded, settings) if gridded else []


def segment(gridded: GriddedFrame, settings: ViewSettings) -> Segmentation:
    """Steps 2 to 7: label the things on a grid."""
    frame, raster, grid, _ = gridded
    up = None if frame.up is None else raster.to_optical @ frame.up
    from_pose = frame.pose is not None and frame.up @ frame.pose[2, :3] > 0.99  # Not every z is up.
    background = find_background(grid, up, settings, sure=not from_pose)
    contrast = measure_contrast(grid, background, settings.max_size)

    foreground = measure_foreground(grid, background)
    patches = find_patches(foreground, contrast.colors)
    parts = without_ripples(measure_parts(foreground, label_convex_parts(foreground, patches)), background)

    parts, rims = join_into_things(foreground, parts, background, settings.max_size)
    parts, labels = fill_holes(foreground, parts, background, contrast)
    things = select_things(foreground, patches, parts, labels, rims, background, settings)
    add_flat_things(things, grid, background, contrast)
    return Segmentation(background, contrast, things)


def views_of(found: Segmentation, gridded: GriddedFrame, limits: ViewSettings | None = None) -> list[View]:
    """Step 8: cut the things out of a frame, but for those outside the `limits` of range and size."""
    frame, raster, grid, sensor = gridded
    views = [
        view for view in make_views(frame, raster, grid, *found) if not limits or _is_within(limits, view)
    ]
    return [sensor.from_optical(view) for view in views] if sensor else views


def _is_within(limits: ViewSettings, view: View) -> bool:
    assert view.box is not None
    in_range = np.linalg.norm(view.box.center) <= limits.max_range
    return bool(in_range and limits.min_size <= view.box.size.max() <= limits.max_size)
