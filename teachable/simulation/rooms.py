"""Rooms, with their furniture and the things in them."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from teachable.simulation.holders import Gripper, Person
from teachable.simulation.meshes import Mesh, cuboid
from teachable.simulation.poses import TABLE_HEIGHT, Pose
from teachable.simulation.textures import mottled, plain, tiles, wood
from teachable.simulation.things import THINGS_OF_ROOM, Thing
from teachable.simulation.things import thing as thing_named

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
ROOM_KINDS = tuple(THINGS_OF_ROOM)
PLACE_SIZE = (0.235, 0.235)
"""The part of the table that each thing has to itself, in metres."""
MAX_ROWS, MAX_COLUMNS = 3, 4
MAX_YAW = 30.0
"""Things face the front of the table to within this many degrees."""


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


@dataclass(frozen=True, eq=False)
class Room:
    """Furniture and things, in the room's axes. A `lamp` casts shadows and glares on the table."""

    kind: str
    furniture: tuple[Mesh, ...]
    things: tuple[Thing, ...] = ()
    lamp: tuple[float, float, float] | None = None

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(thing.name for thing in self.things)

    def placing(
        self, thing: Thing | str, x: float = 0.0, y: float = 0.0, yaw: float = 0.0, z: float = TABLE_HEIGHT
    ) -> Room:
        """This room with one more thing, whose underside is at height `z`."""
        return replace(self, things=(*self.things, _resolve(thing).standing_at(np.array([x, y, z]), yaw)))

    def without(self, name: str) -> Room:
        gone = self._find(name)
        return replace(self, things=tuple(thing for thing in self.things if thing is not gone))

    def swapping(self, name: str, thing: Thing | str) -> Room:
        """This room with `thing` standing where `name` stood."""
        old = self._find(name)
        new = _resolve(thing).standing_at(old.base, old.yaw)
        return replace(self, things=tuple(new if each is old else each for each in self.things))

    def lit_from(self, x: float, y: float, z: float) -> Room:
        return replace(self, lamp=(x, y, z))

    def holding(
        self,
        thing: Thing | str,
        pose: Pose,
        distance: float = 0.55,
        yaw: float = 0.0,
        by: Person | Gripper | None = None,
    ) -> Room:
        """This room with an arm that holds `thing` upright, `distance` in front of the camera at `pose`."""
        thing = _resolve(thing)
        right, _, forward = pose.rotation.T
        center = pose.position + distance * forward
        facing = np.degrees(np.arctan2(right[1], right[0]))
        held = thing.standing_at(center - (0, 0, thing.box.size[2] / 2), facing + yaw)
        grips = ((_grip(held, side) - center) @ pose.rotation for side in (right, -right))
        holder = (mesh.transformed(pose.rotation, center) for mesh in (by or Person()).meshes(*grips))
        return replace(self, furniture=(*self.furniture, *holder), things=(*self.things, held))

    def _find(self, name: str) -> Thing:
        if name not in self.names:
            raise ValueError(f"no {name!r} in this {self.kind}; it has {', '.join(self.names) or 'nothing'}")
        return self.things[self.names.index(name)]


def make_room(
    kind: str = "kitchen",
    seed: int = 0,
    things: Sequence[Thing | str] | None = None,
    *,
    table_size: tuple[float, float] = TABLE_SIZE,
    cloth: np.ndarray | None = None,
) -> Room:
    """A furnished room with `things` on its main table, by default its own six. Each seed rearranges it.

    `cloth` is a (128, 128, 3) uint8 picture that covers that table, once every 0.4 m.
    """
    if kind not in ROOM_KINDS:
        raise ValueError(f"no simulated room is called {kind!r}; choose from {', '.join(ROOM_KINDS)}")
    chosen = [_resolve(thing) for thing in (THINGS_OF_ROOM[kind] if things is None else things)]
    capacity = 0 if kind == "corridor" else MAX_ROWS * MAX_COLUMNS
    if len(chosen) > capacity:
        raise ValueError(
            f"the {kind} has table space for {capacity} things, not {len(chosen)}; use `placing`"
        )
    random = np.random.default_rng([seed, ROOM_KINDS.index(kind)])
    return Room(kind, tuple(furnish(kind, random, table_size, cloth)), _arrange(chosen, random))


def _resolve(thing: Thing | str) -> Thing:
    return thing_named(thing) if isinstance(thing, str) else thing


def _arrange(things: list[Thing], random: np.random.Generator) -> tuple[Thing, ...]:
    """Stand things in loose rows, the tall ones at the back, so that none hides or touches another."""
    if not things:
        return ()
    tallest_first = np.argsort([-thing.box.size[2] * random.uniform(0.8, 1.2) for thing in things])
    rows = np.array_split(tallest_first, -(-len(things) // MAX_COLUMNS))
    row_spacing = PLACE_SIZE[1] * (1 if len(rows) == MAX_ROWS else 1.2)
    placed = list(things)
    for row_number, row in enumerate(rows):
        for column, index in enumerate(random.permutation(row)):
            place = (
                (column - (len(row) - 1) / 2) * PLACE_SIZE[0],
                ((len(rows) - 1) / 2 - row_number) * row_spacing,
            )
            slack = np.maximum(np.subtract(PLACE_SIZE, np.hypot(*things[index].box.size[:2]) + 0.03), 0) / 2
            x, y = place + random.uniform(-slack, slack)
            placed[index] = things[index].standing_at(
                np.array([x, y, TABLE_HEIGHT]), random.uniform(-MAX_YAW, MAX_YAW)
            )
    return tuple(placed)


def _grip(thing: Thing, right: np.ndarray) -> np.ndarray:
    """Where a hand takes hold: on the surface, at the right of the thing's lower part."""
    corners = np.vstack([mesh.corners.reshape(-1, 3) for mesh in thing.meshes])
    aim = thing.box.center + right * thing.box.size[0] / 2 - (0, 0, thing.box.size[2] / 3)
    middles = np.vstack([corners, *(mesh.corners.mean(axis=1) for mesh in thing.meshes)])
    return middles[np.linalg.norm(middles - aim, axis=1).argmin()]
