"""One object, as sensed from one place."""

from __future__ import annotations

from dataclasses import KW_ONLY, dataclass, replace

import numpy as np

from object_views.box import Box
from object_views.crop import Crop
from object_views.frame import Frame, as_colors, as_direction, as_points, as_vector

MAX_VIEW_POINTS = 5000
"""Views are thinned to this many points before they are sent, stored or described."""


@dataclass(frozen=True, eq=False)
class View:
    """The points and colours of one object. Either may be missing, but not both.

    Both may be given as (H, W, 3) images, whose layout becomes `mask`. Points that are not finite are
    dropped with their colours, and in an image so is (0, 0, 0).

    Attributes:
        points: (N, 3) float32 in metres, all finite, or None.
        colors: (N, 3) uint8 RGB, or None.
        mask: (h, w) bool crop whose N true pixels, row by row, are the N points; None without pixel layout.
        viewpoint: (3,) position of the sensor, where known.
        up: (3,) unit vector away from the support surface, where known.
        indices: (N,) positions in the flattened frame that the view was cut from.
        box: The visible box, for a view that was cut from a frame.
        supported: False for something held up.
        truncated: Whether the edge of the image cuts the object.
        off_axis: Angle between the camera's axis and the object's centre, in radians.
        crop: The camera's picture of the object and its place in the frame, where the frame was an image.
        white: (3,) RGB that white has in the frame's light, where known.
    """

    points: np.ndarray | None = None
    colors: np.ndarray | None = None
    _: KW_ONLY
    mask: np.ndarray | None = None
    viewpoint: np.ndarray | None = None
    up: np.ndarray | None = None
    indices: np.ndarray | None = None
    box: Box | None = None
    supported: bool = True
    truncated: bool = False
    off_axis: float = 0.0
    crop: Crop | None = None
    white: np.ndarray | None = None

    def __post_init__(self) -> None:
        points = None if self.points is None else as_points(self.points)
        colors = None if self.colors is None else as_colors(self.colors)
        shape = _common_shape(points, colors)
        mask = None if self.mask is None else np.asarray(self.mask, bool)
        indices = None if self.indices is None else np.asarray(self.indices)
        _check_layout(shape, mask, indices)
        if len(shape) == 2:
            mask = np.ones(shape, bool) if mask is None else mask
            if points is not None:
                mask = mask & points.any(axis=2)
            points, colors, indices = (
                None if rows is None else rows[mask] for rows in (points, colors, indices)
            )
        if points is not None and not np.isfinite(points).all():
            kept = np.isfinite(points).all(axis=1)
            points, colors, indices = (
                None if rows is None else rows[kept] for rows in (points, colors, indices)
            )
            if mask is not None:
                mask = mask.copy()
                mask[mask.nonzero()] = kept
        viewpoint = None if self.viewpoint is None else as_vector("viewpoint", self.viewpoint)
        up = None if self.up is None else as_direction("up", self.up)
        white = None if self.white is None else as_vector("white", self.white)
        vars(self).update(
            white=white, points=points, colors=colors, mask=mask, indices=indices, viewpoint=viewpoint, up=up
        )
        if len(self) == 0:
            raise ValueError(f"a view needs at least one point that is not a hole, got none in shape {shape}")

    @classmethod
    def from_mask(cls, frame: Frame | np.ndarray, mask: np.ndarray) -> View:
        """Return the view under a boolean `mask`, in a frame or in an (H, W, 3) picture without depth."""
        from object_views.segmentation.finder import view_of_mask  # That module needs this class.

        return view_of_mask(frame, mask)

    def __len__(self) -> int:
        return max(len(rows) for rows in (self.points, self.colors) if rows is not None)

    def thinned(self, max_points: int = MAX_VIEW_POINTS) -> View:
        """Return a view of at most `max_points` evenly spread points, which keeps a pixel layout."""
        if max_points < 1:
            raise ValueError(f"max_points must be at least 1, got {max_points}")
        if len(self) <= max_points:
            return self
        mask, kept = (None, ()) if self.mask is None else _thin_mask(self.mask, len(self), max_points)
        if len(kept) == 0:  # No layout, or one so sparse that the coarser grid missed it.
            mask, kept = None, np.linspace(0, len(self) - 1, max_points).astype(np.intp)
        points, colors, indices = (
            None if rows is None else rows.take(kept, axis=0)
            for rows in (self.points, self.colors, self.indices)
        )
        return replace(self, points=points, colors=colors, indices=indices, mask=mask)

    def moved(self, pose: np.ndarray | None) -> View:
        """Return it in the frame that a (4, 4) pose leads to, if there is one."""
        if pose is None or self.points is None:
            return self
        rotation, translation = pose[:3, :3], pose[:3, 3]
        return replace(
            self,
            points=self.points @ rotation.T + translation,
            viewpoint=translation + (0 if self.viewpoint is None else rotation @ self.viewpoint),
            up=None if self.up is None else rotation @ self.up,
            box=self.box and self.box.moved(pose),
        )


def _common_shape(points: np.ndarray | None, colors: np.ndarray | None) -> tuple[int, ...]:
    shapes = [rows.shape[:-1] for rows in (points, colors) if rows is not None]
    if not shapes:
        raise ValueError("a view needs points, colors or both, got neither")
    if shapes[0] != shapes[-1]:
        raise ValueError(f"a view needs one colour per point, got {shapes[0]} points and {shapes[1]} colors")
    return shapes[0]


def _check_layout(shape: tuple[int, ...], mask: np.ndarray | None, indices: np.ndarray | None) -> None:
    if indices is not None and indices.shape != shape:
        raise ValueError(f"indices must have shape {shape}, one per point, got {indices.shape}")
    if mask is None:
        return
    if len(shape) == 2 and mask.shape != shape:
        raise ValueError(f"mask must have the shape of the image, {shape}, got {mask.shape}")
    if len(shape) == 1 and (mask.ndim != 2 or np.count_nonzero(mask) != shape[0]):
        raise ValueError(
            f"mask must be an image with one true pixel for each of the {shape[0]} points, "
            f"got {np.count_nonzero(mask)} in shape {mask.shape}"
        )


def _thin_mask(mask: np.ndarray, count: int, max_points: int) -> tuple[np.ndarray, np.ndarray]:
    """Return a coarser mask of at most `max_points` pixels, and which of the `count` points they are."""
    step = np.sqrt(count / max_points) * 1.01
    while True:
        rows, columns = (np.arange(0, side, step).astype(np.intp) for side in mask.shape)
        coarse = mask.take(rows, axis=0).take(columns, axis=1)
        if np.count_nonzero(coarse) <= max_points:
            break
        step *= 1.02
    point_of_pixel = np.empty(mask.shape, np.int32)
    point_of_pixel[mask] = np.arange(count, dtype=np.int32)
    return coarse, point_of_pixel.take(rows, axis=0).take(columns, axis=1)[coarse]
