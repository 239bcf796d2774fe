"""Things that are held, without the hands, sleeves or grippers that hold them.

The foreground is divided into materials by colour. A material that is long or runs out of the image is a
body's, and skin is a hand's. What is left is held, if it is at the end of a limb.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from scipy.spatial.distance import cdist

from object_views.segmentation.groups import rod_lengths
from object_views.segmentation.step2_background.support_planes import Background
from object_views.segmentation.step3_parts.patch_graph import PatchGraph
from object_views.segmentation.step3_parts.patches import Patches
from object_views.segmentation.step6_selection.materials import ALIKE, find_hands, find_materials, is_skin

MAX_OFF_AXIS = 0.5
"""What is shown to a camera is within this angle of its axis, in radians."""
MIN_AREA = 1.2e-3
"""The least that shows of a held thing, or of its holder, in square metres."""
MIN_LIFT = 0.03
"""What is this many metres above its surface is held up, and not just touched."""
BODY_LENGTH, FOLD = 0.45, 0.13
"""A material longer than the first, in metres, is a body's. Clothing goes on behind a gap of the second."""
LIMB_LENGTH, LIMB_AREA = 0.25, 0.06
"""Within the first of a grip, in metres, two arms show less than the second in square metres."""
HIDDEN_GRIP = 0.06
"""A holder that is not seen to touch its thing comes this near, in metres."""
MAX_GRIP = 2.5
"""A grip is shorter than this many sides of the thing, unlike the seam round a stripe or a badge."""
SIDEWAYS = 0.08
"""A limb comes from this far to the side, in metres, unless it is a slim arm. A neck or a stalk does not."""
SLICE, MIN_BULGE = 0.02, 1.4
"""Without a hand to go by, the thing begins where a limb, in slices of the first, widens by the second."""


class Grip(NamedTuple):
    """The patches of a `thing`, and those of the `limb` near it. A thing that is `lifted` is held up."""

    thing: np.ndarray
    limb: np.ndarray
    lifted: bool


def find_grips(
    patches: Patches, standing: np.ndarray, background: Background, hold_range: float, colored: bool
) -> list[Grip]:
    """Return what is held within `hold_range`. `standing` tells which patches are of things on a surface."""
    x, y, z = patches.center.T
    shown = (z < hold_range) & (np.hypot(x, y) < np.tan(MAX_OFF_AXIS) * z)
    if patches.area[shown & ~standing].sum() < MIN_AREA:
        return []
    graph = PatchGraph.of(patches, z < hold_range + 2 * LIMB_LENGTH)
    ends = graph.nodes & ~standing & (patches.cut | (z > hold_range + LIMB_LENGTH))
    skin = is_skin(patches.color) & graph.nodes & colored
    materials = find_materials(graph, patches)
    body = (np.bincount(materials, ends) > 0) | (rod_lengths(patches.center, materials) > BODY_LENGTH)
    body = body[materials] & graph.nodes & colored
    holder = body | find_hands(graph, patches, skin, materials, body)

    pieces, grips = graph.pieces(graph.nodes & ~holder), []
    for piece in np.flatnonzero(np.bincount(pieces, patches.area * shown)[1:] > MIN_AREA) + 1:
        thing = pieces == piece
        grasp = graph.beside(thing) if colored else ends & thing
        hidden = colored and not (grasp & ~standing).any() and not standing[thing].any()
        if hidden:
            others = np.flatnonzero(graph.nodes & ~thing & ~standing)
            grasp[others[cdist(patches.center[others], patches.center[thing]).min(axis=1) < HIDDEN_GRIP]] = (
                True
            )
        if not (grasp & (skin | ~standing)).any():
            continue
        by_hand = skin[grasp].mean() > 0.5
        if not (by_hand or hidden):
            if not (thing := _beyond_wrist(graph, patches, thing, grasp)).any():
                continue
            grasp = graph.beside(thing)
        limb = graph.within(LIMB_LENGTH, grasp, graph.nodes & ~thing) & (holder | ~standing)
        fold = FOLD if z[thing].mean() < z[grasp].mean() else 2 * FOLD
        if patches.area[limb & ~standing].sum() < MIN_AREA or z[thing].mean() > hold_range:
            continue
        if colored and _is_clothing(patches, thing, graph.nodes & ~standing, body, fold):
            continue
        in_hand = by_hand and z[thing].mean() < z[grasp | limb].mean() + HIDDEN_GRIP  # A sleeve is behind it.
        if not (in_hand or (ends & graph.within(1.0, limb, ~thing)).any()):
            continue
        lifted = bool(background.height_above_supports(patches.center[thing]).min() > MIN_LIFT)
        if (lifted or by_hand) and _is_limb(graph, patches, thing, limb, by_hand, background.axes[2]):
            grips.append(Grip(thing, limb, lifted))
    return grips


def _is_clothing(
    patches: Patches, thing: np.ndarray, in_the_air: np.ndarray, body: np.ndarray, fold: float
) -> bool:
    """Whether the colour of `thing` goes on within `fold` metres, in a `body` or for as long as one."""
    color = np.median(patches.color[thing], axis=0)
    alike = np.flatnonzero(in_the_air & ~thing & (np.square((patches.color - color) / ALIKE).sum(axis=1) < 2))
    alike = alike[cdist(patches.center[alike], patches.center[thing][::3]).min(axis=1) < fold]
    centers = np.vstack([patches.center[thing], patches.center[alike]])
    return bool(
        patches.area[alike[body[alike]]].sum() > MIN_AREA or 12 * centers.var(axis=0).sum() > BODY_LENGTH**2
    )


def _is_limb(
    graph: PatchGraph, patches: Patches, thing: np.ndarray, limb: np.ndarray, has_hand: bool, up: np.ndarray
) -> bool:
    """Whether `limb` is slim, and takes hold of `thing` rather than surrounds it or has it on top."""
    area = patches.area[limb].sum()
    if area > LIMB_AREA or graph.border(thing) > MAX_GRIP * np.sqrt(patches.area[thing].sum()):
        return False
    offset = patches.center[thing].mean(axis=0) - patches.center[limb].mean(axis=0)
    return bool(
        offset @ offset - (offset @ up) ** 2 > SIDEWAYS**2
        or (has_hand and area < LIMB_AREA / 2 and offset @ up > 0)
    )


def _beyond_wrist(graph: PatchGraph, patches: Patches, piece: np.ndarray, start: np.ndarray) -> np.ndarray:
    """Return what lies past the place where `piece`, followed from `start`, widens most; maybe nothing."""
    along = graph.distances(start, piece)
    reached = along < np.inf
    widths = np.convolve(
        np.bincount((along[reached] / SLICE).astype(np.intp), patches.area[reached], 3), (1, 2, 1)
    )[2:]
    bulge = int((widths / np.minimum.accumulate(widths + 1e-6)).argmax())
    narrowest = widths[: bulge + 1].min()
    if widths[bulge] <= MIN_BULGE * narrowest:
        return np.zeros(len(piece), bool)
    wrist = np.flatnonzero(widths[:bulge] <= 1.2 * narrowest)[-1]
    return piece & reached & (along > (wrist + 2 if wrist else 0) * SLICE)
