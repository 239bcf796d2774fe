"""A kitchen and a workshop 10 m apart, through `Perception` and the simulated camera."""

import shutil
from dataclasses import replace

import numpy as np
import pytest

from teachable import Perception
from teachable.drawing import map_picture
from teachable.report import write_report

pytestmark = pytest.mark.slow

OFFSETS = {"kitchen": 0.0, "workshop": 10.0}
DAY = 86400.0


class House:
    def __init__(self, simulation, robot, stamp=0.0):
        self.simulation, self.robot, self.stamp = simulation, robot, stamp
        self.camera = simulation.SimulatedCamera(320, 240)

    def room(self, kind, *more, seed=0):
        room = self.simulation.make_room(kind, seed, things=self.simulation.THINGS_OF_ROOM[kind][:4])
        for number, name in enumerate(more):
            room = room.placing(name, 0.25 * number, -0.25)
        return room

    def visit(self, room, seconds=3.0, rate=2, teaching=False):
        """Return the context after each frame."""
        shot = self.camera.render(room, self.simulation.facing_table())
        pose = shot.pose.matrix
        pose[0, 3] += OFFSETS[room.kind]
        self.stamp += 30
        contexts = []
        for _ in range(round(seconds * rate)):
            self.stamp += 1 / rate
            scene = self.robot.observe(replace(shot.frame, stamp=self.stamp, pose=pose))
            contexts.append(scene.context)
            for name, box in zip(shot.names, shot.boxes, strict=True) if teaching else ():
                if name not in self.robot.list_categories():
                    item = min(scene.objects, key=lambda item: np.linalg.norm(item.box.center - box.center))
                    self.robot.teach(name, object_id=item.id)
        return contexts


def position_of(name, room):
    return room.things[room.names.index(name)].box.center + np.array([OFFSETS[room.kind], 0, 0])


def flagged(context):
    return [label for label, _ in context.out_of_place]


@pytest.fixture(scope="module")
def learned(simulation, tmp_path_factory):
    folder = tmp_path_factory.mktemp("house")
    with Perception(folder) as robot:
        house = House(simulation, robot)
        for lap in range(5):
            for kind in OFFSETS:
                assert not flagged(house.visit(house.room(kind), teaching=True)[-1])
                if lap == 4:
                    robot.name_context(kind)
        assert robot.misplaced() == []
    return folder


@pytest.fixture
def house(simulation, learned, tmp_path):
    with Perception(shutil.copytree(learned, tmp_path / "memory")) as robot:
        yield House(simulation, robot, stamp=1000.0)


def test_a_thing_out_of_sight_is_located_in_its_room(house):
    house.visit(house.room("kitchen"))
    (drill,) = house.robot.locate("drill")
    assert not drill.in_sight and house.robot.get_context(drill.context_id).name == "workshop"
    assert np.linalg.norm(drill.box.center - position_of("drill", house.room("workshop"))) < 0.04
    assert len(house.robot.locate()) == 8


def test_looking_at_the_drill_in_the_kitchen_does_not_make_it_usual_but_days_do(house):
    robot, workshop = house.robot, house.room("workshop")
    (before,) = robot.locate("drill")
    kitchen = house.room("kitchen", "drill")
    for _ in range(3):
        house.visit(workshop.without("drill"))
        contexts = house.visit(kitchen, seconds=60, rate=0.25)
        assert {(c.name, *flagged(c)) for c in contexts[2:]} == {("kitchen", "drill")}
        (drill,) = robot.misplaced()
        assert (drill.id, drill.label, drill.belongs_in_name) == (before.id, "drill", "workshop")
        assert np.linalg.norm(drill.home - position_of("drill", workshop)) < 0.04
    for _ in range(8):
        house.stamp += DAY
        house.visit(workshop.without("drill"))
        last = house.visit(kitchen)[-1]
    assert not flagged(last) and robot.misplaced() == []


def test_a_persons_word_beats_what_was_learned(house):
    robot, ids = house.robot, {context.name: context.id for context in house.robot.list_contexts()}
    kitchen = house.room("kitchen", "drill")
    house.visit(house.room("workshop").without("drill"))
    robot.set_home("drill", context_id=ids["kitchen"])
    robot.set_home(kitchen.names[0], context_id=ids["workshop"])
    assert flagged(house.visit(kitchen)[-1]) == [kitchen.names[0]]
    (item,) = robot.misplaced()
    assert (item.label, item.belongs_in) == (kitchen.names[0], ids["workshop"])
    assert abs(item.home[0] - OFFSETS["workshop"]) < 0.5


def test_a_thing_that_no_scene_has_held_is_new_here_for_the_visit(house):
    new = house.simulation.THINGS_OF_ROOM["office"][0]
    assert house.visit(house.room("kitchen", new), seconds=8, teaching=True)[-1].out_of_place == ((new, 0),)
    house.visit(house.room("workshop"))
    assert [(item.label, item.new_here) for item in house.robot.misplaced()] == [(new, True)]
    house.visit(house.room("kitchen", new))
    assert not any(item.new_here for item in house.robot.misplaced())


def test_the_context_holds_while_the_camera_sees_nothing_of_the_room(house):
    kitchen = house.room("kitchen")
    house.visit(kitchen)
    pose = np.eye(4)
    pose[:3, 3] = house.simulation.facing_table().position
    blind = replace(house.camera.render(kitchen, house.simulation.facing_table()).frame, pose=pose)
    blind = replace(blind, points=0 * blind.points)
    contexts = [house.robot.observe(replace(blind, stamp=house.stamp + 1 + n)).context for n in range(6)]
    assert {(context.name, context.state.name) for context in contexts} == {("kitchen", "STABLE")}


def test_the_report_and_a_backup_hold_the_map(house, tmp_path):
    house.visit(house.room("workshop").without("drill"))
    house.visit(house.room("kitchen", "drill"))
    house.robot.backup(tmp_path / "copy")
    write_report(tmp_path / "copy", tmp_path / "report.html")
    page = (tmp_path / "report.html").read_text()
    assert "8 things on the map" in page and "belongs in &#39;workshop&#39;" in page
    plain, marked = (map_picture(house.robot.locate(), red) for red in ([], house.robot.misplaced()))
    assert (plain != marked).any(axis=2).any(axis=0).mean() > 0.7  # The arrow runs from room to room.
