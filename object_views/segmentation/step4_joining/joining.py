"""The order in which parts are joined."""

from __future__ import annotations

from object_views.segmentation.step2_background.support_planes import Background
from object_views.segmentation.step3_parts.contact import find_contact
from object_views.segmentation.step3_parts.foreground import Foreground
from object_views.segmentation.step3_parts.parts import Parts, join_parts
from object_views.segmentation.step4_joining.attachments import find_attachments
from object_views.segmentation.step4_joining.containers import Rim, find_containers
from object_views.segmentation.step4_joining.occlusions import find_continuations


def join_into_things(
    foreground: Foreground, parts: Parts, background: Background, max_size: float
) -> tuple[Parts, list[Rim]]:
    """Return the whole things that convex `parts` make, and the rims of those that are containers."""
    rims, walls, contents = find_containers(foreground, parts)
    parts = join_parts(parts, walls)
    parts = join_parts(parts, find_continuations(foreground, parts, max_size))
    for _ in range(3):  # What a part is fixed to may itself be fixed to another.
        containers = parts.labels[[rim.cell for rim in rims]].tolist()
        contact, contained = find_contact(parts, background), parts.labels[contents].tolist()
        if not (pairs := find_attachments(foreground, parts, contact, containers, contained)):
            break
        parts = join_parts(parts, pairs)
    return parts, rims
