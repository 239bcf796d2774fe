"""The same scene in other axes, from a rolled camera, and thinned."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from object_views import Frame, ViewSettings, explain_no_objects, find_views


def assert_same_objects(views, shot, back=lambda center: center, atol=0.02, extra=0):
    """The box round a bowl has no one best turn, which moves its centre by up to 2 cm."""
    expected = np.array([view.box.center for view in find_views(shot.frame)])
    centers = np.array([back(view.box.center) for view in views])
    assert len(expected) == 6 <= len(views) <= 6 + extra
    assert np.linalg.norm(centers[:, None] - expected, axis=2).min(axis=0).max() < atol


def measured(shot):
    return shot.frame.points[shot.depth > 0], shot.color[shot.depth > 0]


def voxels(shot, side):
    points, colors = measured(shot)
    _, voxel, counts = np.unique(
        np.floor(points / side) @ (1, 1e4, 1e8), return_inverse=True, return_counts=True
    )
    means = [
        np.column_stack([np.bincount(voxel, column) / counts for column in rows.T])
        for rows in (points, colors)
    ]
    return Frame(means[0], means[1].astype(np.uint8))


@pytest.mark.parametrize("organised", [True, False])
def test_y_up_as_viewers_export_it(organised, kitchen_shot):
    points, colors = (kitchen_shot.frame.points, kitchen_shot.color) if organised else measured(kitchen_shot)
    frame = Frame(points * (1, -1, -1), colors)
    views = find_views(frame)
    assert_same_objects(views, kitchen_shot, lambda center: center * (1, -1, -1))
    own = frame.points.reshape(-1, 3)[views[2].indices]
    has_depth = np.isfinite(own[:, 2])
    np.testing.assert_array_equal(views[2].points[has_depth], own[has_depth])


@pytest.mark.parametrize("organised", [True, False])
def test_a_cloud_in_the_rooms_axes(organised, kitchen_shot):
    points, colors = (kitchen_shot.frame.points, kitchen_shot.color) if organised else measured(kitchen_shot)
    rotation, position = kitchen_shot.pose.rotation, kitchen_shot.pose.position
    views = find_views(Frame(points @ rotation.T + position, colors, viewpoint=position))
    assert_same_objects(views, kitchen_shot, lambda center: (center - position) @ rotation)
    assert views[0].up[2] > 0.999 and np.allclose(views[0].viewpoint, position)


@pytest.mark.parametrize("turns", [1, 2, 3])
def test_a_rolled_camera_that_knows_its_pose(turns, kitchen_shot):
    roll, pose = Rotation.from_euler("z", -90 * turns, degrees=True).as_matrix().round(), np.eye(4)
    pose[:3, :3] = kitchen_shot.pose.rotation @ roll.T
    frame = Frame(
        np.rot90(kitchen_shot.frame.points, turns) @ roll.T, np.rot90(kitchen_shot.color, turns), pose=pose
    )
    assert_same_objects(find_views(frame), kitchen_shot, lambda center: center @ roll)


def test_an_upside_down_camera_that_sees_little_but_a_table(simulation, camera, overlaps):
    shot = camera.render(
        simulation.make_room(things=["cereal box", "mug"]), simulation.facing_table(0, 0.35, 1.25)
    )
    views = find_views(Frame(shot.frame.points[::-1, ::-1] * (-1, -1, 1), shot.color[::-1, ::-1]))
    assert len(views) == 2 and views[0].up @ (shot.up * (-1, -1, 1)) > 0.999


@pytest.mark.parametrize("side", [0.005, 0.01])
def test_a_voxel_filtered_cloud(side, kitchen_shot):
    assert_same_objects(find_views(voxels(kitchen_shot, side)), kitchen_shot, atol=0.04, extra=side > 0.005)


CAUSES = {
    "no depth at all": lambda shot: (Frame(shot.frame.points * 0), {}),
    "looks like millimetres": lambda shot: (Frame(shot.frame.points * 1000), {}),
    "tenths of a millimetre": lambda shot: (Frame(shot.frame.points * 10), {}),
    "beyond views.max_range, 0.3 m": lambda shot: (shot.frame, {"max_range": 0.3}),
    "nearer than views.min_range": lambda shot: (Frame(shot.frame.points / 1000), {}),
    "too sparse": lambda shot: (Frame(measured(shot)[0][::1000]), {}),
    "not seem to be at the origin": lambda shot: (
        Frame(measured(shot)[0] @ shot.pose.rotation.T + shot.pose.position),
        {},
    ),
    "at the origin of the cloud": lambda shot: (Frame(measured(shot)[0] + (30, 20, 60)), {}),
    "6 things are in sight, but smaller than views.min_size": lambda shot: (shot.frame, {"min_size": 0.4}),
    "larger than views.max_size": lambda shot: (shot.frame, {"max_size": 0.05}),
}


@pytest.mark.parametrize("cause", CAUSES)
def test_an_empty_frame_is_explained(cause, kitchen_shot):
    frame, limits = CAUSES[cause](kitchen_shot)
    assert find_views(frame, ViewSettings(**limits)) == []
    assert cause in explain_no_objects(frame, ViewSettings(**limits))


def test_a_bare_table_is_told_from_no_table(simulation, camera, bare_table):
    assert "with nothing on it" in explain_no_objects(
        camera.render(bare_table, simulation.facing_table()).frame
    )
    at_the_wall = camera.render(bare_table, simulation.look_at((0, 1.2, 1.7), (0, 2, 1.75))).frame
    assert "No level surface" in explain_no_objects(Frame(at_the_wall.points, up=(0, -1, 0)))


def test_a_wrong_up_loses_no_thing(kitchen_shot, overlaps):
    views = find_views(replace(kitchen_shot.frame, up=-kitchen_shot.up))
    assert len(views) == 6 and min(overlaps(kitchen_shot, views)) > 0.9


def test_a_pose_in_a_fixed_frame_whose_z_is_not_up(kitchen_shot):
    assert_same_objects(
        find_views(replace(kitchen_shot.frame, pose=np.diag([0.9999, 0.9999, 0.9999, 1]))), kitchen_shot
    )
