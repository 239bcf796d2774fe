"""One capture of an RGB-D camera."""

from __future__ import annotations

from dataclasses import KW_ONLY, dataclass

import numpy as np


@dataclass(frozen=True, eq=False)
class Frame:
    """Points in metres with the sensor at the origin, and their colours.

    Attributes:
        points: (H, W, 3) or (N, 3). A hole is NaN, infinite or (0, 0, 0).
        colors: uint8 RGB of the same shape, or None.
        stamp: Time of capture in seconds.
        frame_id: Name of the coordinate frame.
        up: (3,) direction opposite to gravity, where known.
    """

    points: np.ndarray
    colors: np.ndarray | None = None
    _: KW_ONLY
    stamp: float = 0.0
    frame_id: str = ""
    up: np.ndarray | None = None
