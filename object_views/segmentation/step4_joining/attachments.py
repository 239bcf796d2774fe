"""Parts that are no objects by themselves: slivers, handles, caps, the battery of a drill.

Shape alone cannot tell a handle from a second object. Each rule names one way in which a part could not stand
as it does if it were loose. All are limited to small parts, so piled boxes and tins stay apart.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from object_views.segmentation.step3_parts.contact import Contact
from object_views.segmentation.step3_parts.foreground import Foreground
from object_views.segmentation.step3_parts.parts import Parts
from object_views.segmentation.step4_joining.shape import Shape

# Areas as the camera sees them, in square metres.
COIN, MATCHBOX, EGG, FIST, HAND = 5e-4, 2e-3, 5e-3, 7.5e-3, 2e-2
THIN = 0.02
"""A part thinner than this, in metres, does not stand by itself."""
NECK, TAPER = 0.08, 0.7
"""An end is a neck if it is narrower than the first in metres, and than the second share of its part."""
ALIKE = 0.6
"""Parts that have this share of their colours in common may be of one material."""
CLEAR = 0.15
"""Below this share of a part's outline, a contact or an occlusion is incidental."""
SEAM = 0.04
"""How far the bottom of a part may seem to be from the top of the one that carries it, in metres."""


class _Joint(NamedTuple):
    """Where a part meets a possible host.

    Attributes:
        likeness: The share of their colours that they have in common.
        contact: The share of the part's outline that touches the host.
        in_full_sight: Whether no third thing hides the part, so that it is as small as it looks.
        part_alone: Whether it touches no third thing.
        host_alone: Whether no third thing hides or touches the host.
        host_is_container: Whether the host has a rim.
        colored: Whether the frame has colours.
    """

    part: Shape
    host: Shape
    likeness: float
    contact: float
    in_full_sight: bool
    part_alone: bool
    host_alone: bool
    host_is_container: bool
    colored: bool

    @property
    def on_top(self) -> bool:
        """Whether the part begins where a host that stands on the surface ends."""
        part, host = self.part, self.host
        if host.raised or part.center[2] < host.top or part.bottom > host.top + SEAM:
            return False
        return bool(part.lower_end[-1, 2] > host.top - SEAM / 2)


def find_attachments(
    foreground: Foreground,
    parts: Parts,
    contact: Contact,
    containers: list[int],
    contents: list[int],
) -> list[tuple[int, int]]:
    """Pair each part that could not be an object by itself with the one that it is most likely fixed to."""
    meets = (parts.rests_on | parts.rests_on.T) & (contact.support == contact.support[:, None])
    meets[(contact.support < 0) | (parts.area >= HAND)] = False
    meets[containers] = False
    meets[np.ix_([part for part in contents if parts.area[part] > 2 * COIN], containers)] = False
    fixed, hosts = np.nonzero(meets)
    shapes = {
        part: Shape(foreground, parts, part, not contact.grounded[part])
        for part in {*fixed.tolist(), *hosts.tolist()}
    }
    outline, met = np.maximum(parts.outline, 1), parts.hidden + parts.touch
    measures = (
        parts.likeness(fixed, hosts),
        parts.touch[fixed, hosts] / outline[fixed],
        parts.hidden.sum(axis=1)[fixed] - parts.hidden[fixed, hosts] < CLEAR * outline[fixed],
        parts.touch.sum(axis=1)[fixed] == parts.touch[fixed, hosts],
        met.sum(axis=1)[hosts] - met[hosts, fixed] < CLEAR * outline[hosts],
    )
    strengths = (0.05 + measures[1]) * (0.2 + measures[0])
    found: dict[int, int] = {}
    order = np.argsort(-strengths, kind="stable")
    for part, host, *values in zip(
        *(column[order].tolist() for column in (fixed, hosts, *measures)), strict=True
    ):
        if part not in found:
            joint = _Joint._make(
                (shapes[part], shapes[host], *values, host in containers, foreground.colored)
            )
            if _is_fixed(joint):
                found[part] = host
    return list(found.items())


def _is_fixed(joint: _Joint) -> bool:
    return (
        _is_sliver(joint)
        or _is_handle(joint)
        or _is_overhang(joint)
        or _is_ledge(joint)
        or _is_same_material(joint)
        or _is_base(joint)
        or (joint.on_top and (_is_on_a_neck(joint) or _is_on_a_foot(joint)))
        or _is_on_a_limb(joint)
        or _is_shaft(joint)
    )


