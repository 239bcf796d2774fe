import sqlite3
from contextlib import ExitStack, closing
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest

from object_views import Box, Frame
from teachable import ErrorCode, RequestError
from teachable_core.memory.records import CategoryTable
from teachable_core.places.file import RECORDED
from teachable_core.places.stored import StoredMap

TABLE = CategoryTable("a", {1: "mug", 2: "cup", 3: "drill"}, {1: 2, 2: 2, 3: 2})
FRAME = Frame(np.empty((0, 3)), pose=np.eye(4))


def see(stored, categories, frames=3, fixed_frame=""):
    objects = [
        SimpleNamespace(
            id=number,
            box=Box((number / 2, 0, 1), np.eye(3), (0.1, 0.1, 0.1)),
            appearance_category_id=category,
            appearance_confidence=0.9,
            category_id=category,
            confidence=0.9,
            best_guess="",
            supported=True,
            shape="box",
            truncated=False,
        )
        for number, category in enumerate(categories, 1)
    ]
    for _ in range(frames):
        stored.see(objects, replace(FRAME, fixed_frame=fixed_frame))


def labels(stored):
    return {entry.id: entry.label for entry in stored.locate()}


def refusal(call, *arguments, **keywords):
    with pytest.raises(RequestError) as caught:
        call(*arguments, **keywords)
    return caught.value


@pytest.fixture
def opened(tmp_path):
    with ExitStack() as maps:

        def open_map(table=TABLE, **keywords):
            stored = maps.enter_context(closing(StoredMap(tmp_path, **keywords)))
            stored.follow(table)
            return stored

        yield open_map


@pytest.fixture
def stored(opened):
    stored = opened()
    see(stored, [1, 2, 0])
    stored.save()
    return stored


def test_without_poses_it_says_what_it_needs(opened):
    stored = opened()
    stored.see([], replace(FRAME, pose=None))
    for call in (stored.locate, stored.misplaced):
        error = refusal(call)
        assert error.code == ErrorCode.STALE_INPUT and "output_frame" in str(error)


def test_it_outlasts_a_restart_and_is_read_beside_its_writer(stored, opened):
    reader = opened(read_only=True)
    assert reader.locate() == [replace(entry, in_sight=False, object_id=0) for entry in stored.locate()]
    see(reader, [1, 2, 0, 3])
    reader.save()
    assert len(reader.locate()) == 4
    assert refusal(reader.clear_map).code == ErrorCode.STORAGE and len(reader.locate()) == 4
    stored.close()
    assert labels(opened()) == {1: "mug", 2: "cup", 3: ""}


def test_a_kill_loses_a_few_seconds_and_no_id_is_given_twice(stored, opened):
    see(stored, [1, 2, 0, 3], frames=40)
    see(stored, [1, 2, 0, 3, 3])
    stored.close()
    again = opened()
    assert sorted(labels(again)) == [1, 2, 3, 4]
    see(again, [1, 2, 0, 3, 1])
    assert max(labels(again)) > 5


@pytest.mark.parametrize("older", [True, False], ids=["an older file", "no file"])
def test_no_id_is_given_twice_after_the_file_is_replaced(stored, opened, monkeypatch, older):
    path, given = stored.database.path, set(labels(stored))
    stored.close()
    backup = path.read_bytes()
    for start in (2e9, 2e9 + 60):
        monkeypatch.setattr("teachable_core.places.file.time", SimpleNamespace(time=lambda now=start: now))
        path.write_bytes(backup) if older else path.unlink()
        again = opened(replace(TABLE, last_lesson=6))
        see(again, [1, 2, 0, 3])
        (drill,) = again.locate("drill")
        assert drill.id not in given
        given.add(drill.id)
        again.close()


def test_it_follows_renames_merges_forgets_and_their_undoing(stored):
    stored.follow(replace(TABLE, labels={1: "beaker", 2: "cup"}))
    assert labels(stored) == {1: "beaker", 2: "cup", 3: ""}
    stored.follow(replace(TABLE, labels={2: "cup"}, successors={1: 2}))
    assert labels(stored) == {1: "cup", 2: "cup", 3: ""}
    stored.follow(replace(TABLE, labels={3: "drill"}))
    assert labels(stored) == {1: "", 2: "", 3: ""}
    stored.follow(TABLE)
    assert labels(stored) == {1: "mug", 2: "cup", 3: ""}


def test_a_correction_holds_until_it_is_undone_but_in_sight_the_map_agrees_with_the_frame(stored):
    stored.follow(replace(TABLE, view_counts={1: 2, 2: 2, 3: 3}))
    stored.note_lesson(1, "drill")
    assert labels(stored)[1] == "drill"
    see(stored, [1, 0, 0], frames=1)
    assert {(entry.label, entry.object_id) for entry in stored.locate()} == {("mug", 1), ("cup", 0), ("", 3)}
    stored.lose_input()
    assert labels(stored)[1] == "drill"
    stored.follow(TABLE)
    assert labels(stored)[1] == "mug"


