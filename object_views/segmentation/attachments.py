"""Parts that are no objects by themselves: slivers, handles, caps, the grip of a drill."""

from __future__ import annotations

import numpy as np

from object_views.segmentation.footing import Footing
from object_views.segmentation.parts import Parts

CRUMB_AREA, CRUMB_CELLS = 5e-4, 40
"""A part smaller than either is too small to be judged by its shape."""
SMALL_AREA = 5e-3
"""Parts larger than this, in square metres, are objects even if they touch one of their own colour."""
THIN = 0.02
"""Twice the area over the outline, in metres: the width of a rod, or half the side of a square."""
ALIKE = 0.6


def find_crumbs(parts: Parts) -> list[tuple[int, int]]:
    """Pair each tiny part that is mostly surrounded with the larger one that it touches most."""
    small = (parts.area < CRUMB_AREA) | (np.diff(parts.starts) < CRUMB_CELLS)
    touch = parts.touch * (parts.area > parts.area[:, None])
    crumbs = np.flatnonzero(small & (touch.sum(axis=1) > 0.25 * parts.outline))
    return [(part, touch[part].argmax()) for part in crumbs.tolist()]


def find_attachments(
    parts: Parts, footing: Footing, colored: bool, containers: list[int]
) -> list[tuple[int, int]]:
    """Pair each part that could not be an object with the one that it is fixed to."""
    part, host = np.nonzero(parts.touch)
    likeness = (
        np.minimum(parts.palette[part], parts.palette[host]).sum(axis=1)
        if colored
        else np.full(len(part), 0.5)
    )
    area, host_area = parts.area[part], parts.area[host]
    thickness = 2 * np.sqrt(parts.area * np.diff(parts.starts)) / np.maximum(parts.outline, 1)
    thin = (thickness < THIN)[part]
    hidden = parts.hidden.sum(axis=1)[part] - parts.hidden[part, host]
    in_full_sight = hidden < 0.15 * parts.outline[part]
    raised = ~footing.grounded[part]
    contact = parts.touch[part, host] / np.maximum(parts.outline[part], 1)
    contained = np.isin(host, containers) & np.all(
        (parts.center[part] > parts.low[host]) & (parts.center[part] < parts.high[host]) | [0, 0, 1], axis=1
    )
    fixed = (area < CRUMB_AREA) & (likeness > 0.3)
    fixed |= thin & raised & in_full_sight & ~contained & (contact > 0.05)
    fixed |= (likeness > ALIKE) & (area < SMALL_AREA) & in_full_sight & (raised | thin | (contact > 0.25))
    fixed |= (likeness > 0.8) & (contact > 0.4) & (area < 0.5 * host_area) & in_full_sight
    fixed &= ~np.isin(part, containers) & ((area < host_area) | thin & raised | raised & (likeness > ALIKE))
    order = np.argsort((contact * (0.2 + likeness))[fixed])
    return list(dict(zip(part[fixed][order].tolist(), host[fixed][order].tolist(), strict=True)).items())
