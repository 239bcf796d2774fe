"""A simulated RGB-D camera, and rooms for it to look at. Everything follows from the seeds.

    camera = SimulatedCamera(640, 480)
    kitchen = make_room("kitchen", seed=3)       # or "office", "workshop", "corridor"
    shot = camera.render(kitchen, facing_table(), stamp=1.0)
    shot.frame, shot.depth, shot.color           # what a driver would send; `camera.intrinsics` too
    shot.labels, shot.names, shot.boxes, shot.up # the truth, in the camera's optical frame

Room axes have z up and the origin on the floor, under the middle of the main table (`TABLE_HEIGHT`).
The camera normally stands on the side of negative y. Angles are in degrees.

Things:
    `thing("mug")` for any name in `CATALOGUE`; `THINGS_OF_ROOM[kind]` lists a room's own six.
    `DIFFICULT_THINGS` names six more that are thin, black, shiny or clear, and so hardly show in depth.
    `random_thing(seed)` makes any number of distinct ones.

Rooms are immutable. Keep the one that you render: the camera prepares a room once, and casts no rays
while neither the room nor the pose changes.
    `make_room(kind, seed, things=[...])` puts up to 12 things (or names) of your choice on the table.
    `room.placing(thing, x, y, yaw, z)` adds one anywhere: touching, stacked, or on the floor (z=0).
    `room.without(name)` and `room.swapping(name, thing)` leave all else where it is.
    `room.holding(thing, pose)` has an arm hold it up to the camera at `pose`; `by=` a `Person` or `Gripper`.
    `room.lit_from(x, y, z)` adds a lamp, which casts shadows and glares on the table.
    `make_room(..., table_size=(0.4, 0.4), cloth=picture)` changes the main table.

Poses:
    `facing_table(azimuth, distance, height)` and `look_at(eye, target)` give one.
    `orbit(count)`, `drive_past(count)` and `down_corridor(count)` give paths.
    `tour(seed)` yields shots of a drive through the three rooms, with the corridor between them.
"""

from teachable.simulation.camera import Shot, SimulatedCamera
from teachable.simulation.holders import Gripper, Person
from teachable.simulation.poses import (
    TABLE_HEIGHT,
    Pose,
    down_corridor,
    drive_past,
    facing_table,
    look_at,
    orbit,
)
from teachable.simulation.rooms import ROOM_KINDS, Room, make_room
from teachable.simulation.things import (
    CATALOGUE,
    DIFFICULT_THINGS,
    THINGS_OF_ROOM,
    Thing,
    random_thing,
    thing,
)
from teachable.simulation.tours import tour

__all__ = [
    "CATALOGUE",
    "DIFFICULT_THINGS",
    "ROOM_KINDS",
    "TABLE_HEIGHT",
    "THINGS_OF_ROOM",
    "Gripper",
    "Person",
    "Pose",
    "Room",
    "Shot",
    "SimulatedCamera",
    "Thing",
    "down_corridor",
    "drive_past",
    "facing_table",
    "look_at",
    "make_room",
    "orbit",
    "random_thing",
    "thing",
    "tour",
]
