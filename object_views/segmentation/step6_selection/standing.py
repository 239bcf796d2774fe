"""Which parts are things that stand on a surface, and not furniture or something in the air."""

from __future__ import annotations

import numpy as np

from object_views.segmentation.step2_background.support_planes import Background
from object_views.segmentation.step3_parts.contact import Contact
from object_views.segmentation.step3_parts.foreground import Foreground
from object_views.segmentation.step3_parts.parts import NEAR, Parts
from object_views.segmentation.step6_selection.surroundings import Surroundings, find_surroundings
from object_views.segmentation.step6_selection.unseen_bases import (
    UNSEEN_BASE,
    has_unseen_surface,
    hides_its_base,
)

EDGE = 0.07
"""A thing that is seen to meet its surface may be this far beyond what is seen of it, in metres."""
SLIM, LEG_HEIGHT, ARM_LENGTH = 0.09, 0.38, 0.25
"""Arms and legs are narrower than the first, in metres. Legs are taller than the second, and arms longer."""
MIN_CUT_CELLS, FAR = 350, 1.5
"""Less than this at the edge of the image, beyond so many metres, may be the corner of anything."""
HIGHEST_PILE = 1.3
"""Piles of things reach this many times `max_size`. What ends higher up is a shelf, or on one."""


def find_standing(
    foreground: Foreground, parts: Parts, contact: Contact, background: Background, max_size: float
) -> np.ndarray:
    """Return (k,) whether each part is a thing on a surface, or on another such thing."""
    around = find_surroundings(foreground, parts, contact)
    furniture, over = _is_out_of_place(parts, contact, around, background, max_size), contact.inset > 0
    at_the_edge = (around.on_support > parts.outline / 8) & (contact.inset > -EDGE)
    base_hidden = (over | around.cut) & hides_its_base(foreground, parts, contact, background.axes)
    firm = ((contact.grounded & (over | at_the_edge)) | base_hidden) & ~furniture

    # What touches furniture is more of it, unless it stands by itself or on something that does.
    above = parts.center[:, None, 2] > parts.center[:, 2]
    loose = ~firm & ~(over & (parts.rests_on & above)[:, firm].any(axis=1))
    meets = (parts.gap < NEAR) | (parts.gap.T < NEAR)
    furniture = _spread(furniture, meets, loose)
    furniture = _spread(
        furniture | _is_leg(foreground, parts, contact, around, meets, furniture), meets, loose
    )

    # What rests on a standing thing, or whose base is hidden by one, stands too.
    standing = ~furniture & (firm | (over & (contact.bottom < contact.clearance + UNSEEN_BASE)))
    leans = (parts.rests_on | (parts.hidden > 0)) & (contact.support[:, None] == contact.support)
    standing = _spread(standing, leans, ~furniture)

    if (standing & (parts.depth < FAR)).any():
        return standing

    # With no things on the surfaces in sight, there may be some on one that is not.
    size = parts.high - parts.low
    solid = (size[:, 2] > np.hypot(size[:, 0], size[:, 1]) / 3) & (
        parts.area > np.square(size).sum(axis=1) / 8
    )
    beside = (
        meets & (parts.area > parts.area[:, None] / 3) & (parts.high[:, 2] > parts.low[:, None, 2] + NEAR)
    )
    alone = solid & (parts.low[:, 2] < 0) & ~around.cut & ~beside.any(axis=1)
    return standing | (alone & has_unseen_surface(foreground, parts, background.axes))


def _is_out_of_place(
    parts: Parts, contact: Contact, around: Surroundings, background: Background, max_size: float
) -> np.ndarray:
    """Return (k,) whether each part is too large, is behind its surface, or is a backrest or an arm."""
    size = parts.high - parts.low
    length = np.hypot(size[:, 0], size[:, 1])
    large = (size.max(axis=1) > max_size) | (contact.top > HIGHEST_PILE * max_size)
    behind = around.behind_support > around.on_support + 2
    seats = np.array([*(support.plane.length for support in background.supports), np.inf])[contact.support]
    backrest = (length > 0.7 * seats) & (contact.inset < UNSEEN_BASE) & (contact.top > ARM_LENGTH)
    arm = around.cut & (length > ARM_LENGTH) & (parts.area < length * SLIM) & (contact.middle > UNSEEN_BASE)
    corner = around.cut & (np.diff(parts.starts) < MIN_CUT_CELLS) & (parts.depth > FAR)
    return (contact.support < 0) | corner | large | behind | backrest | arm


def _is_leg(
    foreground: Foreground,
    parts: Parts,
    contact: Contact,
    around: Surroundings,
    meets: np.ndarray,
    furniture: np.ndarray,
) -> np.ndarray:
    """Return (k,) whether each part is two of these: slim, tall, and going up into something."""
    width = (parts.high - parts.low)[:, :2].max(axis=1)
    slim = width < SLIM + 5 * foreground.noise * parts.depth**2
    on_the_floor = contact.support > 0  # A higher surface is in sight.
    covered = meets | ((parts.hidden > 0) & (on_the_floor | (contact.top > ARM_LENGTH))[:, None])
    under = (covered & (parts.high[:, None, 2] < parts.center[:, 2] + NEAR * on_the_floor[:, None]))[
        :, furniture
    ].any(axis=1)
    runs_out = around.cut & (contact.top > np.where(on_the_floor, 2, 5) * width)
    goes_up = under | around.under_surface | runs_out
    legs = np.sum([slim, contact.top > LEG_HEIGHT, goes_up], axis=0) >= 2
    return _spread(legs, meets & (parts.high[:, None, 2] < parts.low[:, 2] + NEAR), slim)  # Their lower ends.


def _spread(chosen: np.ndarray, links: np.ndarray, allowed: np.ndarray) -> np.ndarray:
    """Return `chosen`, and the `allowed` parts from which (k, k) `links` lead to them."""
    while (more := allowed & ~chosen & links[:, chosen].any(axis=1)).any():
        chosen = chosen | more
    return chosen
