from itertools import combinations, groupby

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from teachable.simulation import (
    CATALOGUE,
    ROOM_KINDS,
    TABLE_HEIGHT,
    SimulatedCamera,
    drive_past,
    facing_table,
    look_at,
    make_room,
    random_thing,
    thing,
    tour,
    tracer,
)

pytest.importorskip("open3d")

FRONT = facing_table()


@pytest.fixture
def camera():
    return SimulatedCamera(320, 240)


def in_room(shot):
    return shot.frame.points @ shot.pose.rotation.T + shot.pose.position


def test_depth_is_right_on_average_and_noisier_far_away(camera):
    def floor_from(height):
        shot = camera.render(make_room("corridor"), look_at((0, 0, height), (0, 0, 0)))
        return shot.depth[60:180, 110:210] / 1000 - height

    near, far = floor_from(1.0), floor_from(2.0)
    assert abs(near.mean()) < 0.0005
    assert 0.001 < near.std() < 0.002
    assert 0.004 < far.std() < 0.007


def test_shots_follow_from_the_seed_and_differ_in_noise(camera):
    room = make_room()
    first, second = camera.render(room, FRONT, stamp=2.5), camera.render(room, FRONT)
    twin = SimulatedCamera(320, 240).render(make_room(), FRONT)
    assert_array_equal(first.depth, twin.depth)
    assert_array_equal(first.color, twin.color)
    assert 0.2 < np.mean(first.depth != second.depth) < 0.95
    assert 0.005 < np.mean(first.depth == 0) < 0.1
    assert first.frame.stamp == 2.5


@pytest.mark.parametrize("kind", ROOM_KINDS[:3])
def test_each_thing_is_seen_on_the_table_inside_its_true_box(camera, kind):
    shot = camera.render(make_room(kind, seed=4), facing_table(15))
    assert len(shot.names) == 6
    for label, box in enumerate(shot.boxes):
        points = shot.frame.points[(shot.labels == label) & (shot.depth > 0)]
        assert len(points) > 300
        assert (np.abs((points - box.center) @ box.axes) < box.size / 2 + 0.008).all()
        assert_allclose(box.axes[:, 2], shot.up, atol=1e-9)
        assert box.center @ shot.up + shot.pose.position[2] == pytest.approx(TABLE_HEIGHT + box.size[2] / 2)


def test_the_coarse_cast_sees_what_a_ray_for_every_pixel_sees(monkeypatch):
    room, intrinsics = make_room("workshop").holding("mug", FRONT), SimulatedCamera(642, 481).intrinsics
    quick = tracer.Tracer(room).trace(FRONT, intrinsics)
    monkeypatch.setattr(tracer, "COARSE_ROWS", 10_000)
    full = tracer.Tracer(room).trace(FRONT, intrinsics)
    assert_array_equal(quick.labels, full.labels)
    assert np.mean(np.abs(quick.depth - full.depth) > 1e-4) < 0.0005


@pytest.mark.parametrize("seed", range(4))
def test_a_full_table_has_room_for_everything(seed):
    things = make_room("kitchen", seed, CATALOGUE[2 * seed :][:12]).things
    outlines = [np.vstack([mesh.corners[:, 0, :2] for mesh in each.meshes])[::7] for each in things]
    assert (np.abs(np.vstack(outlines)) < (0.525, 0.38)).all()
    for one, other in combinations(outlines, 2):
        assert np.linalg.norm(one[:, None] - other, axis=2).min() > 0.01


def test_rooms_change_only_as_asked(camera):
    room = make_room("kitchen", seed=1)
    mug = room.things[room.names.index("mug")]
    changed = room.swapping("mug", "drill").without("apple").placing("book", -0.9, 0.2, z=0)
    assert set(changed.names) == set(room.names) - {"mug", "apple"} | {"drill", "book"}
    assert_allclose(changed.things[changed.names.index("drill")].base, mug.base)
    assert changed.things[-1].base[2] == pytest.approx(0)
    assert not np.allclose(make_room("kitchen", seed=2).things[0].base, room.things[0].base)
    assert camera.render(room, FRONT).labels.max() == 5
    assert camera.render(make_room(things=[]), FRONT).labels.max() == -1


def test_a_held_thing_is_in_the_air_with_an_arm_that_leaves_the_picture(camera):
    shot = camera.render(make_room(things=[]).holding("paint can", FRONT), FRONT)
    in_the_air = (in_room(shot)[..., 2] > TABLE_HEIGHT + 0.05) & (shot.depth < 700)
    assert shot.labels[120, 160] == 0
    assert in_the_air[(shot.labels == 0) & (shot.depth > 0)].all()
    assert in_the_air[:, -1].any()


def test_things_enter_and_leave_on_a_drive(camera):
    room = make_room()
    seen = [set(np.unique(camera.render(room, pose).labels)) for pose in drive_past(3, length=1.6)]
    assert seen[0] < seen[1] > seen[2]


def test_random_things_are_distinct_and_repeatable():
    things = [random_thing(seed) for seed in range(100)]
    assert len({tuple(each.box.size) for each in things}) == len({each.name for each in things}) == 100
    assert_array_equal(random_thing(7).meshes[0].texture, things[7].meshes[0].texture)


def test_the_tour_passes_each_room_with_rising_stamps():
    shots = list(tour(camera=SimulatedCamera(80, 60), rate_hz=1))
    visited = [kind for kind, _ in groupby(shot.room.kind for shot in shots)]
    assert visited == ["kitchen", "corridor", "office", "corridor", "workshop", "corridor"]
    assert [shot.stamp for shot in shots] == list(range(1, 22))


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: thing("teapot"), "choose from mug"),
        (lambda: make_room("attic"), "choose from kitchen"),
        (lambda: make_room(things=CATALOGUE), "12 things, not 18"),
        (lambda: make_room().without("drill"), "no 'drill' in this kitchen"),
    ],
)
def test_a_wrong_name_lists_the_right_ones(call, cause):
    with pytest.raises(ValueError, match=cause):
        call()
