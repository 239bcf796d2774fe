"""Which parts are things that stand on a surface, and not furniture, noise or something in the air."""

from __future__ import annotations

import numpy as np

from object_views.kernel import kernel
from object_views.segmentation.footing import Footing, hides_its_base
from object_views.segmentation.legs import find_legs
from object_views.segmentation.parts import Parts
from object_views.segmentation.room import Room
from object_views.segmentation.surface import Surface
from object_views.segmentation.surroundings import is_cut

MIN_CELLS, MIN_CUT_CELLS = 45, 350
"""Less than this cannot be told from noise; or, at the image's edge, from the corner of something large."""
MIN_RELIEF = 1.7
"""A thing must rise to this many times the height that the surface's noise reaches."""
STEP_CELLS = 2
"""It must also rise from the surface within about this many cells, as a warp in the depth image does not."""
HIGHEST_PILE = 0.7
"""Piles of things reach this share of `max_size`. What begins higher up is a shelf, or on one."""
UNSEEN_BASE = 0.08
"""So much of a thing's base, in metres, may have no depth, as glass and black plastic have none."""
MIN_RAISED_AREA = 6e-4
FRAME_WIDTH = 0.06
"""What is as high as a seat and on average narrower than this, in metres, is the frame of one."""
BACKREST_WIDTH, BACKREST_HEIGHT, BACKREST_INSET = 0.32, 0.25, 0.1
"""Something this wide and tall, this near the edge of its surface, is the back of a chair or a screen."""


def rises_above_noise(footing: Footing) -> np.ndarray:
    """Return (k,) whether each part is more than a ripple in the surface beneath it."""
    return footing.top >= MIN_RELIEF * footing.clearance


def find_standing(
    surface: Surface, parts: Parts, footing: Footing, met: np.ndarray, room: Room, max_size: float
) -> np.ndarray:
    """Return (k,) whether each part is an object on a surface. `met` is from `find_surroundings`."""
    cut, furniture = is_cut(parts, met), _is_furniture(parts, footing, max_size)
    possible = _is_distinct(surface, parts, footing, room, cut) & ~furniture
    possible &= ~find_legs(surface, parts, footing, met, room, possible, furniture)
    near_surface = footing.bottom < footing.clearance + UNSEEN_BASE
    base_unseen = (cut & (footing.inset > 0)) | hides_its_base(surface, parts, footing, room.axes[2])
    standing = possible & (near_surface | base_unseen)
    # What rests on a standing thing, or whose base is hidden by one, stands too.
    leans = (parts.rests_on | (parts.hidden > 0)) & (footing.support[:, None] == footing.support)
    while (more := possible & ~standing & leans[:, standing].any(axis=1)).any():
        standing |= more
    return standing


def _is_furniture(parts: Parts, footing: Footing, max_size: float) -> np.ndarray:
    """Return (k,) whether each part is too large or too high up, or is shaped like a seat or its back."""
    size = parts.high - parts.low
    spindly = (size[:, 2] > max_size / 3) & (parts.area < FRAME_WIDTH * np.linalg.norm(size, axis=1))
    seat = (footing.top > HIGHEST_PILE * max_size) & (spindly | (size[:, :2].min(axis=1) > max_size / 2))
    backrest = (np.hypot(size[:, 0], size[:, 1]) > BACKREST_WIDTH) & (footing.top > BACKREST_HEIGHT)
    backrest &= footing.inset < BACKREST_INSET
    return (size.max(axis=1) > max_size) | (footing.bottom > HIGHEST_PILE * max_size) | seat | backrest


def _is_distinct(surface: Surface, parts: Parts, footing: Footing, room: Room, cut: np.ndarray) -> np.ndarray:
    """Return (k,) whether each part is large and steep enough not to be a fault of the sensor."""
    needed = np.minimum(MIN_RELIEF * footing.clearance, (STEP_CELLS + 0.5) * parts.depth * surface.cell_angle)
    gentle = _rise(surface, parts, room.normals) < needed
    large = np.diff(parts.starts) >= np.where(cut, MIN_CUT_CELLS, MIN_CELLS)
    return large & ~gentle & (footing.grounded | (parts.area > MIN_RAISED_AREA))


@kernel
def _rise(surface: Surface, parts: Parts, normals: np.ndarray) -> np.ndarray:
    """Return (k,) the mean step from the room's planes up to each part; NaN if it borders on none."""
    points, kinds, labels, width = surface.points, surface.kinds, parts.labels, surface.width
    rise, length = np.zeros(len(parts.area)), np.zeros(len(parts.area))
    for i in parts.border:
        for stride in (-1, 1, -width, width):
            outside, inside, plane = i + (STEP_CELLS + 1) * stride, i - STEP_CELLS * stride, kinds[i + stride]
            if min(inside, outside) < 0 or max(inside, outside) >= len(kinds):
                continue
            if 0 <= plane < len(normals) and kinds[outside] == plane:
                at_border = further_in = 0.0
                for axis in range(3):
                    at_border += normals[plane, axis] * (points[i, axis] - points[outside, axis])
                    further_in += normals[plane, axis] * (points[inside, axis] - points[outside, axis])
                rise[labels[i]] += max(at_border, further_in) if labels[inside] == labels[i] else at_border
                length[labels[i]] += 1
    return rise / length
