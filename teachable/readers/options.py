"""What a user can say about a recording that its files do not."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class ReadOptions:
    """All are optional.

    Attributes:
        topic: The cloud or depth topic of a bag that has several equally good ones.
        rate: Frames a second of files that carry no time.
        camera: The file with the intrinsics of depth images, if it is not beside them.
        depth_scale: The unit of depth and clouds: 0.001, or 1000, for millimetres.
        fixed_frame: The frame of a bag's TF, with z up, in which poses are given.
        sensor_frame: The frame of a bag's TF at which the sensor of its clouds is.
        viewpoint: (3,) position of the sensor in the clouds' axes, in metres.
        up: (3,) direction opposite to gravity in the frames' axes.
    """

    topic: str | None = None
    rate: float | None = None
    camera: str | Path | None = None
    depth_scale: float | None = None
    fixed_frame: str | None = None
    sensor_frame: str | None = None
    viewpoint: Sequence[float] | None = None
    up: Sequence[float] | None = None

    def __post_init__(self) -> None:
        for name, value in (("rate", self.rate), ("depth_scale", self.depth_scale)):
            if value is not None and not 0 < value < math.inf:
                raise ValueError(f"{name} must be a number above 0, got {value!r}")
