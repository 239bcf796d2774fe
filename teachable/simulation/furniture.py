"""Everything in a room that is not an object: floor, walls, tables, a chair, and a person's arm."""

from __future__ import annotations

import numpy as np

from teachable.simulation.meshes import Mesh, ball, cuboid, tube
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
SKIN = (222, 168, 138)


def furnish(kind: str, random: np.random.Generator) -> list[Mesh]:
    floor, wall_color, timber = FINISHES[kind]
    if kind == "corridor":
        return _shell(2.0, 12.0, floor, plain(wall_color))
    side = random.choice([-1, 1])
    return [
        *_shell(5.0, 4.4, floor, plain(wall_color)),
        *_table(*TABLE_SIZE, TABLE_HEIGHT, timber),
        *_moved(_table(0.9, 0.6, 0.6, timber), side * random.uniform(1.0, 1.2), 1.3, random.uniform(-10, 10)),
        *_moved(_chair(timber), -side * random.uniform(0.6, 0.9), 1.0, random.uniform(-40, 40)),
    ]


def arm(grip: np.ndarray, rotation: np.ndarray) -> list[Mesh]:
    """A right hand that holds something at `grip` (3,), reaching in from the side of a camera's picture."""
    skin = mottled(SKIN, (208, 150, 124), 5)
    wrist, cuff, shoulder = np.array([(0.07, 0.035, 0.01), (0.2, 0.11, 0.01), (0.55, 0.32, 0.01)])
    fingers = [
        [(0.03, y, 0.02), (0.0, y - 0.005, 0.035), (-0.03, y - 0.008, 0.04)] for y in (-0.016, 0.002, 0.02)
    ]
    meshes = [
        ball(0.036, skin).at(z=-0.036).scaled(1.25, 1, 0.75).at(0.036, 0.012, 0.008),
        tube([(0.04, 0.012, -0.008), (0.012, 0.0, -0.03), (-0.014, -0.006, -0.04)], 0.01, skin),
        *(tube(finger, 0.009, skin) for finger in fingers),
        tube([wrist - (0.02, 0.012, 0), cuff], (0.024, 0.036), skin),
        tube([cuff, shoulder], (0.042, 0.055), mottled((60, 76, 110), (76, 92, 128), 30)),
    ]
    return [mesh.transformed(rotation, grip) for mesh in meshes]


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
