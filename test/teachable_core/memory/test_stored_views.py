"""What is kept of a view, how compactly, and what happens when it is damaged."""

import sqlite3
import time
from contextlib import closing, suppress
from dataclasses import replace

import numpy as np
import pytest

from object_views import Crop, View
from teachable import Perception
from teachable.report import write_report
from teachable_core.memory.caches import EncodingCache
from teachable_core.memory.database import pack, unpack
from teachable_core.memory.exchange import export_lessons
from teachable_core.memory.folder import LESSONS_FILE
from teachable_core.memory.lessons import StoredLessons
from teachable_core.memory.schema import IGNORED
from teachable_core.memory.views import GRID, MOST_BYTES, rounded, view_arrays, view_from


def packed(view):
    return pack(view_arrays(rounded(view)), compressed=True)


def through_the_memory(view):
    return view_from(unpack(packed(view)))


@pytest.fixture
def store(tmp_path):
    with closing(StoredLessons(tmp_path / LESSONS_FILE)) as store:
        yield store


@pytest.mark.parametrize("reach", [0.001, 1, 1000, 1e30])
def test_any_points_and_colours_come_back(reach):
    random = np.random.default_rng(0)
    view = View(random.uniform(-reach, reach, (500, 3)), random.integers(256, size=(500, 3)))
    stored = through_the_memory(view)
    assert np.abs(stored.points - view.points).max() <= GRID / 2
    assert stored.points.tobytes() == rounded(view).points.tobytes() == rounded(stored).points.tobytes()
    np.testing.assert_array_equal(stored.colors, view.colors)
    assert through_the_memory(View(view.points)).colors is None
    assert through_the_memory(View(colors=view.colors)).points is None


def test_a_whole_frame_round_a_small_object_is_not_stored():
    points = np.full((480, 640, 3), np.nan)
    points[100:115, 200:216] = np.random.default_rng(0).uniform(0.5, 0.6, (15, 16, 3))
    view = View(points, np.zeros((480, 640, 3), np.uint8))
    assert through_the_memory(view).mask.shape == (15, 16)
    assert len(packed(view)) < 3000


