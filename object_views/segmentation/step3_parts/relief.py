"""Which parts rise clearly from their surface, unlike ripples in the depth and nearly flat things."""

from __future__ import annotations

import numpy as np

from object_views.kernel import kernel
from object_views.segmentation.step2_background.support_planes import Background
from object_views.segmentation.step3_parts.contact import Contact, find_contact
from object_views.segmentation.step3_parts.foreground import Foreground
from object_views.segmentation.step3_parts.parts import Parts, keep_parts

MIN_CELLS = 45
"""Less than this cannot be told from noise."""
MIN_RELIEF = 1.7
"""A thing must rise to this many times the height that the surface's noise reaches."""
STEP_CELLS = 2
"""It must also rise from the surface within about this many cells, as a warp in the depth image does not."""
LOW = 0.018
"""Of a thing that is on average lower than this, in metres, depth shows only pieces."""


def without_ripples(parts: Parts, background: Background) -> Parts:
    """Return the parts that are more than a ripple in the surface beneath them."""
    contact = find_contact(parts, background)
    return keep_parts(parts, contact.top >= MIN_RELIEF * contact.clearance)


def has_steep_sides(
    foreground: Foreground, parts: Parts, contact: Contact, background: Background
) -> np.ndarray:
    """Return (k,) whether each part rises from the background in a step."""
    needed = np.minimum(
        MIN_RELIEF * contact.clearance, (STEP_CELLS + 0.5) * parts.depth * foreground.cell_angle
    )
    return ~(_rise(foreground, parts, background.planes) < needed)


@kernel
def _rise(foreground: Foreground, parts: Parts, planes: np.ndarray) -> np.ndarray:
    """Return (k,) the mean step from the planes up to each part; NaN if it borders on none."""
    points, kinds, labels, width = foreground.points, foreground.kinds, parts.labels, foreground.width
    rise, length = np.zeros(len(parts.area)), np.zeros(len(parts.area))
    for i in parts.border:
        for stride in (-1, 1, -width, width):
            outside, inside, plane = i + (STEP_CELLS + 1) * stride, i - STEP_CELLS * stride, kinds[i + stride]
            if min(inside, outside) < 0 or max(inside, outside) >= len(kinds):
                continue
            if 0 <= plane < len(planes) and kinds[outside] == plane:
                at_border = further_in = 0.0
                for axis in range(3):
                    at_border += planes[plane, axis] * (points[i, axis] - points[outside, axis])
                    further_in += planes[plane, axis] * (points[inside, axis] - points[outside, axis])
                rise[labels[i]] += max(at_border, further_in) if labels[inside] == labels[i] else at_border
                length[labels[i]] += 1
    return rise / length
