"""What a person said last holds, and can be taken back whole."""

import itertools
import math
import threading
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image

from codebook_learner.codebook.online import CodebookLearner
from object_views import Frame
from teachable import ErrorCode, Perception, RequestError
from teachable.cli import main
from teachable_core.memory.lessons import UNDO_DEPTH

KINDS = range(10)


@pytest.fixture
def robot(tmp_path):
    with Perception(tmp_path / "memory") as perception:
        yield perception


@pytest.fixture(scope="module")
def table(simulation):
    room = simulation.make_room("kitchen", 0, things=["mug", "kettle"])
    return simulation.SimulatedCamera(320, 240).render(room, simulation.facing_table()).frame


def refusal(call, *arguments, **keywords):
    with pytest.raises(RequestError) as caught:
        call(*arguments, **keywords)
    return caught.value.code


def test_the_latest_word_wins_also_after_a_merge_an_undo_a_restart_and_an_import(tmp_path, copy_of):
    def answers(robot):
        return [robot.ask(copy_of(kind, 3)).label for kind in KINDS]

    right = [f"C{kind}" for kind in KINDS]
    with Perception(tmp_path / "first") as robot:
        for kind in KINDS:
            first = robot.teach(f"A{kind}", copy_of(kind, 1))
            robot.teach(f"B{kind}", copy_of(kind, 2))
            robot.correct(f"C{kind}", view_id=first.view_id)
        assert answers(robot) == right
        robot.rename("B0", "B1", merge=True)
        robot.forget("B2")
        assert answers(robot) == right
        robot.undo()
        assert answers(robot) == right
    with Perception(tmp_path / "first") as robot:
        assert answers(robot) == right
    with Perception(tmp_path / "second") as robot:
        robot.import_lessons(tmp_path / "first")
        assert answers(robot) == right


@pytest.mark.parametrize("again", [1, 3], ids=["the same view", "another copy"])
def test_going_back_to_the_first_label_wins_too(robot, copy_of, again):
    robot.teach("other", copy_of(9, 1))
    robot.teach("A", copy_of(0, 1))
    robot.correct("B", copy_of(0, 2))
    assert "nothing changed" not in robot.correct("A", copy_of(0, again)).message
    assert {robot.ask(copy_of(0, number)).label for number in range(4, 10)} == {"A"}
    assert "nothing changed" in robot.correct("A", copy_of(0, again)).message
    robot.undo()
    assert robot.ask(copy_of(0, 4)).label == "B"


def test_a_missed_frame_does_not_make_a_correction_a_second_lesson(robot, table):
    item = robot.observe(table).objects[0]
    robot.teach("mug", object_id=item.id)
    robot.observe(Frame(np.empty((0, 3)), stamp=0.1))
    robot.observe(replace(table, points=table.points + np.float32(1e-4), stamp=0.2))
    robot.correct("can", object_id=item.id)
    assert robot.list_categories() == {"can": 1}


def test_undo_restores_the_contexts_with_their_names(tmp_path, table):
    with Perception(tmp_path) as robot:
        for item, label in zip(robot.observe(table).objects, "ab", strict=True):
            robot.teach(label, object_id=item.id)
        for tick in range(1, 9):
            robot.observe(replace(table, stamp=tick / 4))
        robot.name_context("kitchen")
        before = robot.list_contexts()
        robot.rename("a", "b", merge=True)
        robot.forget("b")
        assert robot.list_contexts() == []
    with Perception(tmp_path) as robot:
        robot.undo()
        assert robot.query_context(["b"]).name == "kitchen"
        robot.undo()
        assert robot.list_contexts() == before


def test_only_the_change_that_is_meant_is_taken_back(robot, dome):
    robot.teach("mug", dome(1))
    robot.teach("cup", dome(2))
    undone = robot.list_changes()[0]
    assert robot.undo(undone.id) == "teach 'cup'"
    robot.rename("mug", "cup")
    assert [change.description for change in robot.list_changes()] == ["rename 'mug' to 'cup'", "teach 'mug'"]
    for stale in (undone.id, robot.list_changes()[1].id):
        assert refusal(robot.undo, stale) == ErrorCode.INVALID
    assert robot.list_categories() == {"cup": 1}


@pytest.mark.parametrize("taught_before", [0, 1])
def test_a_stored_lesson_succeeds_whatever_fails_after_it(robot, dome, monkeypatch, caplog, taught_before):
    def fail(*arguments, **keywords):
        raise np.linalg.LinAlgError("no words from this view")

    for kind in range(taught_before):
        robot.teach("can", dome(kind))
    with monkeypatch.context() as patch:
        patch.setattr(CodebookLearner, "observe", fail)
        assert robot.teach("mug", dome(1)).view_count == 1
    assert "no words from this view" in caplog.text
    robot.teach("box", dome(2))
    assert robot.ask(dome(1, noise=1)).best_guess == "mug"