def test_two_mugs_have_two_homes(stored, opened):
    see(stored, [1, 2, 0, 1])
    stored.set_home("mug", position=(0.5, 0, 1))
    stored.set_home("mug", position=(5, 0, 1), add=True)
    assert [mug.home.tolist() for mug in opened(read_only=True).misplaced()] == [[5, 0, 1]]
    stored.set_home("mug", position=(2, 0, 1), add=True)
    assert stored.misplaced() == [] and len(stored.homes()) == 3


def test_one_entry_is_removed_and_put_back(stored, opened):
    assert stored.clear_map(2) == 1
    assert labels(opened(read_only=True)) == {1: "mug", 3: ""}
    assert (
        refusal(stored.clear_map, 2).code == refusal(stored.clear_map, 1, True).code == ErrorCode.UNKNOWN_ID
    )
    stored.clear_map(2, put_back=True)
    assert labels(opened(read_only=True)) == {1: "mug", 2: "cup", 3: ""}


def test_the_map_of_another_memory_of_lessons_is_neither_used_nor_lost(stored):
    stored.follow(CategoryTable("b", {1: "cat"}, {1: 1}))
    assert stored.entries() == []
    stored.follow(TABLE)
    assert labels(stored) == {1: "mug", 2: "cup", 3: ""}


def test_each_fixed_frame_has_its_own_map_and_the_robots_comes_first(stored, opened, tmp_path):
    see(stored, [1, 2, 0], fixed_frame="map")
    stored.set_home("mug", position=(9, 9, 9))
    robots = labels(stored)
    for other in ("odom", "map", f"{RECORDED}a bag"):
        see(stored, [] if other == "map" else [3], fixed_frame=other, frames=1 if other == "map" else 30)
        if other != "map":
            assert list(labels(stored).values()) == ["drill"] and stored.misplaced() == []
            assert not labels(stored).keys() & robots.keys()
    stored.save()
    reopened = opened(read_only=True)
    assert (reopened.fixed_frame, labels(reopened), len(reopened.misplaced())) == ("map", robots, 1)
    assert stored.clear_map() == 1
    assert labels(opened(read_only=True)) == robots


def test_a_node_never_begins_with_the_map_of_a_recording(tmp_path):
    with closing(StoredMap(tmp_path / "new")) as stored:
        stored.follow(TABLE)
        see(stored, [1], fixed_frame=f"{RECORDED}a bag")
        stored.save()
    for recordings in (True, False):
        with closing(StoredMap(tmp_path / "new", recordings=recordings)) as stored:
            stored.follow(TABLE)
            assert len(stored) == recordings


@pytest.mark.parametrize("pose", [np.diag([1, -1, 1, 1]), np.eye(4) + 1e300 * np.eye(4, k=3)])
def test_an_impossible_pose_or_home_is_refused(stored, pose):
    with pytest.raises(ValueError, match="pose"):
        replace(FRAME, pose=pose)
    assert refusal(stored.set_home, "mug", position=(1e300, 0, 0)).code == ErrorCode.INVALID


def test_a_position_that_a_person_gave_is_stored_and_can_be_taken_back(stored, opened):
    stored.set_home(" mug ", position=[2, 0, 1])
    stored.set_home("cup", position=[1.1, 0, 1])
    (mug,) = opened(read_only=True).misplaced()
    assert (mug.label, mug.home.tolist()) == ("mug", [2, 0, 1])
    stored.set_home("mug", clear=True)
    assert stored.misplaced() == []


@pytest.mark.parametrize(
    ("call", "code"),
    [
        (lambda stored: stored.locate("mugg"), ErrorCode.UNKNOWN_LABEL),
        (lambda stored: stored.locate("drill"), ErrorCode.NO_OBJECT),
        (lambda stored: stored.set_home("saw", position=(0, 0, 0)), ErrorCode.UNKNOWN_LABEL),
        (lambda stored: stored.set_home("mug"), ErrorCode.INVALID),
        (lambda stored: stored.set_home("mug", 7), ErrorCode.UNKNOWN_ID),
        (lambda stored: stored.set_home("mug", position=(0, np.nan, 0)), ErrorCode.INVALID),
        (lambda stored: stored.set_home("mug", position=(0, 0)), ErrorCode.INVALID),
        (lambda stored: stored.set_home("mug", position=(0, 0, 0), clear=True), ErrorCode.INVALID),
    ],
)
def test_refusals(stored, call, code):
    assert refusal(call, stored).code == code


def test_a_changed_byte_is_noticed(stored, opened):
    stored.close()
    with closing(sqlite3.connect(stored.database.path)) as connection, connection:
        connection.execute("UPDATE map SET json = CAST(replace(json, '0.5', '0.6') AS BLOB) WHERE id = 1")
    assert "map.sqlite is damaged" in str(refusal(opened))


def test_it_tells_which_entry_each_object_in_sight_shows(stored):
    stored.clear_map()
    see(stored, [1], frames=1)
    assert stored.in_sight == {}
    see(stored, [1], frames=1)
    assert stored.in_sight == {1: 4}
