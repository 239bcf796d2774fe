import math
from contextlib import closing

import numpy as np
import pytest

from codebook_learner import ObjectSettings
from codebook_learner.codebook.online import CodebookLearner
from object_views import View
from teachable import ErrorCode, RequestError
from teachable_core.memory import lessons
from teachable_core.objects.finding import find_objects
from teachable_core.objects.recognizer import Recognizer
from teachable_core.seeing.sight import ObjectsInSight


class Clock:
    now = 0.0

    def __call__(self):
        return self.now


@pytest.fixture
def clock():
    return Clock()


@pytest.fixture
def robot(tmp_path, clock):
    with closing(Recognizer(tmp_path, ObjectSettings(), clock=clock)) as recognizer:
        recognizer.targets.sight_timeout = 3
        yield recognizer


def refusal(call, *arguments, **keywords):
    with pytest.raises(RequestError) as caught:
        call(*arguments, **keywords)
    return caught.value.code


def test_teaching_works_before_any_codebook_has_arrived(robot, dome):
    robot.teach("mug", dome(1))
    robot.teach("can", dome(2))
    assert [robot.ask(dome(kind, noise=1)).label for kind in (1, 2)] == ["mug", "can"]


def test_asking_with_nothing_taught_is_an_unknown_answer(robot, dome):
    answer = robot.ask(dome(1))
    assert (answer.known, answer.label, answer.best_guess, answer.confidence) == (False, "", "", 0)


def show(robot, view):
    robot.see(ObjectsInSight(0.0, {1: view}))
    return robot


@pytest.mark.parametrize("noise", [0, 1], ids=["bit for bit", "but for noise"])
def test_a_retry_stores_a_view_once(robot, dome, noise):
    first, again = show(robot, dome(1)).teach("mug"), show(robot, dome(1, noise)).teach("mug")
    assert (again.view_id, again.view_count) == (first.view_id, 1)
    assert "nothing changed" in again.message
    assert robot.undo() == "teach 'mug'"
    assert robot.list_categories() == {}


def test_a_lookalike_in_the_same_place_takes_no_lesson_away(robot, dome):
    view = dome(1)
    show(robot, view).teach("lemon")
    show(robot, dome(1, noise=1)).teach("lime")
    robot.correct("potato", dome(1, noise=2))
    show(robot, View(view.points, view.colors - np.uint8([0, 0, 16]) * 2)).correct("plum")
    assert robot.list_categories() == {"lemon": 1, "lime": 1, "plum": 1, "potato": 1}


@pytest.mark.parametrize("noise", [0, 1], ids=["bit for bit", "but for noise"])
def test_a_correction_relabels_a_wrong_lesson(robot, dome, noise):
    robot.teach("can", dome(2))
    show(robot, dome(1)).teach("can")
    corrected = show(robot, dome(1, noise)).correct("mug")
    assert (corrected.previous_label, corrected.stored_as) == ("can", "can")
    assert robot.list_categories() == {"can": 1, "mug": 1}
    assert robot.ask(dome(1, noise)).label == "mug"


def test_a_correction_from_a_later_frame_outweighs_the_wrong_lesson(robot, dome):
    robot.teach("can", dome(1))
    robot.correct("mug", dome(1, noise=1))
    assert robot.ask(dome(1, noise=2)).label == "mug"


def test_a_category_that_a_correction_empties_is_succeeded(robot, dome):
    robot.teach("mgu", dome(1))
    typo = robot.table.ids["mgu"]
    robot.correct("mug", dome(1))
    assert (robot.list_categories(), robot.table.successors) == ({"mug": 1}, {typo: robot.table.ids["mug"]})


def test_a_codebook_of_another_method_is_refused(robot, dome):
    words = CodebookLearner(ObjectSettings(method="paper"))
    words.observe(dome(1))
    with pytest.raises(ValueError, match="method"):
        robot.use_codebook(words.codebook)
    robot.teach("mug", dome(1))
    assert robot.ask(dome(1, noise=1)).label == "mug"


def test_a_view_that_was_asked_about_can_be_corrected_for_a_minute(robot, dome, clock):
    stored = robot.teach("can", dome(3)).view_id
    early, late = robot.ask(dome(1)).view_id, robot.ask(dome(2)).view_id
    clock.now = 59
    assert robot.correct("mug", view_id=early).view_id == early
    clock.now = 61
    assert refusal(robot.correct, "mug", view_id=late) == ErrorCode.UNKNOWN_ID
    assert robot.correct("tin", view_id=stored).previous_label == "can"
    assert robot.list_categories() == {"mug": 1, "tin": 1}


def test_a_bare_request_means_the_held_object_or_else_the_central_one(robot, dome):
    central, aside = dome(1, off_axis=0.1), dome(2, off_axis=0.3)
    robot.see(ObjectsInSight(1.0, {4: aside, 5: central}))
    assert robot.ask().object_id == 5
    robot.see(ObjectsInSight(2.0, {5: central, 6: dome(3, off_axis=0.4, supported=False)}))
    assert robot.ask().object_id == 6
    robot.see(ObjectsInSight(3.0, {5: central, 7: dome(3, off_axis=0.11)}))
    assert refusal(robot.ask) == ErrorCode.AMBIGUOUS
    assert robot.ask(object_id=7).object_id == 7


