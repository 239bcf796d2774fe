"""Scenes from the simulated camera, whose truth is known, and a few real ones."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from object_views import Frame, Tracker, ViewSettings, find_views
from object_views.layouts import Intrinsics, frame_from_depth

TABLE = 0.72
MILK = "frames/pcl/milk_cartoon_all_small_clorox.pcd"
BLUE, GREEN = (40, 60, 200), (40, 170, 60)


def known_fault(*values, reason):
    return pytest.param(*values, marks=pytest.mark.xfail(strict=True, reason=reason))


def test_views_are_the_frames_own_points_from_left_to_right(kitchen_shot, overlaps):
    frame, views = kitchen_shot.frame, find_views(kitchen_shot.frame)
    assert len(views) == 6 and min(overlaps(kitchen_shot, views)) > 0.93
    assert len(np.unique(np.concatenate([view.indices for view in views]))) == sum(map(len, views))
    assert np.all(np.diff([view.points[:, 0].mean() for view in views]) > -0.02)
    for view in views:
        measured = kitchen_shot.depth.ravel()[view.indices] > 0
        np.testing.assert_array_equal(
            view.points[measured], frame.points.reshape(-1, 3)[view.indices[measured]]
        )
        np.testing.assert_array_equal(view.colors, frame.colors.reshape(-1, 3)[view.indices])
        pixels = np.column_stack(np.divmod(view.indices, 640))
        np.testing.assert_array_equal(np.argwhere(view.mask), pixels - pixels.min(axis=0))
        assert view.supported and not view.truncated and view.up @ kitchen_shot.up > 0.9999


@pytest.mark.parametrize(
    "name", ["bowl", "mug", "drill", "kettle", "mallet", "spray bottle", "globe", "plant pot", "stapler"]
)
@pytest.mark.parametrize("yaw", [0, 150])
def test_a_thing_of_several_parts_stays_whole(name, yaw, simulation, camera, bare_table, overlaps):
    shot = camera.render(bare_table.placing(name, yaw=yaw), simulation.facing_table())
    views = find_views(shot.frame)
    assert len(views) == 1 and overlaps(shot, views)[0] > 0.9


SCENES = {  # Size, colour, x, y, yaw and height above the table of each block.
    "stacked": [((0.24, 0.18, 0.06), BLUE, 0, 0, 0, 0), ((0.12, 0.08, 0.1), GREEN, 0, 0, 25, 0.06)],
    "stacked, one colour": [
        ((0.24, 0.18, 0.06), BLUE, 0, 0, 0, 0),
        ((0.12, 0.08, 0.1), BLUE, 0, 0, 25, 0.06),
    ],
    "touching": [((0.1, 0.12, 0.15), BLUE, -0.05, 0.03, 0, 0), ((0.1, 0.1, 0.08), GREEN, 0.05, -0.02, 0, 0)],
    "cut in two by a nearer one": [
        ((0.3, 0.05, 0.07), BLUE, 0, 0.05, 0, 0),
        ((0.07, 0.05, 0.25), GREEN, 0, -0.05, 0, 0),
    ],
    "flat": [((0.15, 0.08, 0.012), BLUE, 0, 0, 20, 0)],
}


@pytest.mark.parametrize("scene", SCENES)
def test_each_block_gets_one_view(scene, simulation, camera, bare_table, block, overlaps):
    room = bare_table
    for size, color, x, y, yaw, height in SCENES[scene]:
        room = room.placing(block(size, color), x, y, yaw, TABLE + height)
    shot = camera.render(room, simulation.facing_table(10))
    views = find_views(shot.frame)
    assert len(views) == len(shot.names) and min(overlaps(shot, views)) > 0.9
    assert all(view.supported for view in views)


WHOLES = {  # As `SCENES`, but the blocks of each are one thing.
    "a nose in the air": [((0.1, 0.1, 0.2), BLUE, 0, 0, 0, 0), ((0.06, 0.06, 0.06), GREEN, 0.08, 0, 0, 0.11)],
    "a head on a neck": [
        ((0.08, 0.06, 0.08), BLUE, 0, 0, 0, 0),
        ((0.035, 0.035, 0.1), BLUE, 0, 0, 0, 0.08),
        ((0.1, 0.04, 0.05), GREEN, 0, 0, 0, 0.18),
    ],
}


@pytest.mark.parametrize(
    "whole", [known_fault("a nose in the air", reason="the nose comes apart"), "a head on a neck"]
)
def test_a_part_that_is_fixed_to_a_thing_belongs_to_it(whole, simulation, camera, bare_table, block):
    room = bare_table
    for size, color, x, y, yaw, height in WHOLES[whole]:
        room = room.placing(block(size, color), x, y, yaw, TABLE + height)
    assert len(find_views(camera.render(room, simulation.facing_table(25)).frame)) == 1


def test_what_stands_in_a_bowl_is_not_the_bowl(simulation, camera, bare_table, block, overlaps):
    room = bare_table.placing("bowl").placing(block((0.04, 0.04, 0.11), GREEN), z=TABLE + 0.008)
    shot = camera.render(room, simulation.facing_table())
    assert min(overlaps(shot, find_views(shot.frame))) > 0.85


@pytest.mark.parametrize("yaw", [0, 20, 45, 80, 115])
def test_boxes_agree_with_known_geometry(yaw, simulation, camera, bare_table, block):
    shot = camera.render(bare_table.placing(block((0.2, 0.1, 0.15)), 0.1, 0, yaw), simulation.facing_table())
    (view,), (truth,) = find_views(shot.frame), shot.boxes
    np.testing.assert_allclose(view.box.size, (0.2, 0.1, 0.15), atol=0.012)
    np.testing.assert_allclose(view.box.center, truth.center, atol=0.005)
    assert abs(view.box.axes[:, 0] @ truth.axes[:, 0]) > np.cos(np.radians(3))
    assert view.box.axes[:, 2] @ shot.up > np.cos(np.radians(0.5))
    assert np.linalg.det(view.box.axes) == pytest.approx(1)
    assert view.off_axis == pytest.approx(np.arccos(truth.center[2] / np.linalg.norm(truth.center)), abs=0.01)


@pytest.mark.parametrize(
    "eye", [(0, -0.55, 1.45), (0, -0.75, 1.35), (1, -1.3, 1.5), (-0.8, -1.4, 1.0), (0.3, -1.5, 0.5)]
)
@pytest.mark.parametrize("seed", [0, 1])
def test_furniture_is_not_reported(eye, seed, simulation, camera):
    shot = camera.render(simulation.make_room(seed=seed, things=[]), simulation.look_at(eye, (0, 0, 0.6)))
    assert find_views(shot.frame) == []


@pytest.mark.parametrize("eye", [(-0.3, -1.5, 0.9), (0.3, -1.5, 0.9)])
def test_legs_that_run_out_of_the_picture_are_not_reported(eye, simulation):
    room, pose = simulation.make_room("office", 1, things=[]), simulation.look_at(eye, (0, -0.7, 0.1))
    assert find_views(simulation.SimulatedCamera(640, 480).render(room, pose).frame) == []


def test_things_on_the_floor_and_on_a_table_are_found_together(simulation, camera, bare_table, overlaps):
    room = bare_table.placing("cereal box").placing("toolbox", 0.1, -0.55, z=0)
    shot = camera.render(room, simulation.look_at((0, -1.6, 1.4), (0, -0.2, 0.45)))
    views = find_views(shot.frame)
    assert len(views) == 2 and min(overlaps(shot, views)) > 0.9


def test_a_camera_that_looks_straight_down(simulation, camera, bare_table, overlaps):
    room = bare_table.placing("mug", -0.1).placing("book", 0.12)
    shot = camera.render(room, simulation.look_at((0, -0.01, 1.3), (0, 0, 0)))
    assert min(overlaps(shot, find_views(shot.frame))) > 0.85


def test_an_upside_down_camera_is_told_which_way_is_up(simulation, camera, overlaps):
    shot = camera.render(simulation.make_room(), simulation.look_at((0, -1.1, 1.1), (0, 0, 0.85)))
    flip = np.array([-1, -1, 1])
    frame = Frame(shot.frame.points[::-1, ::-1] * flip, shot.color[::-1, ::-1], up=shot.up * flip + 0.03)
    views = [replace(view, indices=320 * 240 - 1 - view.indices) for view in find_views(frame)]
    assert np.median(overlaps(shot, views)) > 0.9
    assert views[0].up @ (shot.up * flip) > 0.9999


def test_range_and_size_limits(simulation, camera, bare_table, block):
    room = bare_table.placing(block((0.06, 0.06, 0.06)), -0.1, -0.2).placing(
        block((0.2, 0.1, 0.1)), 0.1, 0.25
    )
    frame = camera.render(room, simulation.facing_table()).frame

    def lengths(**limits):
        return [round(view.box.size[0], 1) for view in find_views(frame, ViewSettings(**limits))]

    assert lengths() == [0.1, 0.2]
    assert lengths(max_range=1.0) == lengths(max_size=0.15) == [0.1]
    assert lengths(min_range=0.95) == lengths(min_size=0.1) == [0.2]


def test_the_edge_of_the_image_truncates(simulation, camera, bare_table):
    shot = camera.render(
        bare_table.placing("cereal box").placing("toolbox", 0.45, -0.2), simulation.facing_table()
    )
    assert [view.truncated for view in find_views(shot.frame)] == [False, True]


@pytest.mark.parametrize("share", [1.0, 0.4])
def test_a_shuffled_cloud_that_lies_on_no_pixel_grid(share, kitchen_shot, overlaps):
    order = np.random.default_rng(0).permutation(np.flatnonzero(kitchen_shot.depth > 0))
    order = order[: int(share * len(order))]
    points = Rotation.from_rotvec((0.02, 0.03, 0.05)).apply(kitchen_shot.frame.points.reshape(-1, 3)[order])
    views = find_views(Frame(points, kitchen_shot.color.reshape(-1, 3)[order]))
    labels = kitchen_shot.labels.ravel()[order]
    assert len(views) == 6
    for view in views:
        truth = labels == np.median(labels[view.indices])
        assert 2 * truth[view.indices].sum() / (truth.sum() + len(view)) > 0.88


@given(
    st.integers(0, 10**6),
    st.integers(1, 90),
    st.integers(1, 90),
    st.sampled_from([20, 100, 600]),
    st.booleans(),
)
def test_any_depth_image_gives_finite_views(seed, height, width, focal_length, flat):
    random = np.random.default_rng(seed)
    depth = np.full((height, width), random.uniform(0.2, 3))
    for v, u, down, across in random.integers(0, (height, width, 40, 40), (random.integers(12), 4)):
        depth[v : v + down, u : u + across] *= random.choice([0, 0.4, 0.9, 0.97, 1.2, 1e30])
    depth *= random.normal(1, random.choice([0, 0.001, 0.05]), depth.shape)
    camera = Intrinsics(width, height, focal_length, focal_length, width / 2, height / 2)
    points = frame_from_depth(depth.clip(max=1e38), None, camera).points
    views = find_views(Frame(points.reshape(-1, 3) if flat else points))
    assert len(Tracker().update(views, 0.0)) == len(views)
    for view in views:
        assert np.isfinite(view.box.corners()).all()
        np.testing.assert_array_equal(view.points, points.reshape(-1, 3)[view.indices])


@pytest.mark.parametrize(
    ("path", "heights"),
    [
        known_fault(
            MILK, [0.21, 0.255, 0.265], reason="a chair's castor, and a thing at the edge, get views"
        ),
        ("bags/can_on_floor.bag", [0.135]),
        ("frames/pcl/office1.pcd", []),
    ],
)
def test_real_rooms_give_their_objects_and_nothing_else(path, heights, data):
    pytest.importorskip("open3d")
    pytest.importorskip("rosbags")
    from teachable.readers import read_frames

    views = find_views(next(read_frames(data / path)))
    assert [view.box.size[2] for view in views] == pytest.approx(heights, abs=0.02)


def test_real_containers_get_their_true_heights(data):
    pytest.importorskip("open3d")
    from teachable.readers import read_frames

    views = [view for view in find_views(next(read_frames(data / MILK))) if not view.truncated]
    heights = sorted(view.box.size[2] for view in sorted(views, key=len)[-3:])
    assert heights == pytest.approx([0.21, 0.255, 0.265], abs=0.02)


@pytest.mark.parametrize(
    ("folder", "most"),
    [known_fault("graspnet", 12, reason="rails and a robot's base get views"), ("realsense_tabletop", 41)],
)
def test_a_stereo_cameras_slivers_and_the_limbs_of_things_get_no_views(folder, most, data):
    from teachable.readers import read_frames

    assert most - 3 <= sum(len(find_views(frame)) for frame in read_frames(data / "frames" / folder)) <= most


def test_a_box_stays_whole_behind_the_drill_on_it_in_a_moved_cloud(data):
    from teachable.readers import read_frames

    frame = next(read_frames(data / "frames/ycb_realsense/4_depth.png"))
    points, colors = frame.points[::2, ::2], frame.colors[::2, ::2]
    seen, turn = points[..., 2] > 0, Rotation.from_euler("xz", (-130, -90), degrees=True)
    moved = Frame(turn.apply(points[seen]) + np.array([0, 0, 1]), colors[seen], viewpoint=(0, 0, 1))
    assert len(find_views(moved)) == 5
