"""The things that depth shows, as labels on the grid."""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from object_views.kernel import kernel
from object_views.segmentation.step2_background.support_planes import Background
from object_views.segmentation.step3_parts.contact import find_contact
from object_views.segmentation.step3_parts.foreground import Foreground
from object_views.segmentation.step3_parts.parts import Parts
from object_views.segmentation.step3_parts.patches import Patches
from object_views.segmentation.step3_parts.relief import LOW, MIN_CELLS, has_steep_sides
from object_views.segmentation.step4_joining.containers import Rim, fill_bottom
from object_views.segmentation.step6_selection.holding import Grip, find_grips
from object_views.segmentation.step6_selection.standing import find_standing
from object_views.segmentation.step6_selection.unseen_bases import UNSEEN_BASE
from object_views.settings import ViewSettings


class Thing(NamedTuple):
    """An object on the grid.

    Attributes:
        base: The height of the surface that it is seen to stand on, or NaN.
        lies_on: For a flat thing, the index of its surface; else -1.
    """

    base: float = np.nan
    supported: bool = True
    lies_on: int = -1


@dataclass
class Things:
    """What has been found so far.

    Attributes:
        labels: (h, w) int32 numbers below `count`, on all that rises from the background; elsewhere -1.
        chosen: The labels that are objects.
        low: (h, w) whether a cell is on a low object. Colour outlines those better, and labels them.
    """

    labels: np.ndarray
    count: int
    chosen: dict[int, Thing]
    low: np.ndarray


def select_things(
    foreground: Foreground,
    patches: Patches,
    parts: Parts,
    labels: np.ndarray,
    rims: list[Rim],
    background: Background,
    settings: ViewSettings,
) -> Things:
    """Return the `parts` that stand on a surface, and what is held. The (n,) `labels` include holes."""
    contact, count = find_contact(parts, background), len(parts.area)
    sizes = _sizes(labels, count)
    distinct = (sizes >= MIN_CELLS) & has_steep_sides(foreground, parts, contact, background)
    standing = distinct & find_standing(foreground, parts, contact, background, settings.max_size)
    raised = (contact.middle > LOW) & (distinct | (contact.top > UNSEEN_BASE) | ~contact.grounded)
    for rim in rims:
        if standing[parts.labels[rim.cell]]:
            fill_bottom(foreground, labels, background.axes, rim)
    labels = labels.reshape(background.cells.shape)
    bases = np.where(contact.grounded, parts.low[:, 2] - contact.bottom, np.nan).tolist()
    low = _keep_raised(labels, raised, standing)
    things = Things(
        labels, count, {part: Thing(bases[part]) for part in np.flatnonzero(standing & raised).tolist()}, low
    )
    owners = parts.labels[patches.cell]
    reaches_down = (contact.bottom < UNSEEN_BASE) | (sizes > 2 * np.diff(parts.starts))
    stands = np.append(standing & reaches_down, False)[owners]
    if grips := find_grips(patches, stands, background, settings.hold_range, foreground.colored):
        _add_held_things(things, grips, patches, owners)
    return things


def _add_held_things(things: Things, grips: list[Grip], patches: Patches, owners: np.ndarray) -> None:
    """Give the limbs one new label and each held thing another. `owners` has the part of each patch."""
    new = np.full(len(owners) + 1, -1, np.int32)
    for grip in grips:
        new[:-1][grip.limb] = things.count
    for label, grip in enumerate(grips, things.count + 1):
        new[:-1][grip.thing] = label
        things.chosen[label] = Thing(supported=not grip.lifted)
    things.count += 1 + len(grips)
    taken = new[:-1] >= 0
    for part in set(owners[taken].tolist()):
        if np.average(taken, weights=patches.area * (owners == part)) > 0.5:
            things.chosen.pop(part, None)
    image = new[patches.labels].reshape(things.labels.shape)
    np.copyto(things.labels, image, where=image >= 0)
    things.low &= image < 0


@kernel
def _sizes(labels: np.ndarray, count: int) -> np.ndarray:
    sizes = np.zeros(count, np.int64)
    for label in labels:
        if label >= 0:
            sizes[label] += 1
    return sizes


@kernel
def _keep_raised(labels: np.ndarray, raised: np.ndarray, standing: np.ndarray) -> np.ndarray:
    """Erase the `labels` that are not `raised`, and return where those of them were that are `standing`."""
    low = np.zeros(labels.shape, np.bool_)
    for v in range(labels.shape[0]):
        for u in range(labels.shape[1]):
            if labels[v, u] >= 0 and not raised[labels[v, u]]:
                low[v, u], labels[v, u] = standing[labels[v, u]], -1
    return low
