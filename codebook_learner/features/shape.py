"""Features of an object's shape and size. They are scaled so that a difference of 1 is just worth noting."""

from __future__ import annotations

import numpy as np

from codebook_learner.features.surface_patches import SurfacePatches

PAIRS = 1600
# An additive recurrence on the plastic number covers all pairs more evenly than random draws do.
_PAIR_PLACES = (np.arange(1, PAIRS + 1) * np.array([[0.7548776662466927], [0.5698402909980532]])) % 1
MAX_LENGTH = 4.0
"""In metres. Longer chords are not an object's, and count as this."""
SIZE_FREQUENCIES = (2, 5)
"""In radians for each unit of log extent: the first tells sizes far apart, the second those close by."""
SIZE_LENGTH = 3 * 2 * len(SIZE_FREQUENCIES)
STRAY_SHARE = 0.005
"""Of the points, left out at either end of an extent."""
BASE_SHARE = 0.02
"""Of the patches, those that may lie below an object's base."""
MIN_EXTENT = 0.003
"""In metres, added to each extent: about the noise of a depth camera."""


def size_code(points: np.ndarray) -> np.ndarray:
    """(SIZE_LENGTH,) of unit norm: waves of the log extents of (N, 3) points along their principal axes."""
    offsets = points.T.astype(np.float64, order="C")
    offsets -= offsets.mean(axis=1, keepdims=True)
    along = np.sort(
        (np.linalg.eigh(offsets @ offsets.T)[1].T @ offsets).clip(-MAX_LENGTH, MAX_LENGTH).astype(np.float32)
    )
    strays = int(STRAY_SHARE * len(points))
    phases = np.outer(np.log(along[:, -1 - strays] - along[:, strays] + MIN_EXTENT), SIZE_FREQUENCIES).ravel()
    return np.concatenate([np.cos(phases), np.sin(phases)]) / np.sqrt(len(phases))


def pair_features(surface: SurfacePatches) -> tuple[np.ndarray, np.ndarray]:
    """Describe the chords between pairs of patches.

    Returns:
        (PAIRS, 4) that no rotation changes: length, two angles with the normals, and the angle between
            these, signed by whether the surface bends one way or both.
        (PAIRS, 4) in the cloud's own axes: the chord, left and right alike, and that last angle.
    """
    pairs = (_PAIR_PLACES * len(surface.points)).astype(np.intp)
    starts, ends = surface.points.T.take(pairs, axis=1).swapaxes(0, 1)
    first, second = surface.normals.T.take(pairs, axis=1).swapaxes(0, 1)
    chords = ends - starts
    lengths = np.sqrt((chords**2).sum(axis=0)) + 1e-6
    chords /= lengths
    a, b, between = (first * chords).sum(axis=0), (second * chords).sum(axis=0), (first * second).sum(axis=0)
    sizes = 100 * np.sqrt(np.minimum(lengths, MAX_LENGTH))
    bend = between * -np.sign(a * b)
    shape = np.array([sizes, 7 * (abs(a) + abs(b)), 10 * abs(abs(a) - abs(b)), 10 * bend])
    x, y, z = chords * np.copysign(sizes, chords[1])
    return shape.T, np.array([abs(x), y, z, 7 * abs(between)]).T


def upright(surface: SurfacePatches, up: np.ndarray) -> np.ndarray:
    """(P, 3) that no turn about `up` changes: a patch's height, and offsets across and along the object."""
    heights = surface.points @ up
    level = surface.points - heights[:, None] * up
    offsets = abs(level @ np.linalg.eigh(level.T @ level)[1][:, 1:])
    heights -= np.sort(heights)[int(BASE_SHARE * len(heights))]
    return 100 * np.sqrt(np.column_stack([heights, offsets]).clip(0, MAX_LENGTH) + MIN_EXTENT)


def layout(surface: SurfacePatches) -> np.ndarray:
    """(P, 4): where each patch lies in the cloud's own axes, left and right alike, and how rough it is."""
    x, y, z = surface.points.T * (10 / surface.radius)
    return np.array([abs(x), y, z, 25 * surface.roughness]).T
