"""The upright box round an object."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True, eq=False)
class Box:
    """An oriented box.

    Attributes:
        center: (3,) in metres.
        axes: (3, 3) rotation whose columns are x (the longer side), y and z (up from the surface).
        size: (3,) full extents along those axes.
    """

    center: np.ndarray
    axes: np.ndarray
    size: np.ndarray
