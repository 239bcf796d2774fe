"""One capture of an RGB-D camera."""

from __future__ import annotations

from dataclasses import KW_ONLY, dataclass

import numpy as np

from object_views.arrays import as_colors, as_direction, as_points, as_pose, as_vector


@dataclass(frozen=True, eq=False)
class Frame:
    """Points in metres, and their colours.

    Attributes:
        points: (H, W, 3) or (N, 3), kept as float32. A hole is NaN, infinite or (0, 0, 0).
        colors: uint8 RGB of the same shape, or None.
        stamp: Time of capture in seconds.
        frame_id: Name of the coordinate frame.
        up: (3,) direction opposite to gravity, where known.
        pose: (4, 4) from the points' axes to a fixed frame, if known. Its z is `up`, if the scene agrees.
        viewpoint: (3,) position of the sensor, if that is not the origin.
    """

    points: np.ndarray
    colors: np.ndarray | None = None
    _: KW_ONLY
    stamp: float = 0.0
    frame_id: str = ""
    up: np.ndarray | None = None
    pose: np.ndarray | None = None
    viewpoint: np.ndarray | None = None

    def __post_init__(self) -> None:
        object.__setattr__(self, "points", as_points(self.points))
        if self.colors is not None:
            colors = as_colors(self.colors)
            if colors.shape != self.points.shape:
                raise ValueError(
                    f"colors must have the shape of points, {self.points.shape}, got {colors.shape}"
                )
            object.__setattr__(self, "colors", colors)
        if self.pose is not None:
            object.__setattr__(self, "pose", as_pose(self.pose))
        if self.viewpoint is not None:
            object.__setattr__(self, "viewpoint", as_vector("viewpoint", self.viewpoint))
        if self.up is None and self.pose is not None:
            object.__setattr__(self, "up", self.pose[2, :3])
        if self.up is not None:
            object.__setattr__(self, "up", as_direction("up", self.up))
