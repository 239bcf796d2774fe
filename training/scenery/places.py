"""Whole scenes: a place, its things, and where a camera might look at them from."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from scipy.spatial.transform import Rotation

from teachable.simulation.meshes import turn, unit
from training.draws import chance, integer, log_uniform, normal, pick, uniform, weighted
from training.scenery import furniture, holders, things
from training.scenery.arranging import Arrangement, pack_rows
from training.scenery.holders import Grasp
from training.scenery.solids import Solid
from training.scenery.things import random_thing

Span = tuple[float, float]
IN_HANDS: things.Mix = {
    **things.BULKY,
    things.cup: 6,
    things.laptop: 0,
    things.pen: 1,
    things.block: 4,
    things.tool: 3,
}
OF_PARTS: things.Mix = {**things.BULKY, things.appliance: 8, things.tool: 5, things.toy: 3, things.bottle: 4}


class Scene(NamedTuple):
    """Solids, and the ranges from which a camera is drawn that looks towards `target`.

    Attributes:
        azimuth: 0 is from negative y.
    """

    solids: list[Solid]
    target: np.ndarray
    distance: Span
    elevation: Span
    azimuth: Span

    def eye(self) -> np.ndarray:
        heading = turn("z", uniform(*self.azimuth)) @ turn("x", -uniform(*self.elevation))
        return self.target + heading @ (0, -log_uniform(*self.distance), 0)


def random_scene() -> Scene:
    on_surfaces = {laid_table: 1.1, few_things: 0.8, cluttered_table: 1.3, hidden_parts: 1.3, low_place: 0.3}
    return weighted({**on_surfaces, tote: 1.8, shelf: 2, holding: 1.2, showing: 1.5, robot_at_work: 0.9})()


def laid_table() -> Scene:
    """Things of all kinds that mostly lie apart, seen from near or from across the room."""
    width, depth = uniform((0.7, 0.5), (1.6, 1.2))
    top = Arrangement(width, depth)
    for _ in range(integer(8, 24)):
        top.scatter(random_thing(things.ANY), 0.45)
    distance = (1.2, 2.2) if chance(0.15) else (0.7, 1.5)
    return Scene(_on_a_table(top), np.zeros(3), distance, (20, 80), (-60, 60))


def few_things() -> Scene:
    """They stand well apart, so parts that touch are of one thing, however much they differ."""
    top = Arrangement(*uniform((0.9, 0.6), (1.5, 1.1)))
    for column, row in np.ndindex(3, 2):
        if chance(0.6):
            place = 0.27 * np.array([column - 1, row - 0.5]) + normal(0.025, 2)
            top.drop(random_thing(OF_PARTS), turn("z", uniform(0, 360)), place, 0)
    return Scene(_on_a_table(top), np.array([0, 0, 0.05]), (0.5, 1.4), (10, 65), (-60, 60))


def cluttered_table() -> Scene:
    top = Arrangement(*uniform((0.6, 0.5), (1.4, 1.2)))
    spread, stacking, aligned = uniform(0.03, 0.2), uniform(0, 0.5), chance(0.3)
    if chance(0.12):
        top.pack(random_thing(things.PACKAGED), uniform(-0.2, 0, 2), (integer(2, 5), integer(1, 3)), 0)
    mix = pick(things.BULKY, things.BULKY, things.PACKAGED, things.ANY)
    for thing in sorted(
        _stock(mix, integer(3, 15)), key=lambda each: -each.size[:2].prod() * uniform(0.3, 1)
    ):
        if chance(0.08):
            top.heap(thing, spread, 0.15)
        else:
            top.scatter(thing, spread, chance(stacking), pick(0, 90) + normal(4) if aligned else None)
    return Scene(_on_a_table(top), np.array([0, 0, 0.05]), (0.5, 1.3), (15, 85), (-70, 70))


def low_place() -> Scene:
    """The floor or a sofa."""
    width, depth = uniform((0.7, 0.5), (1.3, 0.8))
    ground, spread = Arrangement(width, depth), uniform(0.1, 0.5)
    for thing in _stock(things.BULKY, integer(0, 12)):
        ground.scatter(thing, spread, chance(0.1))
    if chance(0.5):
        solids = furniture.room(0, ground.half) + [furniture.cable(normal(0.4, 2)) for _ in range(pick(0, 1))]
    else:
        solids = furniture.room(-0.4, ground.half + 0.3) + furniture.sofa(width, depth)
    return Scene(solids + ground.things, np.zeros(3), (0.6, 1.8), (20, 75), (-50, 50))


def tote() -> Scene:
    width, depth, height = uniform((0.3, 0.24, 0.07), (0.6, 0.42, 0.28))
    inside = Arrangement(width, depth)
    filling = weighted({"packed": 5, "heaped": 4.5, "empty": 0.6})
    kinds = [
        random_thing({things.carton: 1} if chance(0.65) else things.PACKAGED) for _ in range(integer(1, 4))
    ]
    if filling == "packed":
        pack_rows(inside, kinds, pick(1, 1, 2))
    if filling == "heaped" or (filling == "packed" and chance(0.3)):
        count = integer(2, 24 if filling == "heaped" else 5)
        for thing in _stock(things.BULKY, count) if chance(0.6) else [pick(*kinds) for _ in range(count)]:
            inside.heap(thing, 1, height + 0.03)
    solids = furniture.tote(width, depth, height) + inside.things
    if chance(0.6):
        ground = furniture.table((width + 0.5, depth + 0.4), 0.7, bare=True) + furniture.room(
            -0.7, inside.half + 0.25
        )
    else:
        ground = furniture.room(0, inside.half + 0.15)
    solids += [solid.moved((0, 0, -0.006)) for solid in ground]
    return Scene(solids, np.array([0, 0, 0.06]), (0.36, 0.95), (42, 89), (-180, 180))


def shelf() -> Scene:
    width, depth, height = uniform((0.24, 0.22, 0.2), (pick(0.35, 0.9), 0.45, 0.42))
    solids = furniture.shelf(width, depth, height)
    for offset in (0, -1, 1):
        bin_ = Arrangement(width, depth, height)
        if chance(0.2):
            pack_rows(bin_, [random_thing(things.PACKAGED) for _ in range(3)], 1)
        for _ in range(pick(0, 1, 1, 2, 3)):
            bin_.lean(random_thing({things.book: 3, things.pouch: 1, things.carton: 1, things.packet: 1}))
        for thing in _stock(things.BULKY, integer(0, int(width * (10 if offset else 18)))):
            bin_.scatter(thing, 1, chance(0.2), pick(0, 90) + normal(12) if chance(0.6) else None)
        solids += [thing.moved((offset * (width + 0.025), 0, 0)) for thing in bin_.things]
    solids += furniture.room(-uniform(0.5, 1.2), (1.6 * width, depth / 2 + 0.02))
    distance = depth / 2 + 0.16, depth / 2 + 0.4 + width
    return Scene(solids, np.array([0, 0, 0.3 * height]), distance, (-5, 35), (-30, 30))


def holding() -> Scene:
    """A person or a robot holds a thing up, touches one on a table, or holds nothing."""
    top = Arrangement(*uniform((0.7, 0.5), (1.4, 1.0)))
    for thing in _stock(things.ANY, pick(0, integer(1, 8))):
        top.scatter(thing, 0.4)
    solids = _on_a_table(top) if chance(0.75) else furniture.room(-0.75, (0.6, 0.6))
    target = np.array([0, 0, pick(uniform(0.06, 0.15), uniform(0.15, 0.5))])
    is_person = chance(0.55)
    is_facing = is_person and chance(0.55)  # So that the person's body is behind the thing.
    for hand in range(pick(1, 1, 2)):
        thing = random_thing(IN_HANDS)
        rotation = _any_turn(pick(0.2, 1.5))
        thing = thing.moved(target + np.array([hand * pick(-1, 1) * uniform(0.2, 0.3), 0, 0]), rotation)
        thing = thing.moved((0, 0, max(-thing.bounds[0, 2], 0)))
        to_wrist = unit(normal(1, 3) * (1, 0.7, 0.6) + (0, 1.2 if is_facing else 0.15, 0))
        if target[2] < 0.25:
            to_wrist[2] = abs(to_wrist[2])
        grasp = Grasp.of(thing, to_wrist)
        away = unit(np.array([to_wrist[0], 0.7 if to_wrist[1] > -0.5 else -1, 0]))
        solids.append(holders.person([grasp], away) if is_person else holders.robot(grasp))
        if chance(0.5 if hand else 0.85):
            solids.append(holders.held(thing))
    return Scene(solids, target, (0.4, 1.4), (0, 30 if is_facing else 55), (-40, 40))


def showing() -> Scene:
    """A person faces the camera, and handles one or two things before the body or on the table."""
    top = Arrangement(*uniform((0.9, 0.5), (1.6, 0.9)))
    for thing in _stock(things.ANY, integer(0, 4)):
        top.scatter(thing, 0.4)
    chest = np.array([normal(0.05), top.half[1] + uniform(0.05, 0.15), uniform(0.25, 0.5)])
    target = np.array([normal(0.08), chest[1] - uniform(0.22, 0.45), max(uniform(-0.08, chest[2] + 0.05), 0)])
    solids = furniture.room(-0.75, top.half + np.array([0, 0.5]))
    if target[2] < 0.1 or chance(0.6):
        solids += furniture.table(2 * top.half, 0.75) + top.things
    apart, grasps = pick(0, uniform(0.06, 0.2)), list[Grasp]()
    for side in pick((-1, 1), (1, -1)):
        if apart or not grasps:
            thing = random_thing(IN_HANDS).moved(rotation=_any_turn(pick(0.1, 1) * (target[2] > 0)))
            thing = thing.moved(target + np.array([side * apart, 0, 0]))
            thing = thing.moved((0, 0, max(-thing.bounds[0, 2], 0)))
            if chance(0.88):
                solids.append(holders.held(thing) if target[2] > 0.03 else thing)
        to_wrist = np.array(
            [side * uniform(0.2, 1), uniform(0.1, 0.8), uniform(-0.9, 0) if target[2] > 0.12 else 0.1]
        )
        grasps.append(Grasp.of(thing, unit(to_wrist)))
    solids.append(holders.person(grasps[: pick(1, 2, 2)], np.array([0, 1.0, 0]), chest))
    return Scene(solids, target + np.array([0, 0, 0.07]), (0.4, 1.2), (-5, 25), (-50, 50))


def robot_at_work() -> Scene:
    """An arm reaches into the picture from beside the camera, often with nothing in its gripper."""
    top = Arrangement(*uniform((0.7, 0.5), (1.4, 1.0)))
    for thing in _stock(things.BULKY, pick(0, 0, integer(1, 4))):
        top.scatter(thing, 0.4)
    thing = random_thing(IN_HANDS).moved((*normal(0.08, 2), uniform(0.12, 0.35)), _any_turn(1))
    to_wrist = unit(normal((0.8, 0.4, 0.4)) + np.array([0, -0.5, 0.3]))
    solids = [*_on_a_table(top), holders.robot(Grasp.of(thing, to_wrist))]
    solids += [holders.held(thing)] if chance(0.5) else []
    return Scene(solids, thing.center + to_wrist * uniform(0, 0.25), (0.55, 1.3), (15, 60), (-40, 40))


def hidden_parts() -> Scene:
    """Things that lie across others or stand before them, and so cut them in two."""
    top = Arrangement(*uniform((0.7, 0.6), (1.3, 1.1)))
    for _ in range(integer(1, 3)):
        place, yaw = uniform(-0.2, 0.2, 2), normal(25)
        long = random_thing(
            {things.carton: 5, things.book: 2, things.can: 1, things.dish: 1, things.bottle: 1}
        )
        if long.size[2] > long.size.max() * 0.9:
            long = long.turned("y", 90)
        top.drop(long, turn("z", yaw + 90 * (long.size[1] > long.size[0])), place, 0)
        for _ in range(integer(1, 2)):
            before = (0, -long.size[:2].min() / 2 - uniform(0.03, 0.09)) if chance(0.55) else normal(0.015, 2)
            hiding = random_thing(things.PACKAGED)
            if chance(0.5) and hiding.size[2] < hiding.size.max():  # On its end.
                hiding = hiding.turned("y" if hiding.size[0] > hiding.size[1] else "x", 90)
            top.drop(hiding, turn("z", pick(yaw + 90, uniform(0, 360))), place + before, 0.15)
    return Scene(_on_a_table(top), np.array([0, 0, 0.05]), (0.55, 1.1), (20, 55), (-20, 20))


def _any_turn(deviation: float) -> np.ndarray:
    return Rotation.from_rotvec(normal(deviation, 3)).as_matrix() @ turn("z", uniform(0, 360))


def _stock(mix: things.Mix, count: int) -> list[Solid]:
    """Things of which some are alike."""
    stock: list[Solid] = []
    for _ in range(count):
        stock.append(pick(*stock) if stock and chance(0.12) else random_thing(mix))
    return stock


def _on_a_table(top: Arrangement) -> list[Solid]:
    height = uniform(0.4, 0.9)
    solids = furniture.table(2 * top.half, height) + furniture.room(-height, top.half) + top.things
    if chance(0.2):  # Someone is at work beside the things.
        nothing = random_thing({things.block: 1}).moved((normal(0.25), uniform(0, 0.4), uniform(0.08, 0.35)))
        if chance(0.5):
            solids.append(holders.robot(Grasp.of(nothing, unit(normal(0.6, 3) + np.array([0, 0.3, 1])))))
        else:
            grasp = Grasp.of(nothing, unit(normal((0.6, 0.2, 0.1)) + np.array([0, 1, 0.1])))
            solids.append(holders.person([grasp], np.array([0, 1.0, 0])))
    return solids
