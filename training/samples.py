"""A rendered picture as the network's input and targets."""

from __future__ import annotations

from typing import NamedTuple

import cv2
import numpy as np

from object_views.grid.grid import RangeImage, turned, turned_cells, usual_turns
from object_views.segmentation.network import VOTE_UNIT, network_input
from training import cameras
from training.draws import chance, integer, log_uniform, normal, pick, uniform
from training.rendering import SIDE
from training.scenery import textures
from training.scenery.solids import Role

BORDER = np.ones((5, 5), np.uint8)


class Sample(NamedTuple):
    """All float32, for a window of s × s cells.

    Attributes:
        features: (10, s, s).
        fine: (3, s, s) the share of a cell that is a thing, an outline, or a border between two things.
        weight: (s, s) larger round small things.
        votes: (3, s/2, s/2) the way to a thing's centre in `VOTE_UNIT`s, and the log of its radius in those.
        kinds: (4, s/2, s/2) whether a cell is held, a body, a level surface, and a thing.
    """

    features: np.ndarray
    fine: np.ndarray
    weight: np.ndarray
    votes: np.ndarray
    kinds: np.ndarray


class Window(NamedTuple):
    """What a camera gave, and the truth as in a `PICTURE`."""

    cells: RangeImage
    solids: np.ndarray
    roles: np.ndarray
    level: np.ndarray


def make_sample(picture: np.ndarray, side: int) -> Sample:
    cells, *truth = sensed_window(picture, side)
    return Sample(network_input(cells.depth, cells.colors, cells.rays), *_targets(*truth))


