"""An object that someone holds up to the camera, without the arm."""

from __future__ import annotations

from typing import NamedTuple

import cv2
import numpy as np

from object_views.segmentation.footing import Footing
from object_views.segmentation.parts import NEAR, Parts, connected_groups
from object_views.segmentation.surface import Surface
from object_views.segmentation.surroundings import IMAGE_EDGE, ROOM, is_cut

MAX_OFF_AXIS = 0.4
"""What is shown to a camera is within this angle of its axis, in radians."""
REACH = 0.35
"""Object, hand and forearm lie within this many metres of the point nearest the camera."""
MIN_AREA = 8e-4
MIN_LIFT = 0.05
"""A held thing is at least this high above the surface beneath, in metres; three times that if no arm is seen."""
MIN_ARM_OFFSET = 0.08
"""An arm comes from at least this far to the side, in metres. What is carried from straight below stands."""
ARM_LENGTH, ARM_WIDTH = 0.3, 0.08
MAX_ARM_SPREAD = 0.08
"""The deviation of the points of one arm where it leaves the image or the `REACH`, in metres."""
SKIN_TOLERANCE = 0.025
"""How far the chromaticity of a hand is from that of its wrist."""
WRIST_AREA = 1.5e-3
SLICE = 0.015
MIN_BULGE = 1.5
"""Without colour, hand and object must be this many times as wide as the wrist."""


class Held(NamedTuple):
    """The `cells` of a held object, and the `parts` that it and its holder are made of."""

    cells: np.ndarray
    parts: np.ndarray


def find_held(
    surface: Surface, parts: Parts, footing: Footing, met: np.ndarray, hold_range: float
) -> Held | None:
    """Return the nearest thing that is held up, if any. `met` is from `find_surroundings`."""
    fixed = footing.grounded & ~find_arms(parts, footing, met)
    groups = connected_groups(len(parts.area), np.argwhere((parts.gap < 2 * NEAR) & ~fixed & ~fixed[:, None]))
    candidates = np.flatnonzero((parts.depth < hold_range) & (parts.area > MIN_AREA / 2) & ~fixed)
    for group in dict.fromkeys(groups[candidates[np.argsort(parts.depth[candidates])]].tolist()):
        members = np.flatnonzero(groups == group)
        cells = _without_holder(surface, np.concatenate([parts.cells(part) for part in members]), met)
        if _area(surface, cells) < MIN_AREA or _off_axis(surface.points[cells].mean(axis=0)) > MAX_OFF_AXIS:
            continue
        alone = len(cells) == np.diff(parts.starts)[members].sum()
        owners = np.unique(parts.labels[cells])
        if parts.touch[owners][:, fixed].any():
            continue
        if alone and ((parts.rests_on | (parts.hidden > 0))[members] & (groups != group)).any():
            continue  # It may stand on something where the camera cannot see.
        if footing.bottom[owners].min() > MIN_LIFT * (3 if alone else 1):
            return Held(cells, members)
    return None


def find_arms(parts: Parts, footing: Footing, met: np.ndarray) -> np.ndarray:
    """Return (k,) whether each part is long and slim, and reaches in from the image's edge and off the surface."""
    length = np.linalg.norm((parts.high - parts.low)[:, :2], axis=1)
    slim = (length > ARM_LENGTH) & (parts.area < length * ARM_WIDTH)
    return slim & (footing.top > 2 * MIN_LIFT) & is_cut(parts, met)


def _area(surface: Surface, cells: np.ndarray) -> float:
    return float(np.square(surface.points[cells, 2]).sum()) * surface.cell_angle**2


def _off_axis(points: np.ndarray) -> np.ndarray:
    return np.arctan2(np.hypot(points[..., 0], points[..., 1]), points[..., 2])


