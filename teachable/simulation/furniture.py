"""Everything in a room that is not an object: floor, walls, tables and a chair."""

from __future__ import annotations

import numpy as np

from teachable.simulation.meshes import Mesh, cuboid
from teachable.simulation.textures import mottled, plain, tiles, wood

TABLE_HEIGHT = 0.72
TABLE_SIZE = (1.05, 0.76)
WALL_HEIGHT = 2.6

FINISHES = {
    # Floor, walls, table tops.
    "kitchen": (
        tiles((196, 190, 178), (140, 136, 128), 2),
        (232, 224, 200),
        wood((206, 172, 128), (182, 144, 100)),
    ),
    "office": (
        mottled((84, 94, 116), (104, 112, 132), 48),
        (214, 220, 226),
        wood((200, 200, 196), (188, 188, 186)),
    ),
    "workshop": (
        mottled((122, 122, 118), (146, 144, 138), 9),
        (184, 190, 178),
        wood((150, 120, 90), (122, 94, 68)),
    ),
    "corridor": (
        tiles((150, 162, 150), (120, 130, 122), 1),
        (224, 218, 206),
        wood((160, 120, 84), (136, 98, 64)),
    ),
}


def furnish(
    kind: str, random: np.random.Generator, table_size: tuple[float, float], cloth: np.ndarray | None
) -> list[Mesh]:
    floor, wall_color, timber = FINISHES[kind]
    if kind == "corridor":
        return _shell(2.0, 12.0, floor, plain(wall_color))
    side = random.choice([-1, 1])
    return [
        *_shell(5.0, 4.4, floor, plain(wall_color)),
        *_table(*table_size, TABLE_HEIGHT, timber if cloth is None else cloth),
        *_moved(_table(0.9, 0.6, 0.6, timber), side * random.uniform(1.0, 1.2), 1.3, random.uniform(-10, 10)),
        *_moved(_chair(timber), -side * random.uniform(0.6, 0.9), 1.0, random.uniform(-40, 40)),
    ]


def _shell(width: float, length: float, floor: np.ndarray, paint: np.ndarray) -> list[Mesh]:
    thickness = 0.1
    long_wall = cuboid((thickness, length, WALL_HEIGHT), paint)
    end_wall = cuboid((width, thickness, WALL_HEIGHT), paint)
    return [
        cuboid((width, length, thickness), floor, repeat_m=0.6).at(z=-thickness),
        *(long_wall.at(x=side * width / 2) for side in (-1, 1)),
        *(end_wall.at(y=side * length / 2) for side in (-1, 1)),
    ]


def _table(width: float, depth: float, height: float, timber: np.ndarray) -> list[Mesh]:
    thickness = 0.03
    leg = cuboid((0.04, 0.04, height - thickness), timber)
    return [
        cuboid((width, depth, thickness), timber, repeat_m=0.4).at(z=height - thickness),
        *(leg.at(x * (width / 2 - 0.04), y * (depth / 2 - 0.04)) for x in (-1, 1) for y in (-1, 1)),
    ]


def _chair(timber: np.ndarray) -> list[Mesh]:
    post = cuboid((0.04, 0.04, 0.42), timber)
    back = cuboid((0.42, 0.025, 0.21), timber).at(0, 0.14, 0.67)
    return [*_table(0.42, 0.42, 0.45, timber), post.at(-0.17, 0.17, 0.45), post.at(0.17, 0.17, 0.45), back]


def _moved(meshes: list[Mesh], x: float, y: float, yaw: float) -> list[Mesh]:
    return [mesh.turned("z", yaw).at(x, y) for mesh in meshes]
