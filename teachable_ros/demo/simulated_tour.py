"""The demo on the simulated camera: three kinds of room, rearranged before each visit."""

from __future__ import annotations

import numpy as np
from teachable_perception.msg import RecognizedObject

from teachable.simulation import (
    THINGS_OF_ROOM,
    Pose,
    Room,
    Shot,
    SimulatedCamera,
    down_corridor,
    facing_table,
    make_room,
    orbit,
    random_thing,
)
from teachable_ros.camera.output import as_cloud
from teachable_ros.demo.teacher import Teacher

_ROOMS = ("kitchen", "office", "workshop")
_ROUNDS = 3
_LINGER = 1.5  # Seconds in front of a table, so that its scene can settle.


class SimulatedTour:
    def __init__(self, teacher: Teacher, seed: int) -> None:
        self._teacher = teacher
        self._graph = teacher.graph
        self._camera = SimulatedCamera(seed=seed)
        self._seed = 100 * seed

    def run(self) -> None:
        for lap in range(_ROUNDS):
            for kind in _ROOMS:
                print(f"\nSimulated {kind}, {'rearranged' if lap else 'for the first time'}:")
                self._visit(make_room(kind, self._seed + lap), f"simulated_{kind}")
                if lap == _ROUNDS - 1 and self._graph.context.id:
                    print(f"  Naming it: {self._graph.call('name_context', name=kind).message}")
        print("\nSimulated corridor:")
        self._drive(make_room("corridor", self._seed), down_corridor(4))
        self._graph.wait(2.0)
        self._teacher.tell_context()
        self._visit_odd_kitchen()

    def _visit(self, room: Room, picture: str) -> None:
        shot = self._arrive(room)
        self._teacher.quiz(_point_at(shot, self._graph.objects.objects))
        self._graph.wait(_LINGER)
        self._teacher.take_picture(picture)
        self._teacher.tell_context()

    def _visit_odd_kitchen(self) -> None:
        *usual, missing = THINGS_OF_ROOM["kitchen"]
        stray = THINGS_OF_ROOM["workshop"][0]
        print(f"\nSimulated kitchen, with the {stray} in place of the {missing}:")
        room = make_room("kitchen", self._seed + _ROUNDS, things=[*usual, stray])
        self._visit(room, "simulated_odd_kitchen")
        self._hold_up_something_new(room)

    def _hold_up_something_new(self, room: Room) -> None:
        print("\nA simulated person holds up something new, names it, and thinks better of the name:")
        self._drive(room.holding(random_thing(self._seed), facing_table()), [facing_table()])
        print(f"  ask: {self._graph.call('ask').message}")
        for service, label in (("teach", "parcel"), ("correct", "present")):
            print(f"  {service} {label}: {self._graph.call(service, label=label).message}")
            print(f"  ask: {self._graph.call('ask').message}")
        self._teacher.take_picture("simulated_held_up")

    def _arrive(self, room: Room) -> Shot:
        self._graph.look_at(as_cloud(self._camera.render(room, facing_table(-6)).frame))
        self._graph.call("reset_scene")  # The doorway.
        return self._drive(room, orbit(3, -4, 0))

    def _drive(self, room: Room, path: list[Pose]) -> Shot:
        for pose in path:
            shot = self._camera.render(room, pose)
            self._graph.look_at(as_cloud(shot.frame))
        return shot


def _point_at(shot: Shot, objects: list[RecognizedObject]) -> dict[int, str]:
    """Give each thing's name to the found object nearest to its centre, if that lies within it."""
    names = {}
    centers = np.array(
        [[item.pose.position.x, item.pose.position.y, item.pose.position.z] for item in objects]
    )
    for name, box in zip(shot.names, shot.boxes, strict=True) if objects else ():
        distances = np.linalg.norm(centers - box.center, axis=1)
        if distances.min() < box.size.max() / 2:
            names[objects[distances.argmin()].id] = name
    return names
