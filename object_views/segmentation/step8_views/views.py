"""The views of the things on a grid."""

from __future__ import annotations

import numpy as np

from object_views.crop import Crop
from object_views.frame import Frame
from object_views.segmentation.step1_grid.grid import Grid
from object_views.segmentation.step1_grid.raster import Raster
from object_views.segmentation.step2_background.contrast import Contrast
from object_views.segmentation.step2_background.support_planes import Background
from object_views.segmentation.step6_selection.selection import Things
from object_views.segmentation.step8_views.boxes import fit_box
from object_views.segmentation.step8_views.cutting import take_points
from object_views.segmentation.step8_views.extents import fill_depths, find_windows
from object_views.view import View


def make_views(
    frame: Frame, raster: Raster, grid: Grid, background: Background, contrast: Contrast, things: Things
) -> list[View]:
    """Return a view of each chosen thing, from left to right."""
    axes, lies_on = background.axes @ raster.to_optical, np.full(things.count, -1)
    lies_on[list(things.chosen)] = [thing.lies_on for thing in things.chosen.values()]
    depths = fill_depths(grid, things.labels, lies_on, contrast.support, background.planes)
    windows = find_windows(things.labels, things.count).tolist()
    views = []
    for label, thing in sorted(things.chosen.items(), key=lambda item: sum(windows[item[0]][2:])):
        top, bottom, left, right = windows[label]
        if top > bottom:
            continue
        cutout = take_points(frame, raster, grid, things.labels, depths, label, (top, bottom, left, right))
        if not len(cutout.indices):
            continue
        box = fit_box(cutout.points, axes, thing.base)
        x, y, z = (raster.to_optical @ box.center).tolist()
        crop = None
        if raster.is_image and cutout.mask is not None:
            crop = Crop.around(cutout.mask, *cutout.corner, frame.points.shape, frame.colors)
        views.append(
            View(
                cutout.points,
                cutout.colors,
                mask=cutout.mask,
                viewpoint=np.zeros(3),
                up=axes[2],
                indices=cutout.indices,
                box=box,
                supported=thing.supported,
                truncated=bool(grid.at_edge[(top, bottom), (left, right)].any()),
                off_axis=float(np.arctan2(np.hypot(x, y), z)),
                crop=crop,
            )
        )
    return views