def test_threads_may_share_one_perception(robot, dome):
    together = threading.Barrier(3)

    def work(first):
        together.wait()
        for kind in range(first, 18, 3):
            robot.teach(f"kind {kind}", dome(kind))
            assert robot.ask(dome(kind)).label == f"kind {kind}"

    with ThreadPoolExecutor(3) as threads:
        list(threads.map(work, range(3)))
    assert robot.list_categories() == {f"kind {kind}": 1 for kind in range(18)}


@pytest.mark.parametrize("mono", [False, True], ids=["no colour", "mono8"])
def test_without_colour_things_are_matched_on_the_rest_and_not_taught(tmp_path, table, caplog, mono):
    grey = table.colors.mean(axis=2, keepdims=True).repeat(3, axis=2).astype(np.uint8) if mono else None
    with Perception(tmp_path) as robot:
        for item, label in zip(robot.observe(table).objects, "ab", strict=True):
            robot.teach(label, object_id=item.id)
    with Perception(tmp_path) as robot:
        for stamp in (0.1, 0.2):
            objects = robot.observe(replace(table, colors=grey, stamp=stamp)).objects
            assert [item.best_guess for item in objects] == ["a", "b"]
            assert objects[1].known and (objects[0].known or not mono)  # A mug's shape alone says little.
        assert caplog.text.count("sends no colour") == 1 and "no colour" in robot.problems()[0]
        for call in (robot.teach, robot.correct):
            assert refusal(call, "can", object_id=objects[0].id) == ErrorCode.STALE_INPUT
        robot.observe(replace(table, stamp=0.3))
        assert robot.problems() == []
        robot.observe(replace(table, colors=grey, stamp=0.4), camera="wrist")
        assert "no colour" in robot.problems()[0]
        for stamp in range(1, 12):  # That camera has stopped.
            robot.observe(replace(table, stamp=stamp))
        assert robot.problems() == []
    with Perception(tmp_path / "never in colour") as robot:
        robot.teach("a", object_id=robot.observe(replace(table, colors=grey)).objects[0].id)
        assert robot.observe(replace(table, colors=grey, stamp=9)).objects[0].label == "a"
        assert robot.problems() == []


def test_a_folder_is_one_step_of_undo(tmp_path, dome, capsys):
    for number in range(UNDO_DEPTH + 2):
        (tmp_path / "views" / "ab"[number % 2]).mkdir(parents=True, exist_ok=True)
        picture = np.random.default_rng(number).integers(256, size=(12, 12, 3), dtype=np.uint8)
        Image.fromarray(picture).save(tmp_path / "views" / "ab"[number % 2] / f"{number}_crop.png")
    with Perception(tmp_path / "memory") as robot:
        robot.teach("a", dome(1))
    for command in (["teach-folder", "views"], ["teach", "c", "views/a"]):
        assert (
            main([*command[:-1], str(tmp_path / command[-1]), "--memory-dir", str(tmp_path / "memory")]) == 0
        )
    with Perception(tmp_path / "memory") as robot:
        assert (robot.undo(), robot.list_categories()) == ("teach 'c' from 11 files", {"a": 12, "b": 11})
        assert (robot.undo(), robot.list_categories()) == ("teach the folder 'views'", {"a": 1})
        assert robot.undo() == "teach 'a'"


def test_parameters_are_set_while_running_all_or_none(robot, table, dome):
    robot.teach("mug", dome(1))
    assert not robot.ask(dome(2)).known
    robot.set_parameters({"objects.known_threshold": 0})
    assert robot.ask(dome(2)).known
    for bad in ({"views.min_range": 9}, {"objects.method": "paper"}, {"correct_timeout_s": 0}, {"range": 1}):
        assert refusal(robot.set_parameters, {"views.max_range": 0.2, **bad}) == ErrorCode.INVALID
    assert len(robot.observe(table).objects) == 2
    robot.set_parameters({"views.max_range": 0.2, "correct_timeout_s": 1e-9})
    assert robot.observe(table).objects == []
    assert refusal(robot.correct, "can", view_id=robot.ask(dome(2)).view_id) == ErrorCode.UNKNOWN_ID


