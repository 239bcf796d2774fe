"""The steps from a frame to its views."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from object_views.crop import Crop
from object_views.frame import Frame
from object_views.segmentation.attachments import find_attachments, find_crumbs
from object_views.segmentation.boxes import fit_box
from object_views.segmentation.containers import Rim, fill_bottom, find_containers
from object_views.segmentation.cutting import Cutout, cut_out
from object_views.segmentation.footing import find_footing
from object_views.segmentation.grid import Grid, make_grid
from object_views.segmentation.holding import find_arms, find_held
from object_views.segmentation.occlusions import find_continuations
from object_views.segmentation.parts import Parts, join_parts, keep_parts, measure_parts
from object_views.segmentation.patches import find_convex_parts
from object_views.segmentation.raster import rasterize
from object_views.segmentation.room import Room, find_room
from object_views.segmentation.standing import find_standing, rises_above_noise
from object_views.segmentation.surface import Surface, measure_surface
from object_views.segmentation.surroundings import IMAGE_EDGE, find_surroundings
from object_views.settings import ViewSettings
from object_views.view import View


class _Found(NamedTuple):
    """An object on the grid. Its `base` is the height of the surface that it is seen to stand on."""

    label: int
    cells: np.ndarray
    base: float | None
    supported: bool
    truncated: bool


def find_views(frame: Frame, settings: ViewSettings | None = None) -> list[View]:
    """Return a view of each thing that stands on a surface or is held up, from left to right.

    Views keep the frame's resolution and axes: their points are `frame.points.reshape(-1, 3)[view.indices]`.
    """
    settings = settings or ViewSettings()
    raster = rasterize(frame)
    if raster is None:
        return []
    grid = make_grid(frame, raster, settings.min_range)
    room = find_room(grid, None if frame.up is None else raster.to_optical @ frame.up, settings)
    surface = measure_surface(grid, room)
    colored = frame.colors is not None
    parts = measure_parts(surface, find_convex_parts(surface, colored), colored)
    parts = keep_parts(parts, rises_above_noise(find_footing(parts, room)))
    if len(parts.area) == 0:
        return []
    parts, rims = _assemble(surface, parts, room, settings, colored)
    labels, objects = _select(surface, parts, rims, grid, room, settings)
    views = []
    for found in sorted(objects, key=lambda found: surface.placed[found.cells[::16], 0].mean()):
        cutout = cut_out(frame, raster, grid, labels, found.label, found.cells)
        if len(cutout.indices):
            views.append(_view(cutout, found, room.axes, raster.to_optical, _crop(frame, cutout)))
    return [view for view in views if _is_within_limits(view, settings)]


def _assemble(
    surface: Surface, parts: Parts, room: Room, settings: ViewSettings, colored: bool
) -> tuple[Parts, list[Rim]]:
    """Join convex parts into whole things."""
    rims, walls, contents = find_containers(surface, parts)
    parts = join_parts(parts, walls)
    parts = join_parts(parts, find_crumbs(parts))
    parts = join_parts(parts, find_continuations(surface, parts, settings.max_size))
    for _ in range(3):  # What a part is fixed to may itself be fixed to another.
        containers, contained = (
            parts.labels[[rim.cell for rim in rims]].tolist(),
            parts.labels[contents].tolist(),
        )
        pairs = find_attachments(surface, parts, find_footing(parts, room), containers, contained, colored)
        if not pairs:
            break
        parts = join_parts(parts, pairs)
    return parts, rims


def _select(
    surface: Surface, parts: Parts, rims: list[Rim], grid: Grid, room: Room, settings: ViewSettings
) -> tuple[np.ndarray, list[_Found]]:
    """Return the label of each cell, and the things among them that are objects."""
    footing = find_footing(parts, room)
    met = find_surroundings(surface, parts.labels, parts.border, grid.edges)
    standing = find_standing(surface, parts, footing, met, room, float(settings.max_size))
    standing &= np.linalg.norm(parts.center, axis=1) < settings.max_range + settings.max_size / 2
    standing &= ~find_arms(parts, footing, met)
    held = find_held(surface, parts, footing, met, room.axes[2], settings.hold_range)
    labels, objects = parts.labels.copy(), []
    if held is not None:
        standing[held.parts] = False
        labels[held.cells] = len(standing)
        objects.append(
            _Found(len(standing), held.cells, None, False, bool((met[held.cells] == IMAGE_EDGE).any()))
        )
    for rim in rims:
        if standing[parts.labels[rim.cell]]:
            fill_bottom(surface, labels, room.axes, rim)
    for part in np.flatnonzero(standing).tolist():
        cells = parts.cells(part)
        base = parts.low[part, 2] - footing.bottom[part] if footing.grounded[part] else None
        objects.append(_Found(part, cells, base, True, bool((met[cells] == IMAGE_EDGE).any())))
    return labels, objects


def _crop(frame: Frame, cutout: Cutout) -> Crop | None:
    if frame.points.ndim != 3 or cutout.mask is None:
        return None
    rows, columns = np.divmod(cutout.indices, frame.points.shape[1])
    if cutout.mask.shape != (np.ptp(rows) + 1, np.ptp(columns) + 1):
        return None
    return Crop.around(cutout.mask, columns.min(), rows.min(), frame.points.shape, frame.colors)


def _view(
    cutout: Cutout, found: _Found, room_axes: np.ndarray, to_optical: np.ndarray, crop: Crop | None
) -> View:
    axes = room_axes @ to_optical
    box = fit_box(cutout.points, axes, found.base)
    x, y, z = to_optical @ box.center
    return View(
        cutout.points,
        cutout.colors,
        mask=cutout.mask,
        viewpoint=np.zeros(3),
        up=axes[2],
        indices=cutout.indices,
        box=box,
        supported=found.supported,
        truncated=found.truncated,
        off_axis=float(np.arctan2(np.hypot(x, y), z)),
        crop=crop,
    )


def _is_within_limits(view: View, settings: ViewSettings) -> bool:
    assert view.box is not None
    in_range = np.linalg.norm(view.box.center) <= settings.max_range
    return bool(in_range and settings.min_size <= view.box.size.max() <= settings.max_size)
