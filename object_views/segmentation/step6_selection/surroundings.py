"""What the border of each part runs into."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from object_views.kernel import kernel
from object_views.segmentation.step2_background.support_planes import DISTANT
from object_views.segmentation.step3_parts.contact import Contact
from object_views.segmentation.step3_parts.foreground import Foreground
from object_views.segmentation.step3_parts.parts import Parts

SHADOW_CELLS = 8
"""Neighbours are looked for across this many holes."""
TOUCH = 0.025
"""A neighbour whose depth is within this many metres touches."""
_NO_PLANE = DISTANT


class Surroundings(NamedTuple):
    """For each of k parts.

    Attributes:
        cut: Whether the image's edge cuts it.
        on_support: The length, in cells, of the border along which it meets its surface.
        behind_support: That along which its surface hides it, which cannot happen to what stands on it.
        under_surface: Whether a higher surface hides or meets its top.
    """

    cut: np.ndarray
    on_support: np.ndarray
    behind_support: np.ndarray
    under_surface: np.ndarray


@kernel
def find_surroundings(foreground: Foreground, parts: Parts, contact: Contact) -> Surroundings:
    """Walk round each part."""
    points, kinds, width, count = foreground.points, foreground.kinds, foreground.width, len(parts.area)
    cut, under_surface = np.zeros(count, np.bool_), np.zeros(count, np.bool_)
    on_support, behind_support = np.zeros(count, np.int64), np.zeros(count, np.int64)
    for i in parts.border:
        part = parts.labels[i]
        cut[part] |= foreground.at_edge[i]
        for stride in (-1, 1, -width, width):
            j = i + stride
            for _ in range(SHADOW_CELLS):
                if points[j, 2] != 0 or not 0 <= j + stride < len(kinds):
                    break
                j += stride
            if not 0 <= kinds[j] < _NO_PLANE:
                continue
            behind = points[i, 2] - points[j, 2]
            if kinds[j] == contact.support[part]:
                further = min(
                    max(j + SHADOW_CELLS * stride, 0), len(kinds) - 1
                )  # Unlike a slat at its level.
                on_support[part] += abs(behind) < TOUCH and kinds[further] == kinds[j]
                behind_support[part] += behind > 2 * TOUCH
            elif (
                kinds[j] < contact.support[part]
                and behind > -TOUCH
                and foreground.placed[i, 2] > parts.high[part, 2] - TOUCH
            ):
                under_surface[part] |= foreground.placed[i, 2] > parts.center[part, 2] + TOUCH
    return Surroundings(cut, on_support, behind_support, under_surface)
