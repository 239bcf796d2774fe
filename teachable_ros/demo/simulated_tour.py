"""The demo on the simulated camera: three kinds of room, rearranged before each visit."""

from __future__ import annotations

from dataclasses import replace

import numpy as np
from teachable_perception.msg import RecognizedObject

from object_views import Box, Frame
from teachable.simulation import (
    THINGS_OF_ROOM,
    Pose,
    Room,
    Shot,
    SimulatedCamera,
    down_corridor,
    facing_table,
    look_at,
    make_room,
    orbit,
    random_thing,
)
from teachable_ros.conversion.sensors import box_from
from teachable_ros.demo.teacher import WRIST, Teacher

_ROOMS = ("kitchen", "office", "workshop")
_ORIGINS = {"kitchen": (0, 0, 0), "office": (4, 0, 0), "workshop": (2, 4, 0), "corridor": (4, -8, 0)}
"""Of each room on the map."""
_LINGER = 1.5  # Seconds in front of a table, so that its scene can settle.
_WANTED, _STRAY = THINGS_OF_ROOM["office"][0], THINGS_OF_ROOM["workshop"][0]


class SimulatedTour:
    def __init__(self, teacher: Teacher, camera: SimulatedCamera, seed: int) -> None:
        self._teacher = teacher
        self._graph = teacher.graph
        self._camera = camera
        self._seed = 100 * seed
        self._rooms: dict[str, Room] = {}

    def look_round(self) -> None:
        print("\nNothing has been taught yet. The robot looks into each simulated room, twice.")
        for lap in range(2):
            for kind in _ROOMS:
                self._enter(make_room(kind, self._seed + lap))
                self._graph.wait(2 * _LINGER)
                self._teacher.tell_context(f"The {kind}. ")

    def learn(self, rounds: int = 3) -> None:
        for lap in range(rounds):
            for kind in _ROOMS:
                print(f"\nSimulated {kind}, {'rearranged' if lap else 'for the first time'}:")
                self._rooms[kind] = make_room(kind, self._seed + lap)
                self._visit(self._rooms[kind], f"simulated_{kind}")
                if lap == rounds - 1 and self._graph.context.id:
                    print(f"  Naming it: {self._graph.call('name_context', name=kind).message}")
                    print(
                        f"  And its table: {self._graph.call('name_surface', name=f'{kind} table').message}"
                    )
        print("\nSimulated corridor:")
        self._drive(make_room("corridor", self._seed), down_corridor(4))
        self._graph.wait(2.0)
        self._teacher.tell_context()
        *usual, missing = THINGS_OF_ROOM["kitchen"]
        print(f"\nSimulated kitchen, with the {_STRAY} in place of the {missing}:")
        kitchen = make_room("kitchen", self._seed + rounds, things=[*usual, _STRAY])
        self._visit(kitchen, "simulated_odd_kitchen")
        self._hold_up_something_new(kitchen)

    def run_errands(self) -> None:
        print(f'\n"Bring me the {_WANTED}."')
        print(f"  find_objects: {self._graph.call('find_objects', label=_WANTED).message}")
        answer = self._graph.call("locate", label=_WANTED)
        print(f"  locate: {answer.message}")
        if answer.success:
            table = {one.id: one.name for one in answer.surfaces}.get(answer.entries[0].surface_id, "")
            self._fetch(box_from(answer.entries[0]), table)
        print('\n"Tidy up."')
        print(f"  misplaced: {self._graph.call('misplaced').message}")

    def _fetch(self, box: Box, table: str) -> None:
        """Drive to what the map said, knowing nothing else, and reach out with a second camera."""
        kind = min(_ROOMS, key=lambda kind: np.linalg.norm(box.center - _ORIGINS[kind]))
        room, target = self._rooms[kind], box.center - _ORIGINS[kind]
        print(f"  The robot drives there, which is in the {kind}, and looks with its wrist camera too.")
        head = self._drive(room, [look_at(target + facing_table().position * (1, 1, 0.4), target)] * 3)
        wrist = self._camera.render(room, look_at(target + np.array([0.3, -0.3, 0.35]), target))
        self._teacher.show(_on_map(head), _on_map(wrist))
        self._graph.wait_for(lambda: WRIST in self._graph.objects_of, "the wrist camera")
        self._teacher.take_picture("simulated_fetching")
        self._teacher.take_picture("simulated_wrist_camera", f"{WRIST}/debug_image")
        answer = self._graph.call("find_objects", label=_WANTED, surface=table, include_cloud=True)
        if not answer.success:
            print(f"  find_objects: {answer.message}")
            return
        found = answer.objects[0]
        error, sides = np.linalg.norm(box_from(found).center - box.center), 1000 * box_from(found).size
        print(f"  find_objects: the {_WANTED} is in sight, {100 * error:.1f} cm from where the map had it.")
        size = " × ".join(f"{side:.0f}" for side in sides)
        print(f"  It is a {found.shape} of {size} mm on the {table or 'table'},", end=" ")
        print(f"and the {found.camera or 'head'} camera has {found.cloud.width:,} points of it.")

    def _enter(self, room: Room) -> Shot:
        self._drive(room, [facing_table(-6)])
        self._graph.call("reset_scene")  # The doorway.
        return self._drive(room, orbit(3, -4, 0))

    def _visit(self, room: Room, picture: str) -> None:
        shot = self._enter(room)
        self._teacher.quiz(_point_at(shot, self._graph.objects.objects))
        self._graph.wait(_LINGER)
        self._teacher.take_picture(picture)
        self._teacher.tell_context()

    def _hold_up_something_new(self, room: Room) -> None:
        print("\nA simulated person holds up something new, names it, and thinks better of the name:")
        self._drive(room.holding(random_thing(self._seed), facing_table()), [facing_table()])
        print(f"  ask: {self._graph.call('ask').message}")
        for service, label in (("teach", "parcel"), ("correct", "present")):
            print(f"  {service} {label}: {self._graph.call(service, label=label).message}")
            print(f"  ask: {self._graph.call('ask').message}")
        self._teacher.take_picture("simulated_held_up")

    def _drive(self, room: Room, path: list[Pose]) -> Shot:
        for pose in path:
            shot = self._camera.render(room, pose)
            self._teacher.show(_on_map(shot))
        return shot


def _on_map(shot: Shot) -> Frame:
    pose = shot.pose.matrix
    pose[:3, 3] += _ORIGINS[shot.room.kind]
    return replace(shot.frame, pose=pose)


def _point_at(shot: Shot, objects: list[RecognizedObject]) -> dict[int, str]:
    """Give each thing's name to the found object nearest to its centre, if that lies within it."""
    names = {}
    centers = np.array([box_from(item).center for item in objects]).reshape(-1, 3) - _ORIGINS[shot.room.kind]
    for thing in shot.room.things if objects else ():
        distances = np.linalg.norm(centers - thing.box.center, axis=1)
        if distances.min() < thing.box.size.max() / 2:
            names[objects[distances.argmin()].id] = thing.name
    return names