def test_refusals_name_their_kind_and_lose_nothing(robot, dome, clock):
    robot.teach("mug", dome(1))
    assert refusal(robot.teach, "can") == ErrorCode.STALE_INPUT
    robot.see(ObjectsInSight(1.0, {}))
    assert refusal(robot.teach, "can") == ErrorCode.NO_OBJECT
    robot.see(ObjectsInSight(2.0, {1: dome(2)}))
    assert refusal(robot.teach, "can", object_id=9) == ErrorCode.UNKNOWN_ID
    assert refusal(robot.teach, " ") == ErrorCode.INVALID
    assert refusal(robot.teach, "x" * 257) == ErrorCode.LIMIT
    assert refusal(robot.teach, "can", View(np.ones((1_000_001, 3), np.float32))) == ErrorCode.LIMIT
    assert refusal(robot.forget) == ErrorCode.INVALID
    assert refusal(robot.forget, view_id=2**64 - 1) == ErrorCode.UNKNOWN_ID
    assert refusal(robot.rename, "can", "tin") == ErrorCode.UNKNOWN_LABEL
    with pytest.raises(RequestError, match="Did you mean 'mug'"):
        robot.forget("mugg")
    clock.now = 3.1
    assert refusal(robot.teach, "can") == ErrorCode.STALE_INPUT
    assert robot.list_categories() == {"mug": 1}


@pytest.mark.parametrize("limit", ["MAX_CATEGORIES", "MAX_STORED_VIEWS"])
def test_a_full_memory_refuses_more(robot, dome, monkeypatch, limit):
    monkeypatch.setattr(lessons, limit, 1)
    robot.teach("mug", dome(1))
    assert refusal(robot.teach, "can", dome(2)) == ErrorCode.LIMIT
    assert robot.list_categories() == {"mug": 1}
    assert robot.undo() == "teach 'mug'"


def test_find_objects_tells_its_three_failures_apart(robot, dome):
    robot.teach("mug", dome(1))
    robot.teach("can", dome(2))
    robot.see(ObjectsInSight(5.0, {1: dome(1, noise=1)}))
    assert [item.id for item in find_objects(robot, "mug", not_before=5.0)] == [1]
    assert refusal(find_objects, robot, "drill") == ErrorCode.UNKNOWN_LABEL
    assert refusal(find_objects, robot, "can") == ErrorCode.NO_OBJECT
    assert refusal(find_objects, robot, "mug", not_before=5.1) == ErrorCode.STALE_INPUT
    assert refusal(find_objects, robot, "mug", min_confidence=math.nan) == ErrorCode.INVALID


def test_rename_keeps_the_id_and_merges_only_when_asked(robot, dome):
    for kind, label in enumerate(["mug", "cup", "beaker"]):
        robot.teach(label, dome(kind))
    ids = dict(robot.table.ids)
    robot.rename("beaker", "glass")
    assert robot.table.ids["glass"] == ids["beaker"]
    assert refusal(robot.rename, "mug", "cup") == ErrorCode.INVALID
    robot.rename("mug", "cup", merge=True)
    robot.rename("cup", "glass", merge=True)
    assert robot.table.successors == {ids["mug"]: ids["beaker"], ids["cup"]: ids["beaker"]}
    assert robot.ask(dome(0)).label == "glass"


def test_undo_walks_back_through_every_kind_of_change_even_after_a_restart(tmp_path, dome):
    tables = []
    with closing(Recognizer(tmp_path, ObjectSettings())) as robot:
        for change in (
            lambda: robot.teach("mug", dome(1)),
            lambda: robot.teach("can", dome(2)),
            lambda: robot.correct("cup", dome(1)),
            lambda: robot.rename("can", "cup", merge=True),
            lambda: robot.forget(view_id=robot.ask(dome(2)).view_id),
            lambda: robot.forget("cup"),
        ):
            tables.append((robot.table, robot.ask(dome(1)).label))
            change()
    with closing(Recognizer(tmp_path, ObjectSettings())) as robot:
        for expected in reversed(tables):
            robot.undo()
            assert (robot.table, robot.ask(dome(1)).label) == expected
        assert refusal(robot.undo) == ErrorCode.INVALID
        robot.teach("mug", dome(1))
        assert not any(robot.table.ids["mug"] in table.labels for table, _ in tables)


def test_a_lesson_shows_at_once_on_a_followed_object(robot, dome):
    robot.teach("can", dome(1, x=0.2))
    for frame in range(5):
        (item,) = robot.see(ObjectsInSight(frame, {1: dome(1, noise=frame)}))
    assert item.label == "can"
    robot.correct("mug", object_id=1)
    assert [item.label for item in robot.see(ObjectsInSight(5, {1: dome(1, noise=5)}))] == ["mug"]
    robot.undo()
    assert [item.label for item in robot.see(ObjectsInSight(6, {1: dome(1, noise=6)}))] == ["can"]


def test_without_time_to_spare_new_objects_are_matched_first(robot, dome):
    for kind in range(3):
        robot.teach(f"kind {kind}", dome(kind))
    views = {kind + 1: dome(kind, noise=1) for kind in range(3)}
    known = [
        sum(item.known for item in robot.see(ObjectsInSight(frame, views), budget=0)) for frame in range(3)
    ]
    assert known == [1, 2, 3]


def test_a_new_codebook_is_swapped_in_at_once_with_the_lessons_taught_meanwhile(robot, dome):
    for kind in range(4):
        robot.teach(f"kind {kind}", dome(kind))
    while robot.work():
        pass
    words = CodebookLearner(ObjectSettings(), seed=1)
    for kind in range(8):
        words.observe(dome(kind))
    old = robot.codebook.id
    robot.use_codebook(words.codebook)
    while robot.backlog != 2:
        assert robot.work()
    robot.teach("late", dome(5))
    robot.forget("kind 0")
    assert (robot.codebook.id, robot.ask(dome(5, noise=1)).label) == (old, "late")
    while robot.work():
        pass
    assert robot.codebook.id == words.codebook.id != old
    assert [robot.ask(dome(kind, noise=1)).label for kind in (1, 3, 5)] == ["kind 1", "kind 3", "late"]
    assert robot.ask(dome(0)).best_guess != "kind 0"
