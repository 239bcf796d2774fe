"""Rooms, and the things in them."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from teachable.simulation import catalogue
from teachable.simulation.furniture import TABLE_HEIGHT, TABLE_SIZE, furnish
from teachable.simulation.holders import Gripper, Person
from teachable.simulation.meshes import Mesh
from teachable.simulation.poses import Pose
from teachable.simulation.things import Thing

ROOM_KINDS = tuple(catalogue.THINGS_OF_ROOM)

PLACE_SIZE = (0.235, 0.235)
"""The part of the table that each thing has to itself, in metres."""

MAX_ROWS, MAX_COLUMNS = 3, 4
MAX_YAW = 30.0
"""Things face the front of the table to within this many degrees."""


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
    chosen = [_resolve(thing) for thing in (catalogue.THINGS_OF_ROOM[kind] if things is None else things)]
    capacity = 0 if kind == "corridor" else MAX_ROWS * MAX_COLUMNS
    if len(chosen) > capacity:
        raise ValueError(
            f"the {kind} has table space for {capacity} things, not {len(chosen)}; use `placing`"
        )
    random = np.random.default_rng([seed, ROOM_KINDS.index(kind)])
    return Room(kind, tuple(furnish(kind, random, table_size, cloth)), _arrange(chosen, random))


def _resolve(thing: Thing | str) -> Thing:
    return catalogue.thing(thing) if isinstance(thing, str) else thing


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
