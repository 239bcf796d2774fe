"""Poses over time."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from scipy.spatial.transform import Rotation

MAX_GAP_S = 1.0
"""Poses are not interpolated over a longer gap, unless they always come that rarely."""
MAX_HOLD_S = 0.1
"""The first and the last pose hold this long, or for the usual time between two."""


class Trajectory:
    """Samples of time, x, y, z, qx, qy, qz, qw. A single one holds for ever."""

    def __init__(self, samples: Sequence[Sequence[float]]) -> None:
        rows = np.array(samples, float).reshape(-1, 8)[::-1]  # Of equal times, the later sample counts.
        rows = rows[np.isfinite(rows).all(axis=1) & (np.abs(rows[:, 4:]).max(axis=1) > 0.1)]
        self._times, order = np.unique(rows[:, 0], return_index=True)
        self._poses = rows[order, 1:]
        self._interval = float(np.median(np.diff(self._times))) if len(order) > 1 else np.inf

    def at(self, stamp: float) -> np.ndarray | None:
        """Return the (4, 4) pose at a time, or None if no sample is near enough."""
        times = self._times
        if not len(times):
            return None
        after = int(np.searchsorted(times, stamp))
        if 0 < after < len(times) and times[after] - times[after - 1] <= max(MAX_GAP_S, 3 * self._interval):
            share = (stamp - times[after - 1]) / (times[after] - times[after - 1])
            return _between(self._poses[after - 1], self._poses[after], share)
        nearest = int(np.abs(times - stamp).argmin())
        held = abs(times[nearest] - stamp) <= max(MAX_HOLD_S, self._interval)
        return pose_matrix(self._poses[nearest]) if held else None


def pose_matrix(numbers: Sequence[float] | np.ndarray) -> np.ndarray:
    """Return x, y, z, qx, qy, qz, qw as a (4, 4) matrix."""
    matrix = np.eye(4)
    matrix[:3, :3], matrix[:3, 3] = Rotation.from_quat(numbers[3:]).as_matrix(), numbers[:3]
    return matrix


def _between(first: np.ndarray, second: np.ndarray, share: float) -> np.ndarray:
    start, end = Rotation.from_quat(first[3:]), Rotation.from_quat(second[3:])
    rotation = start * Rotation.from_rotvec(share * (start.inv() * end).as_rotvec())
    return pose_matrix(np.r_[first[:3] + share * (second[:3] - first[:3]), rotation.as_quat()])
