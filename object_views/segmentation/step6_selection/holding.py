"""Things that are held, without the hands, sleeves or grippers that hold them.

The foreground is divided into materials by colour. A material that is long or runs out of the image is a
body's, and skin is a hand's. What is left is held, if it is at the end of a limb.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from object_views.segmentation.groups import rod_lengths
from object_views.segmentation.step2_background.support_planes import Background
from object_views.segmentation.step3_parts.patch_graph import PatchGraph
from object_views.segmentation.step3_parts.patches import Patches

MAX_OFF_AXIS = 0.5
"""What is shown to a camera is within this angle of its axis, in radians."""
MIN_AREA = 1.2e-3
"""The least that shows of a held thing, in square metres."""
MIN_LIFT = 0.03
"""What is this many metres above its surface is held up, and not just touched."""
BODY_LENGTH = 0.45
FOLD = 0.2
ALIKE = np.array([0.5, 0.07, 0.09])
"""How far a material changes from patch to patch, in log brightness, red-green and yellow-blue."""
SKIN_RED, SKIN_YELLOW = (0.08, 0.55), (-0.2, 1.6)
"""Log ratios of red to green, and of green to blue, wide enough for any skin under white light."""
FINGER_AREA = 4e-3
LIMB_LENGTH, LIMB_AREA = 0.25, 0.06
"""Within the first of a grip, in metres, two arms show less than the second in square metres."""
MAX_GRIP = 2.5
"""A grip is shorter than this many sides of the thing, unlike the seam round a stripe or a badge."""
SIDEWAYS = 0.06
"""A limb comes from this far to the side, in metres, unless it is a slim arm. A neck or a stalk does not."""
SLICE, MIN_BULGE = 0.02, 1.4
"""Without a hand to go by, the thing begins where a limb, in slices of the first, widens by the second."""
DEBUG = []


class Grip(NamedTuple):
    """The patches of a `thing`, and those of the `limb` near it. A thing that is `lifted` is held up."""

    thing: np.ndarray
    limb: np.ndarray
    lifted: bool


def find_grips(
    patches: Patches, standing: np.ndarray, background: Background, hold_range: float, colored: bool
) -> list[Grip]:
    """Return what is held within `hold_range`. `standing` tells which of the m patches are of standing things."""
    x, y, z = patches.center.T
    shown = (z < hold_range) & (np.hypot(x, y) < np.tan(MAX_OFF_AXIS) * z)
    if patches.area[shown & ~standing].sum() < MIN_AREA:
        return []
    graph = PatchGraph.of(patches, z < hold_range + 2 * LIMB_LENGTH)
    a, b = graph.pairs.T
    materials = graph.pieces(graph.nodes, _is_alike(patches.color[a] - patches.color[b]))
    anchors = graph.nodes & ~standing & (patches.cut | (z > hold_range + LIMB_LENGTH))
    body = (np.bincount(materials, anchors) > 0) | (rod_lengths(patches.center, materials) > BODY_LENGTH)
    body = body[materials] & graph.nodes
    loose = PatchGraph.of(patches, graph.nodes, FOLD)
    cloth = loose.pieces(loose.nodes, _is_alike(np.subtract(*patches.color[loose.pairs.T])))
    cloth = (rod_lengths(patches.center, cloth) > BODY_LENGTH)[cloth] & colored
    skin = _is_skin(patches.color) & graph.nodes & colored
    hands = _hands(graph, patches, materials, skin, body)
    rest = graph.pieces(graph.nodes & ~body & ~hands)
    if not colored:
        rest = graph.pieces(graph.nodes)
    areas = np.bincount(rest, patches.area * shown)
    grips = []
    DEBUG[:] = [(body, hands, rest)]
    for piece in np.flatnonzero(areas[1:] > MIN_AREA) + 1:
        thing = rest == piece
        by_hand = (graph.beside(thing) & skin).sum() > graph.beside(thing).sum() / 2
        if not by_hand:
            thing = _beyond_wrist(
                graph, patches, thing, graph.beside(thing) if colored else anchors & thing, not colored
            )
        if not thing.any():
            continue
        limb = graph.within(LIMB_LENGTH, graph.beside(thing), graph.nodes & ~thing)
        if patches.area[limb].sum() < MIN_AREA:  # The hand is behind the thing.
            limb = graph.within(LIMB_LENGTH, limb | loose.beside(thing) & skin, graph.nodes & ~thing)
            by_hand = True
        if cloth[thing].mean() > 0.5 and not (
            by_hand and (limb & skin).any() and z[thing].mean() < z[limb & skin].mean()
        ):
            continue
        lifted = bool(background.height_above_supports(patches.center[thing]).min() > MIN_LIFT)
        why = _is_limb(graph, patches, thing, limb, standing, by_hand, background.axes[2])
        DEBUG.append((np.flatnonzero(thing)[thing.sum() // 2], why + f" h{int(by_hand)} l{int(lifted)}"))
        if (lifted or by_hand) and why == "ok":
            grips.append(Grip(thing, limb & (body | hands | ~standing), lifted))
    return grips


def _hands(
    graph: PatchGraph, patches: Patches, materials: np.ndarray, skin: np.ndarray, body: np.ndarray
) -> np.ndarray:
    """Return the patches of skin, but for a large thing of such a colour, like cardboard, in a bare hand."""
    pieces = graph.pieces(skin, materials[graph.pairs[:, 0]] == materials[graph.pairs[:, 1]])
    wrists = skin & np.isin(pieces, pieces[body | graph.beside(body & ~skin)])
    areas = np.bincount(pieces, patches.area * (skin & ~wrists))
    for piece in np.flatnonzero(areas > FINGER_AREA):
        own = pieces == piece
        hand = graph.beside(own) & wrists
        if hand.any() and not _is_alike(
            (patches.color[own].mean(axis=0) - patches.color[hand].mean(axis=0)) * (0, 1, 1)
        ):
            skin = skin & ~own
    return skin & ~body


def _is_limb(graph, patches, thing, limb, standing, by_hand, up):
    """Whether `limb` is slim, is no standing thing, and takes hold of `thing` rather than surrounds it."""
    area = patches.area[limb].sum()
    if not 0 < area < LIMB_AREA:
        return f"area{area:.3f}"
    if patches.area[limb & ~standing].sum() < MIN_AREA:
        return "stands"
    if graph.border(thing) > MAX_GRIP * np.sqrt(patches.area[thing].sum()):
        return f"grip{graph.border(thing) / np.sqrt(patches.area[thing].sum()):.1f}"
    offset = patches.center[thing].mean(axis=0) - patches.center[limb].mean(axis=0)
    if not (np.linalg.norm(np.cross(offset, up)) > SIDEWAYS or (by_hand and area < LIMB_AREA / 2)):
        return "stalk"
    return "ok"


def _beyond_wrist(
    graph: PatchGraph, patches: Patches, piece: np.ndarray, start: np.ndarray, needed: bool
) -> np.ndarray:
    """Return what lies past the place where `piece`, followed from `start`, widens most."""
    along = graph.distances(start, piece)
    reached = piece & (along < np.inf)
    slices = (along[reached] / SLICE).astype(np.intp)
    widths = np.convolve(np.bincount(slices, patches.area[reached], 3), (1, 2, 1))[3:-1]
    bulge = int((widths / np.minimum.accumulate(widths + 1e-6)).argmax())
    narrowest = widths[: bulge + 1].min()
    if widths[bulge] <= MIN_BULGE * narrowest:
        return reached & (not needed)
    return reached & (along > (3 + np.flatnonzero(widths[:bulge] <= 1.2 * narrowest)[-1]) * SLICE)


def _is_alike(differences: np.ndarray) -> np.ndarray:
    return np.square(differences / ALIKE).sum(axis=-1) < 1


def _is_skin(colors: np.ndarray) -> np.ndarray:
    red, yellow = colors[:, 1], colors[:, 2] - colors[:, 1] / 2
    return (
        (SKIN_RED[0] < red)
        & (red < SKIN_RED[1])
        & (SKIN_YELLOW[0] * red < yellow)
        & (yellow < SKIN_YELLOW[1] * red)
    )
