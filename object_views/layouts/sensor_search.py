"""Which camera saw a cloud that was moved into another frame, such as `base_link` or `map`."""

from __future__ import annotations

import re
from collections.abc import Mapping

import numpy as np

_SAMPLES = 40_000
_POINTS_A_CELL = 4
_WELL_BEHIND = 0.05  # Of the median range from the camera. That from a map's origin may be any.
_WIDEST_VIEW = np.cos(np.radians(70))  # From the axis to a corner of the widest depth cameras.


def names_a_camera(frame_id: str) -> bool:
    """Return whether a frame's name says that a sensor is at its origin."""
    return bool(re.search("optical|camera", frame_id, re.IGNORECASE))


def is_misnamed_optical(points: np.ndarray, frame_id: str) -> bool:
    """Return whether points lie along x under the name of an optical frame, as Gazebo sends them."""
    if "optical" not in frame_id.lower():
        return False
    sample = points.reshape(-1, 3)[::101]
    x, _, z = sample[np.isfinite(sample).all(axis=1)].T
    return bool((x >= 0).all() and (z < 0).any())  # In optical axes, z is never negative.


def choose_sensor(points: np.ndarray, poses: Mapping[str, np.ndarray]) -> str | None:
    """Return the optical frame that has the points in view and fewest of them hidden behind others.

    Args:
        points: (N, 3) or (H, W, 3), with holes.
        poses: By TF frame, (4, 4) from it to the points' frame. Only those with "optical" in the name count.

    Returns:
        None if no such frame faces the points, or if they were clearly seen from their own origin.
    """
    points = points.reshape(-1, 3)
    points = points[:: len(points) // _SAMPLES | 1]
    points = points[np.isfinite(points).all(axis=1) & points.any(axis=1)].astype(np.float64)
    hidden, margins = {}, {}
    for name, pose in poses.items():
        if "optical" in name.lower() and len(points):
            offsets = points - pose[:3, 3]
            ranges = np.linalg.norm(offsets, axis=1)
            if np.mean(offsets @ pose[:3, 2] > _WIDEST_VIEW * ranges) > 0.9:
                margins[name] = _WELL_BEHIND * float(np.median(ranges))
                hidden[name] = _hidden_share(offsets, margins[name])
    best = min(hidden, key=hidden.__getitem__, default=None)
    return None if best is None or 2 * _hidden_share(points, margins[best]) < hidden[best] else best


def _hidden_share(offsets: np.ndarray, margin: float) -> float:
    """Return the share of points that lie more than `margin` behind another, seen from the origin."""
    ranges = np.linalg.norm(offsets, axis=1) + 1e-9
    rays = offsets / ranges[:, None]
    across = rays @ np.linalg.eigh(rays.T @ rays)[1][:, :2]
    side = np.sqrt(12 * across.std(axis=0).prod() * _POINTS_A_CELL / len(rays))  # As if evenly spread.
    row, column = np.floor((across + 1) / max(side, 1e-4)).astype(np.int64).T
    _, cells = np.unique(row << 16 | column, return_inverse=True)
    nearest = np.full(len(ranges), np.inf)
    np.minimum.at(nearest, cells, ranges)
    return float(np.mean(ranges > nearest[cells] + margin))
