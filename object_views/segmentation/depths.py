"""The depth of a thing in each pixel of its mask. Masks follow colour, which depth never quite fits."""

from __future__ import annotations

import cv2
import numpy as np

from object_views.grid.grid import SAME_SURFACE
from object_views.kernel import kernel


def own_depth(measured: np.ndarray, mask: np.ndarray, rim: int, pixel_angle: float) -> np.ndarray | None:
    """Return the `measured` depth where it is the thing's, and an estimate in the rest of its `mask`.

    Within `rim` pixels of the outline, it may be that of what is behind. None if the mask has no depth.
    """
    mask = cv2.copyMakeBorder(mask.view(np.uint8), 1, 1, 1, 1, cv2.BORDER_CONSTANT, value=(0,))
    depth = cv2.copyTo(cv2.copyMakeBorder(measured, 1, 1, 1, 1, cv2.BORDER_CONSTANT, value=(0,)), mask)
    core = cv2.erode(mask, np.ones((2 * rim + 1, 2 * rim + 1), np.uint8))
    sample = depth[::3, ::3][core[::3, ::3] > 0]
    sample = sample[sample > 0] if sample.any() else depth[depth > 0]
    if not len(sample):
        return None
    middle = np.partition(sample, len(sample) // 2)[len(sample) // 2]
    reach = np.float32(max(np.hypot(*mask.shape) * pixel_angle, 2 * SAME_SURFACE) * middle)
    return _fit_depths(depth, mask, core, middle, reach)[1:-1, 1:-1].copy()


@kernel
def _fit_depths(
    depth: np.ndarray, mask: np.ndarray, core: np.ndarray, middle: float, reach: float
) -> np.ndarray:
    """Spread depth from the `core` of a mask over its holes and over what does not go on from there.

    No pixel is farther than `reach` from the `middle` depth. The images have an empty border.
    """
    width, measured, inside, is_core = depth.shape[1], depth.ravel(), mask.ravel(), core.ravel()
    fitted, queue = np.zeros(depth.size, np.float32), np.empty(depth.size, np.int32)
    for i in range(depth.size):
        off = abs(measured[i] - middle)
        if measured[i] > 0 and (off < SAME_SURFACE * middle or (is_core[i] and off < reach)):
            fitted[i] = measured[i]
    for tolerance in (SAME_SURFACE, 0.0):  # First along the measured surface, and then over the rest.
        count = visited = 0
        for i in range(width, depth.size - width):
            if fitted[i] > 0 and min(fitted[i - 1], fitted[i + 1], fitted[i - width], fitted[i + width]) == 0:
                queue[count], count = i, count + 1
        while visited < count:
            i, visited = queue[visited], visited + 1
            for j in (i - 1, i + 1, i - width, i + width):
                if inside[j] and fitted[j] == 0:
                    goes_on = (
                        abs(measured[j] - fitted[i]) < tolerance * fitted[i]
                        and abs(measured[j] - middle) < reach
                    )
                    if goes_on or not tolerance:
                        fitted[j], queue[count], count = measured[j] if goes_on else fitted[i], j, count + 1
    for i in range(depth.size):
        if inside[i] and fitted[i] == 0:
            fitted[i] = measured[i] if measured[i] > 0 and abs(measured[i] - middle) < reach else middle
    return fitted.reshape(depth.shape)