def _is_sliver(joint: _Joint) -> bool:
    """A speck of the host's colour, or a thin strip along its edge, where a stereo camera blurs depth."""
    part = joint.part
    speck = part.area < COIN and joint.likeness > ALIKE / 2
    touching = joint.contact > (CLEAR if joint.colored else 0)  # Without colour, no later rule would join it.
    strip = part.area < MATCHBOX and part.thickness < 0.7 * THIN and touching
    return part.area < joint.host.area and (speck or strip)


def _is_handle(joint: _Joint) -> bool:
    """Thin and off the surface: a handle, a spout or a knob."""
    part = joint.part
    thin = part.thickness < THIN and (joint.in_full_sight or joint.likeness > ALIKE)
    return thin and part.raised and part.area < joint.host.area


def _is_overhang(joint: _Joint) -> bool:
    """In the air, with nothing but the side of its host to hold it: the nose of a drill."""
    part, host = joint.part, joint.host
    at_the_side = part.raised and part.center[2] < host.top and part.bottom > host.center[2] - SEAM
    alone = joint.part_alone and joint.in_full_sight and not joint.host_is_container
    return at_the_side and alone and joint.contact > CLEAR and part.area < min(FIST, host.area)


def _is_ledge(joint: _Joint) -> bool:
    """A level piece in the air that goes on from its host: more of a box's top, behind what stands on it."""
    part, host = joint.part, joint.host
    level = part.raised and part.top - part.bottom < THIN and part.top < host.top + THIN / 2
    return level and joint.part_alone and joint.contact > CLEAR and part.area < min(FIST, host.area)


def _is_same_material(joint: _Joint) -> bool:
    """Small, of the host's colours, and not simply standing beside it, as one apple does beside another."""
    part = joint.part
    beside = not part.raised and part.thickness > THIN and joint.contact < 0.25
    return (
        joint.likeness > ALIKE
        and part.area < min(EGG, joint.host.area)
        and joint.in_full_sight
        and not beside
    )


def _is_on_a_neck(joint: _Joint) -> bool:
    """On a narrow tip, where nothing loose would stay: a cap, or the head of a drill on its grip."""
    part, host = joint.part, joint.host
    return part.area < min(2 * FIST, 1.5 * host.area) and _is_neck(host, host.upper_end)


def _is_on_a_foot(joint: _Joint) -> bool:
    """Top-heavy or domed, on something small: a drill on its battery, a plant in its pot."""
    part, host = joint.part, joint.host
    if not (host.area < min(2 * part.area, 1.5 * FIST) and joint.host_alone):
        return False
    return _is_neck(part, part.lower_end) or (
        max(part.area, host.area) < FIST and part.taper(part.upper_end)[1] < TAPER
    )


def _is_base(joint: _Joint) -> bool:
    """Small and low, and showing from under its host: the stand of a globe, the ledge round a cone."""
    part, host = joint.part, joint.host
    under = not part.raised and -SEAM / 3 < host.bottom - part.top < SEAM
    small = part.thickness < 1.25 * THIN and part.area < min(EGG, host.area) and host.area < 2 * FIST
    return under and small and (joint.contact > CLEAR or joint.in_full_sight)


def _is_on_a_limb(joint: _Joint) -> bool:
    """Beside a small host with limbs, and of its colours: a drill on its side, but no apple or box."""
    part, host = joint.part, joint.host
    beside = not (part.raised or host.raised) and joint.contact > 0.1
    small = part.area < min(host.area, FIST) and host.area < HAND
    return beside and small and joint.likeness > 0.45 and not joint.host_is_container and host.has_limbs


def _is_shaft(joint: _Joint) -> bool:
    """A rod that points at the middle of a head of about its own size, as that of a hammer does."""
    part, host = joint.part, joint.host
    if not (
        joint.contact > 0 and not host.raised and part.thickness < 1.5 * THIN and host.area < 2.5 * part.area
    ):
        return False
    towards = host.center - part.center
    return part.rod_axis is not None and bool(abs(part.rod_axis @ towards) > 0.97 * np.linalg.norm(towards))


def _is_neck(shape: Shape, end: np.ndarray) -> bool:
    width, share = shape.taper(end)
    return width < NECK and share < TAPER