@pytest.mark.parametrize("shape", [(1, 1), (41, 30), (2, 600), (400, 300)])
def test_a_crop_keeps_its_place_mask_and_look(dome, shape):
    rows, columns = np.indices(shape)
    image = np.dstack([200 - rows // 4, columns // 4, np.full(shape, 40)])
    crop = Crop(7, 9, (rows + columns) % 3 == 0, image)
    stored = through_the_memory(dome(1, crop=crop)).crop
    assert (stored.left, stored.top) == (7, 9)
    np.testing.assert_array_equal(stored.mask, crop.mask)
    assert np.abs(stored.image - image).mean() < 2
    assert through_the_memory(dome(1, crop=replace(crop, image=None))).crop.image is None


def test_a_lesson_keeps_its_picture_time_robot_and_place_on_another_robot(tmp_path, simulation):
    room = simulation.make_room("kitchen", 0, things=["cereal box"])
    frame = replace(
        simulation.SimulatedCamera().render(room, simulation.facing_table()).frame, frame_id="eye"
    )
    start = time.time()
    with Perception(tmp_path / "a") as first, Perception(tmp_path / "b") as second:
        item = max(first.observe(frame).objects, key=lambda item: len(item.view))
        view_id = first.teach("cereal", object_id=item.id).view_id
        first.export_lessons(tmp_path / "export")
        second.import_lessons(tmp_path / "export")
    with (
        closing(StoredLessons(tmp_path / "a" / LESSONS_FILE)) as teacher,
        closing(StoredLessons(tmp_path / "b" / LESSONS_FILE)) as pupil,
    ):
        row, view, origin = pupil.view_row(view_id), pupil.view(view_id), pupil.origin(view_id)
        assert row == teacher.view_row(view_id)
    assert start <= origin.time <= time.time()
    assert (origin.robot, origin.place) == (teacher.table.memory_id, ("eye", tuple(item.box.center)))
    assert view.crop.bounds == item.view.crop.bounds
    assert np.abs(view.crop.image.astype(int) - item.view.crop.image).mean() < 6
    assert len(row.arrays) < len(pack({"points": view.points, "colors": view.colors, "mask": view.mask})) / 2


def test_a_view_that_was_read_back_is_the_same_lesson(tmp_path, dome):
    with Perception(tmp_path) as perception:
        view_id = perception.teach("mug", dome(1)).view_id
        assert perception.teach("cup", through_the_memory(dome(1))).view_id == view_id
        assert perception.list_categories() == {"cup": 1}


def test_a_caller_may_refill_its_arrays_between_ask_and_correct(tmp_path, dome):
    view = dome(1)
    with Perception(tmp_path) as perception:
        view_id = perception.ask(view).view_id
        view.points[:], view.colors[:] = 1, 0
        perception.correct("mug", view_id=view_id)
    with closing(StoredLessons(tmp_path / LESSONS_FILE)) as store:
        assert packed(store.view(view_id)) == packed(dome(1))


def test_several_views_are_one_change_and_keep_their_order(store, dome):
    with store.change("turn") as change:
        for view_id in (30, 10, 20):
            change.store(view_id, dome(view_id), "mug")
    with store.change("correct") as change:
        change.move([30], "can")
    with store.change("merge", "rename") as change:
        change.rename(store.table.ids["mug"], "can")
    assert store.view_ids() == [10, 20, 30]
    store.undo(), store.undo()
    assert store.view_ids() == [30, 10, 20]
    assert (store.undo(), store.view_ids()) == (("turn", [10, 20, 30]), [])


def test_a_thing_to_ignore_is_kept_and_travels_but_is_no_category(store, tmp_path, dome):
    with store.change("ignore") as change:
        change.store(5, dome(1), "")
    export_lessons(store, tmp_path / "export")
    with Perception(tmp_path / "other") as other:
        other.teach("can", dome(2))
        other.import_lessons(tmp_path / "export")
        assert (other.list_categories(), other.ask(dome(1)).label) == ({"can": 1}, "")
    with closing(StoredLessons(tmp_path / "other" / LESSONS_FILE)) as copy:
        assert (copy.view_ids(IGNORED), [lesson.label for lesson in copy.lessons()]) == ([5], ["can"])


def test_new_codebooks_displace_no_models_embedding_and_damaged_vectors_are_not_used(store, dome):
    with store.change("teach") as change:
        change.store(5, dome(1), "mug")
    caches = {"weights": EncodingCache(store.database, "model")} | dict.fromkeys(
        "abc", EncodingCache(store.database)
    )
    for encoder, cache in caches.items():
        cache.put(5, encoder, np.ones(4))
        cache.flush()
    assert [cache.get(5, encoder) is not None for encoder, cache in caches.items()] == [
        True,
        False,
        True,
        True,
    ]
    with closing(sqlite3.connect(store.database.path)) as other, other:
        other.execute("UPDATE encodings SET vector = zeroblob(16)")
    assert [cache.get(5, encoder) for encoder, cache in caches.items()] == [None] * 4


@pytest.mark.parametrize("compressed", [True, False])
def test_no_flipped_bit_yields_other_numbers_or_another_error(compressed):
    """Format 1 had no checksum but that of ZIP."""
    data = pack({"points": np.arange(6.0)}, compressed=compressed)
    for position in range(8 * len(data)):
        flipped = bytearray(data)
        flipped[position // 8] ^= 1 << position % 8
        with suppress(ValueError):
            assert all(array.tolist() == [0, 1, 2, 3, 4, 5] for array in unpack(bytes(flipped)).values())


def test_a_stored_view_cannot_claim_more_memory_than_a_frame(dome):
    arrays = dict(view_arrays(rounded(dome(1))))
    with pytest.raises(ValueError, match="over the limit"):
        view_from(arrays | {"crop_window": np.array([0, 0, 30_000, 30_000])})
    with pytest.raises(ValueError, match="over"):
        unpack(pack({"mask": np.zeros(MOST_BYTES + 1, bool)}, compressed=True), MOST_BYTES)


def test_the_report_leaves_a_damaged_view_out(tmp_path, dome):
    with Perception(tmp_path) as perception:
        good, bad = (perception.teach("mug", dome(kind)).view_id for kind in (1, 2))
    with closing(sqlite3.connect(tmp_path / LESSONS_FILE)) as connection, connection:
        connection.execute("UPDATE views SET checksum = checksum + 1 WHERE view_id = ?", (bad,))
    write_report(tmp_path, tmp_path / "report.html")
    page = (tmp_path / "report.html").read_text()
    assert (f"view {good}" in page, f"view {bad}" in page) == (True, False)