@pytest.mark.parametrize("at_once", [True, False], ids=["with the correction", "afterwards"])
def test_a_mistake_moves_the_lessons_that_gave_the_name_and_no_others(robot, dome, at_once):
    shoe = robot.teach("shoe", dome(1)).view_ids
    mistaken = robot.teach("shoe", [dome(2), dome(3)]).view_ids  # Two sides of one thing.
    seen = dome(2, noise=1)
    assert robot.ask(seen).lesson_ids == mistaken
    if not at_once:
        plain = robot.correct("notebook", seen)
        assert plain.lesson_ids == mistaken and "2 views taught as 'shoe'" in plain.message
        assert robot.list_categories() == {"notebook": 1, "shoe": 3}
    assert (
        robot.correct("notebook", seen, mistake=True, instead_of="" if at_once else "shoe").lesson_ids
        == mistaken
    )
    assert tuple(view.view_id for view in robot.list_views("shoe")) == shoe
    assert [robot.ask(dome(kind, noise=2)).label for kind in (1, 2, 3)] == ["shoe", "notebook", "notebook"]
    robot.undo()
    assert robot.list_categories()["shoe"] == 3


def test_redo_makes_every_kind_of_change_again_also_after_a_restart(tmp_path, dome):
    with Perception(tmp_path / "other") as other:
        other.teach("can", dome(5))
    with Perception(tmp_path / "memory") as robot:
        states = [[]]
        for change in (
            lambda: robot.teach("a", [dome(1), dome(2)]),
            lambda: robot.correct("b", dome(2)),
            lambda: robot.rename("a", "c"),
            lambda: robot.import_lessons(tmp_path / "other"),
            lambda: robot.rename("c", "b", merge=True),
            lambda: robot.forget("b"),
        ):
            change()
            states.append(robot.list_views())
        changes = robot.list_changes()
        for state in states[-2::-1]:
            robot.undo()
            assert robot.list_views() == state
    with Perception(tmp_path / "memory") as robot:
        assert robot.list_changes(undone=True) == changes[::-1]
        assert refusal(robot.redo, changes[0].id) == ErrorCode.INVALID
        for change, state in zip(reversed(changes), states[1:], strict=True):
            assert (robot.redo(change.id), robot.list_views()) == (change.description, state)
        robot.undo()
        assert robot.ask(dome(1, noise=1)).label == "b"
        robot.teach("d", dome(6))
        assert refusal(robot.redo) == ErrorCode.INVALID


def test_a_thing_that_is_swapped_between_two_frames_takes_over_no_certainty(robot, simulation):
    shot = simulation.SimulatedCamera(320, 240).render(
        simulation.make_room(things=["apple"]), simulation.facing_table()
    )
    (apple,), colors = robot.observe(shot.frame).objects, shot.frame.colors.copy()
    robot.teach("apple", object_id=apple.id)
    assert robot.observe(replace(shot.frame, stamp=2)).objects[0].confidence == 1
    rows, columns = np.nonzero(shot.labels == shot.names.index("apple"))
    colors[rows, columns] = np.clip(colors[rows, columns] + 50 * (rows // 2 % 2 - 0.5)[:, None], 0, 255)
    (other,) = robot.observe(replace(shot.frame, colors=colors, stamp=4)).objects
    assert other.id == apple.id and other.confidence == pytest.approx(robot.ask(other.view).confidence)
    assert other.confidence < 1


@pytest.mark.slow
def test_the_map_names_what_is_there_as_things_are_moved_about(robot, simulation):
    camera, pose, stamps = simulation.SimulatedCamera(320, 240), simulation.facing_table(), itertools.count()
    for lap, (number, kind) in itertools.product(range(4), enumerate(["kitchen", "office", "workshop"])):
        shot, origin = camera.render(simulation.make_room(kind, lap), pose), np.array([4 * number, 0, 0])
        to_map = np.vstack([np.c_[pose.rotation, pose.position + origin], [0, 0, 0, 1]])
        for _ in range(12):
            objects = robot.observe(replace(shot.frame, pose=to_map, stamp=0.15 * next(stamps))).objects
        names = {
            item.id: shot.names[int(np.median(shot.labels.ravel()[item.view.indices]))] for item in objects
        }
        for key in [key for key, name in names.items() if not lap and name in shot.names[:4]]:
            robot.teach(names[key], object_id=key)
        live = {item.id: item.label for item in robot.find_objects()}
        for entry in robot.locate():
            assert not entry.in_sight or entry.label == live[entry.object_id]
            if entry.label and abs(entry.box.center[0] - origin[0]) < 2:
                nearest = min(
                    shot.room.things, key=lambda thing: math.dist(thing.box.center + origin, entry.box.center)
                )
                assert nearest.name == entry.label
