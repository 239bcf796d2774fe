"""Pictures of a frame with its objects, of one view, and of the object map."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import cycle

import cv2
import numpy as np

from object_views import Crop, Surface
from teachable_core.drawing.annotation import PALETTE, Rectangle, Tags, annotate
from teachable_core.drawing.projection import portrait
from teachable_core.results import MapEntry, MisplacedEntry
from teachable_models.pictures import squared

__all__ = ["annotate", "map_picture", "portrait"]

LONGER_SIDE, MARGIN = 1200, 100
"""In pixels."""
SMALLEST_EXTENT = 1.0
"""In metres."""
MAX_TAGS = 100

_GROUND, _GRID, _PATH = (30, 35, 43), (48, 55, 66), (110, 125, 150)
_UNKNOWN, _MISPLACED = (120, 126, 136), (255, 105, 97)
_FOOTPRINT = [0, 2, 6, 4]  # Of `Box.corners`.


def map_picture(
    entries: Sequence[MapEntry],
    misplaced: Sequence[MisplacedEntry] = (),
    path: Sequence[np.ndarray] = (),
    surfaces: Sequence[Surface] = (),
) -> np.ndarray:
    """Return an (H, W, 3) uint8 RGB picture of the entries' footprints. Unknown things are grey.

    Args:
        entries: Best first, since only the first `MAX_TAGS` get their labels written.
        misplaced: These are red, with an arrow to their homes.
        path: The camera's positions, each (3,).
        surfaces: These are outlined, with their names.
    """
    plane = _ground_axes(entries)
    footprints = [entry.box.corners()[_FOOTPRINT] @ plane for entry in entries]
    homes = [(entry.box.center @ plane, entry.home @ plane) for entry in misplaced if entry.home is not None]
    track = np.reshape(path, (-1, 3)) @ plane
    points = np.vstack([*footprints, *homes, track]) if entries or len(track) else np.zeros((1, 2))
    extent = np.maximum(np.ptp(points, axis=0), (SMALLEST_EXTENT, SMALLEST_EXTENT / 2))
    scale = (LONGER_SIDE - 2 * MARGIN) / extent.max()
    size = np.maximum(np.round(extent * scale).astype(int) + 2 * MARGIN, LONGER_SIDE // 4)
    corner = (points.min(axis=0) + points.max(axis=0)) / 2 - size / scale / 2

    def pixels(positions: np.ndarray) -> np.ndarray:
        return np.round((positions - corner) * scale).astype(np.int32)

    image = np.full((size[1], size[0], 3), _GROUND, np.uint8)
    spacing = 10 ** np.ceil(np.log10(extent.max() / 30))
    for axis, lines in enumerate((image.swapaxes(0, 1), image)):
        metres = np.arange(-corner[axis] % spacing, (size[axis] - 1) / scale, spacing)
        lines[(metres * scale).astype(int)] = _GRID
    tables = [(surface.name, pixels(surface.outline @ plane), _PATH) for surface in surfaces]
    cv2.polylines(image, [outline for _, outline, _ in tables], True, _PATH, 1, cv2.LINE_AA)
    if len(track):
        cv2.polylines(image, [pixels(track)], False, _PATH, 2, cv2.LINE_AA)
        cv2.circle(image, pixels(track[-1]).tolist(), 6, _PATH, -1, cv2.LINE_AA)
    colors = dict(zip(sorted({entry.label for entry in entries} - {""}), cycle(PALETTE[:-1])))
    red = {entry.id for entry in misplaced}
    shapes = [
        (entry.label, pixels(footprint), _MISPLACED if entry.id in red else colors.get(entry.label, _UNKNOWN))
        for entry, footprint in zip(entries, footprints, strict=True)
    ]
    for label, outline, color in reversed(shapes):
        if label:
            cv2.fillConvexPoly(image, outline, np.mean([color, _GROUND], axis=0).tolist(), cv2.LINE_AA)
        cv2.polylines(image, [outline], True, color, 2 if label else 1, cv2.LINE_AA)
    for start, end in (map(pixels, pair) for pair in homes):
        tip = 12 / max(float(np.linalg.norm(end - start)), 12)
        cv2.arrowedLine(image, start.tolist(), end.tolist(), _MISPLACED, 2, cv2.LINE_AA, tipLength=tip)
    named = [
        (label, Rectangle(*cv2.boundingRect(outline)), color) for label, outline, color in shapes if label
    ]
    tags = Tags(image, 13, kept_clear=[place for _, place, _ in named[:MAX_TAGS]])
    about_path = " The line is the camera's path." if len(track) else ""
    tags.caption(f"From above. The grid is {spacing:g} m.{about_path}")
    for label, place, color in named[:MAX_TAGS]:
        tags.tag(label, place, color)
    for name, outline, color in (table for table in tables if table[0]):
        tags.tag(name, Rectangle(*cv2.boundingRect(outline)), color)
    return image


def _ground_axes(entries: Sequence[MapEntry]) -> np.ndarray:
    """Return (3, 2): the picture's right and down. Up is the boxes', since a recording's z may not be."""
    up = sum((entry.box.axes[:, 2] for entry in entries), np.array([0, 0, 1e-3]))
    up /= np.linalg.norm(up)
    along = np.eye(3)[int(abs(up[0]) > 0.7)]
    right = along - (along @ up) * up
    right /= np.linalg.norm(right)
    return np.column_stack([right, np.cross(right, up)])


def contact_sheet(crops: Sequence[tuple[str, Crop]], side: int = 160, columns: int = 8) -> np.ndarray:
    """Return an RGB picture of crops with their captions, in which all but the object is dimmed."""
    sheet = np.zeros((side * -(-len(crops) // columns), side * min(columns, len(crops)), 3), np.uint8)
    for number, (caption, crop) in enumerate(crops):
        picture, mask = squared(crop, side)
        tile = (picture * (0.25 + 0.75 * mask[..., None])).astype(np.uint8)
        Tags(tile, 11).caption(caption)
        sheet[number // columns * side :, number % columns * side :][:side, :side] = tile
    return sheet