def sensed_window(picture: np.ndarray, side: int) -> Window:
    """Cut a window out of a `PICTURE`, sense it, and turn or mirror it."""
    top, left = (4 * integer(0, (SIDE - side) // 4) for _ in range(2))
    colors, depth, echo, solids, level = (
        picture[name][top * size // SIDE :, left * size // SIDE :][
            : side * size // SIDE, : side * size // SIDE
        ]
        for name in ("color", "depth", "echo", "solid", "level")
        for size in [len(picture[name])]
    )
    fx, fy, cx, cy = picture["camera"].tolist()
    scale = np.float32(1e-4 * log_uniform(0.8, 1.25))
    depth, colors, solids, roles = depth * scale, colors.copy(), solids.copy(), picture["role"].copy()
    if chance(0.4):
        _add_clutter(colors, depth, roles[solids[::2, ::2]])
    if (roles == Role.BODY).any() and chance(0.6):
        _add_folds(colors, depth, roles[solids[::2, ::2]] == Role.BODY)
    depth = cameras.sensed_depth(depth, echo / np.float32(255), solids[::2, ::2], fx)
    colors = cameras.sensed_colors(colors)
    if chance(0.05):
        _add_own_finger(colors, depth, solids, roles)
    rays = np.array([[(left - cx) / fx, 1 / fx], [(top - cy) / fy, 1 / fy]])
    if chance(0.07):
        depth, colors = cameras.thinned(RangeImage(depth, colors, rays.ravel()))
    elif chance(0.08):  # A cloud has no colour in its holes.
        colors[depth == 0] = 0
    if chance(0.07):
        colors[:] = 0

    images = [depth, colors, solids, level]
    for axis in (0, 1):
        if chance(0.5):
            images = [np.flip(image, 1 - axis) for image in images]
            rays[axis, 0] = -rays[axis, 0] - rays[axis, 1] * (side - 1)
    if chance(0.5):
        images, rays = [image.swapaxes(0, 1) for image in images], rays[::-1]
    depth, colors, solids, level = map(np.ascontiguousarray, images)
    cells = RangeImage(depth, colors, rays.ravel())
    turns = (
        usual_turns(cells) if chance(0.8) else 0
    )  # A window does not always turn as its whole frame would.
    return Window(
        turned_cells(cells, turns),
        turned(solids, turns),
        roles,
        turned(level.view(np.uint8), turns).view(bool),
    )


def _add_clutter(colors: np.ndarray, depth: np.ndarray, roles: np.ndarray) -> None:
    """Paint shapes on clothes, robots and far furniture, as real rooms are busier than the simulated ones."""
    things = depth[roles >= Role.THING]
    far = (depth == 0) | (depth > (things.max() if len(things) else 1) + 0.15)
    painted = np.where(roles == Role.BODY, chance(0.4), far & (roles == Role.FURNITURE))
    busy, side = colors.copy(), len(depth)
    for _ in range(integer(5, 40) if painted.any() else 0):
        box = uniform(0, side, 2).tolist(), log_uniform(2, 80, 2).tolist(), pick(normal(8), uniform(0, 90))
        ink = pick(textures.grey, textures.color)()
        cv2.fillConvexPoly(busy, cv2.boxPoints(box).astype(np.int32), ink, cv2.LINE_AA)
    cv2.copyTo(busy, painted.view(np.uint8), colors)


def _add_folds(colors: np.ndarray, depth: np.ndarray, body: np.ndarray) -> None:
    """Crease the smooth people and robots, in shape and in shade."""
    folds = abs(cameras.noise(depth.shape, uniform(6, 25))).clip(max=1) - 0.6
    depth -= uniform(0.001, 0.012) * folds * body
    shade = 1 + body * uniform(0, 0.6) * folds
    cv2.multiply(colors, cv2.merge([shade.astype(np.float32)] * 3), colors, dtype=cv2.CV_8U)


def _add_own_finger(colors: np.ndarray, depth: np.ndarray, solids: np.ndarray, roles: np.ndarray) -> None:
    """Lay a part of the gripper that carries the camera over the edge of a picture."""
    side = len(depth)
    box = (uniform(0, side), side * integer(0, 1)), uniform((25, 40), (70, 130)).tolist(), normal(15)
    covered = cv2.fillConvexPoly(np.zeros_like(solids), (2 * cv2.boxPoints(box)).astype(np.int32), (1,)) > 0
    solids[covered], roles[255] = 255, Role.BODY
    covered = covered[::2, ::2]
    colors[covered] = cv2.resize(textures.speckled(), (side, side))[covered] * uniform(0.2, 1)
    sensed = cameras.noise(depth.shape, 15) < uniform(-1, 2)
    depth[covered] = (sensed * (uniform(0.09, 0.2) + 0.002 * cameras.noise(depth.shape, 20)))[covered]


def _targets(solids: np.ndarray, roles: np.ndarray, level: np.ndarray) -> tuple[np.ndarray, ...]:
    numbers = np.where(roles >= Role.THING, np.arange(256), 0).astype(np.uint8)
    things = cv2.LUT(solids, numbers)
    highest = cv2.dilate(things, BORDER)
    outline = highest != cv2.erode(things, BORDER)
    contact = highest - np.uint8(1) != cv2.erode(things - np.uint8(1), BORDER)  # No thing wraps round to 255.
    fine = [
        cv2.resize(image.astype(np.float32), None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
        for image in (things > 0, outline, contact)
    ]

    coarse, role = things[2::4, 2::4].astype(np.intp), roles[solids[2::4, 2::4]]
    counts = np.bincount(coarse.ravel(), minlength=256) + 1e-6
    radii = 2 * np.sqrt(counts / np.pi) + 2
    emphasis = (18 / radii).clip(0.8, 3).astype(np.float32)
    emphasis[0] = 0.8
    places = 2.0 * np.indices(coarse.shape)[::-1]
    offsets = [
        (np.bincount(coarse.ravel(), each.ravel(), 256) / counts).take(coarse) - each for each in places
    ]
    votes = np.array([*np.divide(offsets, VOTE_UNIT), np.log(radii / VOTE_UNIT).take(coarse)], np.float32)
    is_level = level.repeat(2, 0).repeat(2, 1) & (role == Role.FURNITURE)
    kinds = np.array([role == Role.HELD_THING, role == Role.BODY, is_level, coarse > 0], np.float32)
    return np.array(fine), cv2.dilate(cv2.LUT(things[::2, ::2], emphasis), BORDER), votes, kinds
