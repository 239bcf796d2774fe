"""Contexts from untaught things and from a detector's labels, and what a person says of them."""

import sqlite3
from contextlib import closing
from dataclasses import replace
from functools import cache

import numpy as np
import pytest

from context_learner import ContextLearner
from object_views import Frame
from teachable import ErrorCode, Perception, RequestError
from teachable.readers.images import read_color

KITCHEN, OFFICE = ["sink", "oven", "kettle", "pan"], ["desk", "screen", "pen", "lamp"]
PANTRY = ["jar", "tin", "flour", "rice"]
NOTHING = Frame(np.zeros((0, 3)))


class Visitor:
    def __init__(self, folder, shot):
        self.folder, self.shot, self.robot, self.stamp = folder, shot, Perception(folder), 0.0

    def restart(self):
        self.robot.close()
        self.robot = Perception(self.folder)

    def stay(self, frame=NOTHING, labels=(), frames=9):
        self.robot.reset_scene()
        for _ in range(frames):
            self.stamp += 0.3
            scene = self.robot.observe(replace(frame, stamp=self.stamp), labels=labels)
        return scene

    def visit(self, kind, seed=0):
        pose = self.shot(kind, seed).pose.matrix
        pose[0, 3] += 6 * (kind == "office")
        return self.stay(replace(self.shot(kind, seed).frame, pose=pose))

    def item(self, scene, kind, name, seed=0):
        center = self.shot(kind, seed).boxes[self.shot(kind, seed).names.index(name)].center
        return min(scene.objects, key=lambda item: np.linalg.norm(item.box.center - center))


@pytest.fixture(scope="module")
def shot(simulation):
    camera = simulation.SimulatedCamera(320, 240)
    return cache(
        lambda kind, seed: camera.render(simulation.make_room(kind, seed), simulation.facing_table())
    )


@pytest.fixture
def visitor(tmp_path, shot):
    made = Visitor(tmp_path, shot)
    yield made
    made.robot.close()


def test_rooms_are_told_apart_with_nothing_taught_also_after_a_restart(visitor):
    first = [visitor.visit(kind).context for kind in ("kitchen", "office")]
    visitor.restart()
    again = [visitor.visit(kind, 1).context for kind in ("kitchen", "office")]
    assert 0 < first[0].id == again[0].id != again[1].id == first[1].id
    assert again[0].objects == again[0].expected == () and "thing" in again[0].name
    assert "small green thing" in again[0].untaught and set(again[0].because) <= set(again[0].untaught)
    assert visitor.robot.list_categories() == {}


@pytest.mark.parametrize("in_sight", [True, False])
def test_what_was_learned_of_a_kind_goes_to_its_name_and_back_with_an_undo(visitor, in_sight):
    scene = visitor.visit("kitchen")
    kettle, kitchen, robot = visitor.item(scene, "kitchen", "kettle"), scene.context.id, visitor.robot
    if in_sight:
        robot.teach("kettel", object_id=kettle.id)
        robot.correct("kettle", object_id=kettle.id)
    office = visitor.visit("office").context.id
    if not in_sight:
        robot.teach("kettle", kettle.view)
    assert robot.query_context(["kettle"]).id == kitchen and "kettle" in robot.get_context(kitchen).name
    best, other = robot.where_to_look("kettle")
    assert (best.id, other.id) == (kitchen, office) and best.probability > 0.7 > 0.3 > other.probability
    assert abs(best.places[0][0]) < 0.4 and abs(other.places[0][0] - 6) < 0.4
    assert kettle.kind_id not in robot.get_context(kitchen).kind_ids
    while robot.list_changes():
        robot.undo()
    assert kettle.kind_id in robot.get_context(kitchen).kind_ids


def test_a_detectors_labels_make_contexts_and_are_never_taught_ones(visitor):
    kitchen, office = (visitor.stay(labels=labels).context for labels in (KITCHEN, OFFICE))
    assert kitchen.id != office.id and set(kitchen.objects) == set(KITCHEN)
    visitor.restart()
    robot = visitor.robot
    assert robot.query_context(["sink", "oven"]).expected[0].label in ("kettle", "pan")
    assert robot.where_to_look("pen")[0].id == office.id and robot.list_categories() == {}
    for call in (robot.find_objects, robot.forget):
        with pytest.raises(RequestError, match="not been taught"):
            call("sink")
    for labels, code in (
        ("sink", ErrorCode.INVALID),
        ([1], ErrorCode.INVALID),
        (map(str, range(999)), ErrorCode.LIMIT),
    ):
        with pytest.raises(RequestError) as caught:
            robot.observe(NOTHING, labels=labels)
        assert caught.value.code is code


def test_a_thing_never_seen_is_expected_at_its_home_or_with_its_group(visitor, dome):
    kitchen, office = (visitor.stay(labels=labels).context.id for labels in (KITCHEN, OFFICE))
    robot = visitor.robot
    robot.teach("pencil", dome(1))
    assert [one.probability for one in robot.where_to_look("pencil")] == [0, 0]
    robot.set_group("stationery", ["pen", "pencil"])
    assert robot.where_to_look("pencil")[0].id == office
    robot.set_home("pencil", kitchen)
    assert (robot.where_to_look("pencil")[0].id, robot.where_to_look("pencil")[0].probability) == (kitchen, 1)


