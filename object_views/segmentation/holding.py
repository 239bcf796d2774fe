"""An object that someone holds up to the camera, without the arm."""

from __future__ import annotations

from typing import NamedTuple

import cv2
import numpy as np

from object_views.segmentation.footing import Footing, hides_its_base
from object_views.segmentation.parts import NEAR, Parts, connected_groups
from object_views.segmentation.surface import Surface
from object_views.segmentation.surroundings import IMAGE_EDGE, ROOM, is_cut

MAX_OFF_AXIS = 0.4
"""What is shown to a camera is within this angle of its axis, in radians."""
REACH = 0.35
"""Object, hand and forearm lie within this many metres of the point nearest the camera."""
MIN_AREA = 8e-4
MIN_LIFT = 0.05
"""A held thing is this high above the surface beneath, in metres; three times that if no arm is seen."""
ARM_LENGTH, ARM_WIDTH = 0.3, 0.08
"""An arm is longer than the first, in metres, and on average narrower than the second."""
ARM_OFFSET = 0.08
"""An arm comes from this far to the side, in metres, or shows its skin. A stalk from below does neither."""
SKIN_RED, SKIN_GREEN = (0.36, 0.56), (0.26, 0.36)
"""The shares of red and green in the colour of skin, wide enough for any tone under white light."""
SKIN_TOLERANCE = 0.025
"""How far those shares of a hand are from those of its wrist."""
WRIST_AREA, HAND_AREA, HAND_LENGTH = 1.5e-3, 2e-2, 0.2
SLICE = 0.015
MIN_BULGE = 1.3
"""Without skin to go by, hand and object must be this many times as wide as the wrist."""


class Held(NamedTuple):
    """The `cells` of a held object, and the `parts` that it and its holder are made of."""

    cells: np.ndarray
    parts: np.ndarray


def find_held(
    surface: Surface, parts: Parts, footing: Footing, met: np.ndarray, up: np.ndarray, hold_range: float
) -> Held | None:
    """Return the nearest thing that is held up, if any. `met` is from `find_surroundings`."""
    fixed = footing.grounded & ~find_arms(parts, footing, met)
    groups = connected_groups(len(parts.area), np.argwhere((parts.gap < 2 * NEAR) & ~fixed & ~fixed[:, None]))
    candidates = np.flatnonzero((parts.depth < hold_range) & (parts.area > MIN_AREA / 2) & ~fixed)
    for group in dict.fromkeys(groups[candidates[np.argsort(parts.depth[candidates])]].tolist()):
        members = np.flatnonzero(groups == group)
        cells = _without_holder(
            surface, np.concatenate([parts.cells(part) for part in members.tolist()]), met
        )
        if _area(surface, cells) < MIN_AREA or _off_axis(surface.points[cells].mean(axis=0)) > MAX_OFF_AXIS:
            continue
        owners = np.unique(parts.labels[cells])
        if parts.touch[owners][:, fixed].any():
            continue
        lift = footing.bottom[owners].min()
        if len(cells) == np.diff(parts.starts)[members].sum():  # No arm is seen, so it must plainly float.
            leans = ((parts.rests_on | (parts.hidden > 0))[members] & (groups != group)).any()
            lift = 0 if leans or hides_its_base(surface, parts, footing, up)[members].any() else lift / 3
        if lift > MIN_LIFT:
            return Held(cells, members)
    return None


def find_arms(parts: Parts, footing: Footing, met: np.ndarray) -> np.ndarray:
    """Return (k,) whether each part is long and slim, and reaches in from the image's edge."""
    length = np.linalg.norm((parts.high - parts.low)[:, :2], axis=1)
    slim = (length > ARM_LENGTH) & (parts.area < length * ARM_WIDTH)
    return slim & (footing.top > 2 * MIN_LIFT) & is_cut(parts, met)


def _area(surface: Surface, cells: np.ndarray) -> float:
    return float(np.square(surface.points[cells, 2]).sum()) * surface.cell_angle**2


def _off_axis(points: np.ndarray) -> np.ndarray:
    return np.arctan2(np.hypot(points[..., 0], points[..., 1]), points[..., 2])


