"""Warnings, reviews, several views at once, and things to ignore."""

import pytest

from teachable import ErrorCode, Perception, RequestError


@pytest.fixture
def robot(tmp_path, dome):
    with Perception(tmp_path / "robot") as robot:
        for kind, label in enumerate(["orange", "can 1", "bowl"]):
            assert robot.teach(label, dome(kind)).warnings == ()
        yield robot


@pytest.mark.parametrize(
    ("label", "near"),
    [("ornage", "orange"), ("Orange", "orange"), ("can1", "can 1"), ("can 2", ""), ("ball", "")],
)
def test_a_label_that_nearly_equals_another_is_stored_with_a_warning(robot, dome, label, near):
    taught = robot.teach(label, dome(7))
    assert (f"nearly equals {near!r}" in taught.message) == bool(taught.warnings) == bool(near)
    assert robot.teach(label, dome(7, noise=1)).warnings == ()


def test_a_lookalike_is_warned_of_and_shows_in_the_review(robot, dome):
    assert "looks like 'orange'" in robot.teach("peach", dome(0, noise=1)).message
    robot.teach("bowl", dome(8))
    reviews = {review.label: review for review in robot.review_labels()}
    assert [reviews[label].confused_with for label in ("orange", "peach")] == [("peach",), ("orange",)]
    assert [reviews[label].needs_another_side for label in ("orange", "bowl")] == [True, False]
    tie = robot.ask(dome(0, noise=2))
    assert not tie.known and {other.label for other in tie.alternatives[:2]} == {"orange", "peach"}
    robot.correct("peach", view_id=tie.view_id)
    assert robot.ask(dome(0, noise=3)).label == "peach"


def test_several_views_are_one_change_that_also_moves_a_stored_one(robot, dome):
    taught = robot.teach("plate", [dome(5), dome(2), dome(5)])
    assert taught.view_ids[0] == taught.view_ids[2] and taught.view_count == 2
    assert [info.view_id for info in robot.list_views("plate")] == list(taught.view_ids[:2])
    robot.teach("plate", [dome(5)])  # A retry takes no step of undo.
    robot.undo()
    assert robot.list_categories() == {"bowl": 1, "can 1": 1, "orange": 1}


@pytest.mark.parametrize(("count", "code"), [(0, ErrorCode.INVALID), (201, ErrorCode.LIMIT)])
def test_no_views_or_too_many_are_refused(robot, dome, count, code):
    with pytest.raises(RequestError) as refusal:
        robot.teach("plate", [dome(5)] * count)
    assert refusal.value.code is code


def test_an_ignored_view_is_no_category_and_travels_to_another_robot(robot, dome, tmp_path):
    view_id = robot.ignore(dome(5)).view_id
    assert robot.ask(dome(5, noise=1)).ignored and not robot.ask(dome(9)).ignored
    assert len(robot.list_categories()) == 3 and robot.list_views()[-1].label == ""
    robot.export_lessons(tmp_path / "export")
    with Perception(tmp_path / "other") as other:
        other.import_lessons(tmp_path / "export")
        assert other.ask(dome(5, noise=1)).ignored
    robot.correct("chair", view_id=view_id)
    assert robot.ask(dome(5, noise=1)).label == "chair"


def test_an_ignored_thing_is_neither_reported_nor_meant_until_it_is_forgotten(simulation, tmp_path):
    camera, pose = simulation.SimulatedCamera(320, 240), simulation.facing_table()
    room = simulation.make_room(things=["mug"]).holding("drill", pose, distance=0.7)
    first, second = (camera.render(room, pose, stamp=stamp).frame for stamp in (0.0, 1.0))
    with Perception(tmp_path) as robot:
        assert sorted(item.supported for item in robot.observe(first).objects) == [False, True]
        view_id = robot.ignore().view_id
        assert [item.supported for item in robot.find_objects()] == [True]
    with Perception(tmp_path) as robot:
        (mug,) = robot.observe(second).objects
        assert robot.teach("mug").object_id == mug.id
        robot.forget(view_id=view_id)
        assert len(robot.observe(second).objects) == 2
