"""Stretches of one colour, and which of them are hands."""

from __future__ import annotations

import numpy as np

from object_views.segmentation.groups import rod_lengths
from object_views.segmentation.step3_parts.patch_graph import PatchGraph
from object_views.segmentation.step3_parts.patches import Patches

ALIKE = np.array([0.5, 0.07, 0.09])
"""How far a material changes from patch to patch, in log brightness, red-green and yellow-blue."""
SKIN_RED, SKIN_YELLOW = (0.08, 0.55), (-0.2, 1.6)
"""Any skin under white light: its log ratio of red to green, and that of green to blue as a share of it."""
HAND_AREA, BULKY = 0.015, 0.35
"""No hand is larger than both the first, in square metres, and the second times its length squared."""


def find_materials(graph: PatchGraph, patches: Patches) -> np.ndarray:
    """Number from 1 the pieces of `graph` within which colour changes only gradually."""
    steps = (
        patches.color.take(graph.pairs[:, 0], axis=0) - patches.color.take(graph.pairs[:, 1], axis=0)
    ) / ALIKE
    return graph.pieces(graph.nodes, np.einsum("ij,ij->i", steps, steps) < 1)


def is_skin(colors: np.ndarray) -> np.ndarray:
    """Return whether each of the (m, 3) `Patches.color` could be skin. Its brightness does not count."""
    red, yellow = colors[:, 1], colors[:, 2] - colors[:, 1] / 2
    return (
        (SKIN_RED[0] < red)
        & (red < SKIN_RED[1])
        & (SKIN_YELLOW[0] * red < yellow)
        & (yellow < SKIN_YELLOW[1] * red)
    )


def find_hands(
    graph: PatchGraph, patches: Patches, skin: np.ndarray, materials: np.ndarray, body: np.ndarray
) -> np.ndarray:
    """Return the patches of the colour of `skin` that are neither print nor a thing such as cardboard."""
    pieces = graph.pieces(skin, materials[graph.pairs[:, 0]] == materials[graph.pairs[:, 1]])
    areas = np.bincount(pieces, patches.area * skin)
    bulky = (areas > HAND_AREA) & (areas > BULKY * rod_lengths(patches.center, pieces) ** 2)
    mostly_skin = np.bincount(patches.convex, patches.area * (2 * skin - 1)) > 0
    stands_out = np.bincount(pieces, patches.area * mostly_skin[patches.convex]) > areas / 3
    at_body = np.bincount(pieces, graph.beside(body)) > 0
    return skin & (~bulky & (stands_out | at_body))[pieces]