def _without_holder(surface: Surface, cells: np.ndarray, met: np.ndarray) -> np.ndarray:
    """Return those of `cells`, which hang together in the air, that are a held object; maybe none."""
    points = surface.points.take(cells, axis=0)
    angle = _off_axis(points)
    if angle.min() > MAX_OFF_AXIS:
        return cells[:0]
    distance = _distances(points, points[np.argmin(points[:, 2] * (1 + 4 * angle**2))])
    cells, points, distance = (rows.compress(distance < REACH, axis=0) for rows in (cells, points, distance))
    root = (
        (distance > REACH - SLICE) | (met[cells] == IMAGE_EDGE) | (met[cells] == ROOM)
    )  # Where an arm enters.
    if not root.any():
        return cells
    along, one_arm = _distances(points, points[root].mean(axis=0)), points[root].std(axis=0).max() < ARM_WIDTH
    skin = _find_skin(surface, cells, along)
    if skin.any():
        kept = _beyond_skin(surface, cells, skin, root)
        hand = skin & (along > along.max() - HAND_LENGTH)
        # With nothing left the hand is empty, unless it holds something of its own colour.
        if _area(surface, cells[kept]) > MIN_AREA or _area(surface, cells[hand]) < HAND_AREA:
            return cells[kept & (along > ARM_OFFSET)]
    kept = _beyond_wrist(surface, points, root, along) & one_arm
    if not kept.any():
        return cells[:0]
    offset = surface.placed[cells[kept]].mean(axis=0) - surface.placed[cells[root]].mean(axis=0)
    return cells[kept] if np.hypot(*offset[:2]) > ARM_OFFSET else cells[:0]


def _distances(points: np.ndarray, origin: np.ndarray) -> np.ndarray:
    offsets = points - origin
    return np.sqrt(np.einsum("ij,ij->i", offsets, offsets))


def _find_skin(surface: Surface, cells: np.ndarray, along: np.ndarray) -> np.ndarray:
    """Return which cells have the colour of the wrist, which is the first skin `along` the arm."""
    colors = surface.colors.take(cells, axis=0).astype(np.float32)
    red, green, blue = colors.T / (colors @ np.ones(3, np.float32) + 1)
    plausible = (SKIN_RED[0] < red) & (red < SKIN_RED[1]) & (SKIN_GREEN[0] < green) & (green < SKIN_GREEN[1])
    plausible = np.flatnonzero(plausible & (green > blue - 0.01))
    wrist_cells = int(WRIST_AREA / _area(surface, cells) * len(cells)) + 1
    if len(plausible) <= wrist_cells:
        return np.zeros(len(cells), bool)
    wrist = plausible[np.argpartition(along[plausible], wrist_cells)[:wrist_cells]]
    return np.hypot(red - np.median(red[wrist]), green - np.median(green[wrist])) < SKIN_TOLERANCE


def _beyond_skin(surface: Surface, cells: np.ndarray, skin: np.ndarray, root: np.ndarray) -> np.ndarray:
    """Return which cells are neither skin, nor the sleeve between it and the `root`, nor specks."""
    rows, columns = np.divmod(cells, surface.width)
    rows, columns = rows - rows.min(), columns - columns.min()
    image = np.zeros((rows.max() + 1, columns.max() + 1), np.uint8)
    image[rows, columns] = skin
    image[rows, columns] = cv2.dilate(cv2.medianBlur(image, 3), np.ones((3, 3), np.uint8))[rows, columns] == 0
    # The default algorithm of OpenCV 4.5.5 can crash the process.
    count, pieces = cv2.connectedComponentsWithAlgorithm(image, 4, cv2.CV_32S, cv2.CCL_WU)
    piece = pieces[rows, columns]
    sizes = np.bincount(piece, minlength=count)
    sizes[piece[root]] = sizes[0] = 0
    return (sizes > sizes.max() / 10)[piece]


def _beyond_wrist(surface: Surface, points: np.ndarray, root: np.ndarray, along: np.ndarray) -> np.ndarray:
    """Return which points lie past the narrowest place of an arm; none if it does not widen again."""
    areas = np.square(points[:, 2] * surface.cell_angle)
    start = int(along[root].max() / SLICE) + 1
    widths = np.bincount((along / SLICE).astype(np.intp), areas)[start:] / SLICE
    if len(widths) < 3:
        return np.zeros(len(points), bool)
    bulge = 1 + int((widths / np.minimum.accumulate(widths + 1e-4))[1:].argmax())
    narrowest = widths[:bulge].min()
    wrist = start + np.flatnonzero(widths[:bulge] <= 1.2 * narrowest)[-1]
    return (along > (wrist + 1) * SLICE) & (0 < MIN_BULGE * narrowest < widths[bulge])
