"""Scenes that the common ones seldom come near, and the rooms of the demo's simulated camera."""

from __future__ import annotations

import numpy as np

from teachable import simulation
from teachable.simulation.textures import checks, dots, tiles
from training.draws import chance, integer, log_uniform, normal, pick, uniform, weighted
from training.scenery import furniture, textures, things
from training.scenery.arranging import Arrangement
from training.scenery.places import Scene
from training.scenery.solids import Role, Solid, matt, plastic, rounded_box


def rare_scene() -> Scene:
    return weighted({demo_table: 4.5, demo_holding: 2, crowd: 0.7, small_surface: 2})()


def crowd() -> Scene:
    """Dozens of small blocks."""
    top, side = Arrangement(0.9, 0.7), uniform(0.02, 0.045)
    pitch, count = side * uniform(1.2, 2), integer(7, 13)
    for cell in np.ndindex(count, count):
        block = Solid(rounded_box([side] * 3, 0.001, [textures.plain()] * 3), matt(), Role.THING)
        top.things.append(
            block.turned("z", normal(8)).moved((*(np.array(cell) - count / 2) * pitch, side / 2))
        )
    solids = furniture.table(2 * top.half, 0.7, bare=True) + furniture.room(-0.7, top.half) + top.things
    return Scene(solids, np.zeros(3), (0.5, 1.2), (30, 85), (-40, 40))


def small_surface() -> Scene:
    """A stool, a tray or a board on a wall, which is no thing although it is small; also from a low angle."""
    width, depth = uniform((0.22, 0.2), (0.6, 0.45))
    top, kind = Arrangement(width, depth), pick("stool", "tray", "board")
    for _ in range(integer(kind == "tray", 3)):
        top.scatter(things.random_thing(things.BULKY), 1)
    thickness = uniform(0.012, 0.03)
    board = Solid(
        [furniture.board((width + 0.1, depth, thickness), (0, 0, -thickness / 2), textures.painted())], matt()
    )
    match kind:
        case "stool":
            solids = furniture.table((width, depth), 0.7, bare=True) + furniture.room(-0.7, top.half + 0.3)
        case "tray":
            table = [solid.moved((0, 0, -thickness)) for solid in furniture.table((1.1, 0.8), 0.7, bare=True)]
            solids = [board, *table, *furniture.room(-0.7 - thickness, (0.55, 0.4))]
        case _:
            solids = [board, board.moved((0, 0, -0.35)), *furniture.room(-1.1, (1, depth / 2))]
    return Scene(solids + top.things, np.zeros(3), (0.35, 1.4), (4, 55), (-50, 50))


def demo_table() -> Scene:
    stock = [_demo_thing() for _ in range(pick(0, integer(1, 5), integer(5, 12), integer(5, 12), 12))]
    cloth = _demo_cloth() if chance(0.3) else None
    room = simulation.make_room(pick(*simulation.ROOM_KINDS[:3]), integer(0, 10**6), stock, cloth=cloth)
    solids = _solids(room, len(room.furniture))
    if not stock:
        return Scene(
            solids, np.array([normal(0.3), normal(0.5), uniform(0.1, 0.7)]), (0.8, 2), (-5, 45), (-60, 60)
        )
    solids = [
        solid.centered().turned("z", pick(0, uniform(0, 360))).moved(solid.center) if solid.role else solid
        for solid in solids
    ]
    return Scene(solids, np.array([0, 0, simulation.TABLE_HEIGHT]), (0.6, 1.3), (10, 70), (-60, 60))


def demo_holding() -> Scene:
    room = simulation.make_room(pick(*simulation.ROOM_KINDS[:3]), integer(0, 10**6))
    skin, cloth, other = (
        np.array(each, int).tolist() for each in (textures.brown(), textures.color(), textures.grey())
    )
    is_behind, distance = chance(0.3), log_uniform(0.45, 0.7)
    holder = simulation.Person(skin, pick(cloth, cloth, None), is_behind)
    pose = simulation.look_at((0, -1.6, 1.3), (0, 0, 1.2)) if is_behind else simulation.facing_table()
    by = holder if is_behind or chance(0.65) else simulation.Gripper(pick(cloth, other), other)
    shown = room.holding(_demo_thing(), pose, distance, normal(40), by)
    solids = _solids(shown, len(room.furniture))
    solids[-1:] = [Solid(solids[-1].meshes, plastic(), Role.HELD_THING)] if chance(0.8) else []
    target = pose.position + distance * pose.rotation[:, 2]
    return Scene(solids, target, (0.45, 0.8), (-5, 15) if is_behind else (20, 50), (-20, 20))


def _demo_cloth() -> np.ndarray:
    ground, ink = (
        np.array(each, int).tolist()
        for each in (pick(textures.grey(0.7), textures.color()), textures.color())
    )
    return pick(checks, dots, tiles)(ground, ink, integer(2, 4))


def _demo_thing() -> simulation.Thing:
    if chance(0.2):
        return simulation.random_thing(integer(0, 10**6))
    if chance(0.2):
        return simulation.thing(pick(*simulation.DIFFICULT_THINGS))
    return simulation.thing(pick(*simulation.CATALOGUE, *simulation.DIFFICULT_THINGS))


def _solids(room: simulation.Room, fixed: int) -> list[Solid]:
    """What comes after the first `fixed` meshes of the room's furniture is a holder."""
    solids = [Solid(room.furniture[:fixed], matt())]
    if holder := room.furniture[fixed:]:
        solids.append(Solid(holder, matt(), Role.BODY))
    for thing in room.things:
        echo = 1 if thing.meshes[0].clear else min(mesh.echo for mesh in thing.meshes)
        solids.append(Solid(thing.meshes, matt()._replace(echo=echo), Role.THING))
    return solids
