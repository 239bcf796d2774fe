"""One object, as sensed from one place."""

from __future__ import annotations

from dataclasses import KW_ONLY, dataclass, replace

import numpy as np

from object_views.box import Box

MAX_VIEW_POINTS = 5000
"""Views are thinned to this many points before they are sent, stored or described."""


@dataclass(frozen=True, eq=False)
class View:
    """The points and colours of one object. Either may be missing, but not both.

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

    def __len__(self) -> int:
        return max(len(rows) for rows in (self.points, self.colors) if rows is not None)

    def thinned(self, max_points: int = MAX_VIEW_POINTS) -> View:
        """Return a view of at most `max_points` evenly spread points, which keeps a pixel layout."""
        if len(self) <= max_points:
            return self
        mask = None
        if self.mask is None:
            kept = np.linspace(0, len(self) - 1, max_points).astype(np.intp)
        else:
            row_of_pixel = np.full(self.mask.shape, -1, np.int32)
            row_of_pixel[self.mask] = np.arange(len(self))
            step = np.sqrt(len(self) / max_points)
            while True:
                rows, columns = (np.arange(0, side, step).astype(np.intp) for side in self.mask.shape)
                grid = row_of_pixel[rows][:, columns]
                mask = grid >= 0
                kept = grid[mask]
                if len(kept) <= max_points:
                    break
                step *= 1.02
        points, colors, indices = (
            None if rows is None else rows[kept] for rows in (self.points, self.colors, self.indices)
        )
        return replace(self, points=points, colors=colors, indices=indices, mask=mask)