def test_one_thing_is_weak_evidence_also_in_the_only_context():
    learner = ContextLearner()
    for _ in range(30):
        learner.learn([*KITCHEN, "mug"])
    one, whole, strange = (learner.infer(scene) for scene in (["mug"], [*KITCHEN, "mug"], ["mug", *OFFICE]))
    assert one.probability < 0.7 and not one.sure.id and one.probability + one.new_place == pytest.approx(1)
    assert 0.9 < whole.probability < 1 and strange.new_place > 0.95


def test_a_merge_holds_through_more_visits_a_restart_and_an_undone_forget(visitor, dome):
    visitor.robot.teach("mug", dome(1))
    kitchen, pantry, office = (visitor.stay(labels=labels).context.id for labels in (KITCHEN, PANTRY, OFFICE))
    visitor.robot.name_context("kitchen", kitchen)
    assert visitor.robot.merge_contexts(pantry, kitchen) == kitchen == visitor.robot.get_context(pantry).id
    visitor.restart()
    for lap in range(8):
        scenes = KITCHEN, [*PANTRY[: 4 - lap % 2], f"new {lap}"], OFFICE
        assert [visitor.stay(labels=labels).context.id for labels in scenes] == [kitchen, kitchen, office]
    with pytest.raises(RequestError, match="two different"):
        visitor.robot.merge_contexts(pantry, kitchen)


def test_a_correction_moves_this_scene_alone_and_holds(visitor):
    corner, robot = [*OFFICE[:3], "kettle"], visitor.robot
    for name, labels in (("kitchen", KITCHEN), ("office", OFFICE)):
        visitor.stay(labels=labels)
        robot.name_context(name)
    assert visitor.stay(labels=corner).context.name == "office"
    robot.correct_context("kitchen")
    assert robot.query_context(corner).name == "kitchen"
    visitor.restart()
    for _ in range(6):
        names = [visitor.stay(labels=labels).context.name for labels in (corner, OFFICE, KITCHEN)]
        assert names == ["kitchen", "office", "kitchen"]
    visitor.stay(labels=[*KITCHEN[:2], "tumbler"])
    assert visitor.robot.get_context(visitor.robot.correct_context("scullery")).name == "scullery"
    visitor.robot.reset_scene()
    with pytest.raises(RequestError, match="Nothing is in sight"):
        visitor.robot.correct_context("hall")


def test_a_merge_and_a_correction_outlast_going_back_to_a_checkpoint(visitor):
    scene = visitor.visit("kitchen")
    robot, pantry, office = visitor.robot, *(visitor.stay(labels=one).context.id for one in (PANTRY, OFFICE))
    robot.teach("kettle", visitor.item(scene, "kitchen", "kettle").view)
    robot.forget("kettle")
    robot.merge_contexts(pantry, office)
    visitor.stay(labels=KITCHEN)
    robot.correct_context("galley")
    robot.undo()
    assert robot.query_context(PANTRY).id == robot.query_context(OFFICE).id
    assert robot.query_context(["sink", "oven", "pan"]).name == "galley"


@pytest.mark.slow
def test_with_models_furniture_names_a_room(tmp_path, data, models):
    from teachable import Settings

    with Perception(tmp_path, Settings.from_parameters({"models": True})) as robot:
        picture = read_color(data / "photos/rooms/kitchen/002_color.jpg")
        assert {"stove", "kitchen cabinet"} & set(robot.scene_labels(picture))
        rows, columns = np.indices(picture.shape[:2]) / picture.shape[1]
        wall = Frame(3 * np.dstack([columns - 0.5, rows - 0.4, np.ones_like(rows)]), picture)
        context = [robot.observe(replace(wall, stamp=stamp / 2)) for stamp in range(6)][-1].context
        assert context.objects == () and robot.get_context(context.id).suggestion == "kitchen"


def test_damaged_kinds_are_reported_and_learned_again(visitor, caplog):
    visitor.visit("kitchen")
    visitor.robot.close()
    with closing(sqlite3.connect(visitor.folder / "recognizer.sqlite")) as file, file:
        assert file.execute("UPDATE states SET arrays = x'00' WHERE name = 'kinds'").rowcount == 1
    visitor.robot = Perception(visitor.folder)
    assert "kinds in" in caplog.text and "are damaged" in caplog.text
    assert "small green thing" in visitor.visit("kitchen").context.untaught


def test_a_context_lists_only_what_was_seen_in_it():
    learner = ContextLearner()
    for scene in [KITCHEN, *[OFFICE] * 5]:
        learner.learn(scene)
    listed = [{label for label, _ in context.objects} for context in learner.contexts()]
    assert listed == [set(KITCHEN), set(OFFICE)]


def test_the_last_context_is_not_stable_on_arriving_somewhere_new(visitor):
    visitor.stay(labels=KITCHEN)
    for step in range(1, 15):
        context = visitor.robot.observe(
            replace(NOTHING, stamp=visitor.stamp + step / 5), labels=OFFICE
        ).context
        assert context.state.name != "STABLE" or context.probability > 0.1