def _without_holder(surface: Surface, cells: np.ndarray, met: np.ndarray) -> np.ndarray:
    """Return those of `cells`, which hang together in the air, that are a held object; none if there is none."""
    points = surface.points.take(cells, axis=0)
    angle = _off_axis(points)
    if angle.min() > MAX_OFF_AXIS:
        return cells[:0]
    offsets = points - points[np.argmin(points[:, 2] * (1 + 4 * angle**2))]
    distance = np.sqrt(np.einsum("ij,ij->i", offsets, offsets))
    cells, points, distance = (rows[distance < REACH] for rows in (cells, points, distance))
    root = (distance > REACH - SLICE) | (met[cells] == IMAGE_EDGE) | (met[cells] == ROOM)
    if not root.any():
        return cells
    offsets = points - points[root].mean(axis=0)
    along = np.sqrt(np.einsum("ij,ij->i", offsets, offsets))
    kept = _beyond_skin(surface, cells, root, along)
    if kept is None:
        kept = _beyond_wrist(surface, points, root, along)
    if not kept.any():
        return cells[:0]
    offset = surface.placed[cells[kept]].mean(axis=0) - surface.placed[cells[root]].mean(axis=0)
    two_arms = points[root].std(axis=0).max() > MAX_ARM_SPREAD
    return cells[kept] if two_arms or np.hypot(*offset[:2]) > MIN_ARM_OFFSET else cells[:0]


def _beyond_skin(
    surface: Surface, cells: np.ndarray, root: np.ndarray, along: np.ndarray
) -> np.ndarray | None:
    """Return what is neither skin nor sleeve, or None if no bare wrist is seen.

    Skin of any tone is redder than green, and greener than blue. The wrist then gives this person's own colour.
    """
    colors = surface.colors.take(cells, axis=0).astype(np.float32)
    red, green, blue = (colors / (colors @ np.ones(3, np.float32) + 1)[:, None]).T
    plausible = np.flatnonzero(
        (red > 0.36) & (red < 0.56) & (green > 0.26) & (green < 0.36) & (green > blue - 0.01)
    )
    wrist_cells = int(WRIST_AREA / _area(surface, cells) * len(cells)) + 1
    if len(plausible) <= wrist_cells:
        return None
    wrist = plausible[np.argpartition(along[plausible], wrist_cells)[:wrist_cells]]
    skin = np.hypot(red - np.median(red[wrist]), green - np.median(green[wrist])) < SKIN_TOLERANCE
    rows, columns = np.divmod(cells, surface.width)
    rows, columns = rows - rows.min(), columns - columns.min()
    image = np.zeros((rows.max() + 1, columns.max() + 1), np.uint8)
    image[rows, columns] = skin
    skin = cv2.dilate(cv2.medianBlur(image, 3), np.ones((3, 3), np.uint8))[rows, columns] > 0
    image[rows, columns] = ~skin
    count, pieces = cv2.connectedComponents(image, connectivity=4)
    piece = pieces[rows, columns]
    sizes = np.bincount(piece, minlength=count)
    sizes[piece[root]] = sizes[0] = 0
    kept = (sizes > 0.1 * sizes.max())[piece]
    # With nothing left, the hand is empty, unless what has its colour is larger than any hand.
    return (
        None
        if _area(surface, cells[kept]) < MIN_AREA
        and _area(surface, cells[skin & (along > along.max() - 0.2)]) > 0.02
        else kept
    )


def _beyond_wrist(surface: Surface, points: np.ndarray, root: np.ndarray, along: np.ndarray) -> np.ndarray:
    """Return what lies past the narrowest place of an arm; nothing if this is no arm with a bulge at its end."""
    widths = (
        np.bincount((along / SLICE).astype(np.intp), np.square(points[:, 2] * surface.cell_angle)) / SLICE
    )
    start = int(along[root].max() / SLICE) + 1
    if points[root].std(axis=0).max() > MAX_ARM_SPREAD or start + 2 >= len(widths):
        return np.zeros(len(points), bool)
    widest = start + 1 + int(widths[start + 1 :].argmax())
    narrowest = widths[start:widest].min()
    wrist = start + np.flatnonzero(widths[start:widest] <= 1.2 * narrowest)[-1]
    return (along > (wrist + 1) * SLICE) & (0 < MIN_BULGE * narrowest < widths[widest])
