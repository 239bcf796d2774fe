from dataclasses import replace

import numpy as np
import pytest

from object_views import Tracker, View, find_views


@pytest.fixture
def follow(simulation, camera):
    """Shows rooms to one tracker at 30 Hz, and returns the id of each thing by name."""
    tracker, stamps = Tracker(), iter(np.arange(1000) / 30)

    def show(room, pose=None, colored=True):
        shot = camera.render(room, pose or simulation.facing_table())
        frame = shot.frame if colored else replace(shot.frame, colors=None)
        views = tracker.update([view.thinned() for view in find_views(frame)], next(stamps))
        by_size = sorted(views.items(), key=lambda item: len(item[1]))
        return {shot.names[int(np.median(shot.labels.ravel()[view.indices]))]: id for id, view in by_size}

    return show


def blob(x=0.0):
    return View(np.random.default_rng(0).normal((x, 0, 1), 0.02, (500, 3)))


def test_ids_survive_noise_and_a_moving_camera(simulation, follow):
    room = simulation.make_room("workshop")
    first = follow(room)
    assert set(first) == set(room.names)
    for pose in [simulation.facing_table()] * 5 + simulation.orbit(20, 0, 25):
        assert follow(room, pose) == first


def test_ids_survive_something_passing_in_front(simulation, follow, bare_table, block):
    room = bare_table.placing("mug", 0, 0.05).placing("apple", -0.2, -0.25)
    first, hidden = follow(room), 0
    for x in np.linspace(-0.25, 0.25, 15):
        seen = follow(room.placing(block((0.2, 0.02, 0.3), (40, 60, 200)), x, -0.12))
        hidden += "mug" not in seen
    assert hidden > 1
    assert {name: seen[name] for name in first} == first


def test_a_hidden_thing_moves_with_the_scene(simulation, follow):
    room = simulation.make_room(things=["mug", "kettle", "bowl"]).placing("apple", 0.1, -0.25)
    first, poses = follow(room), simulation.drive_past(25, 0.5)[12:]
    without = room.without("apple")
    for pose in poses:
        follow(without, pose)
    assert follow(room, poses[-1])["apple"] == first["apple"]


@pytest.mark.parametrize(
    ("old", "new"),
    [("mug", "apple"), ("apple", "mug"), ("milk bottle", "cereal box"), ("mug", "paint can")],
)
@pytest.mark.parametrize("colored", [True, False])
def test_a_swapped_thing_gets_a_new_id(old, new, colored, follow, bare_table):
    assert (
        follow(bare_table.placing(old), colored=colored)[old]
        != follow(bare_table.placing(new), colored=colored)[new]
    )


@pytest.mark.parametrize(
    "other",
    [
        ((0.1, 0.1, 0.1), (40, 160, 60)),
        ((0.1, 0.1, 0.1), (225, 130, 40)),
        ((0.1, 0.1, 0.18), (200, 40, 40)),
        ((0.06, 0.06, 0.06), (200, 40, 40)),
    ],
)
def test_colour_alone_or_size_alone_tells_a_swap(other, follow, bare_table, block):
    ids = [follow(bare_table.placing(block(*each))) for each in (((0.1, 0.1, 0.1), (200, 40, 40)), other)]
    assert [list(each.values()) for each in ids] == [[1], [2]]


def test_twins_keep_their_own_ids_whatever_their_order():
    tracker, left, right = Tracker(), blob(0), blob(0.1)
    assert tracker.update([left, right], 0) == {1: left, 2: right}
    assert list(tracker.update([right, left], 0)) == [2, 1]


def test_time_jumping_back_ends_tracks_and_reuses_no_id():
    tracker = Tracker(first_id=40)
    assert [list(tracker.update([blob()], stamp)) for stamp in (5, 6, 60, 1)] == [[40], [40], [40], [41]]
    assert tracker.next_id == 42


@pytest.mark.parametrize(("stamps", "last_id"), [([0.5, 1], 1), ([2, 3], 2), ([0] * 10, 1), ([0] * 200, 2)])
def test_what_is_gone_for_long_is_forgotten_also_when_stamps_stand_still(stamps, last_id):
    tracker = Tracker()
    tracker.update([blob()], 0)
    for stamp in stamps:
        assert tracker.update([], stamp) == {}
    assert list(tracker.update([blob()], stamps[-1])) == [last_id]


def test_ids_fit_a_uint32_and_are_never_zero():
    assert list(Tracker(2**32 - 1).update([blob(0), blob(1)], 0)) == [2**32 - 1, 1]
    with pytest.raises(ValueError, match="first_id"):
        Tracker(0)
