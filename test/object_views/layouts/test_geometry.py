from dataclasses import replace
from types import SimpleNamespace

import cv2
import numpy as np
import pytest

from object_views.layouts import Intrinsics, LayoutError, decode_images, frame_from_depth
from object_views.layouts.geometry import NOT_ALIGNED, OFF_CENTRE, RAY_DEPTH, GeometryCheck
from teachable import read_frames

K = np.array([[200.0, 0, 159.5], [0, 200, 119.5], [0, 0, 1]])
LENSES = {
    "plumb_bob": [-0.2, 0.05, 0.001, -0.002, 0],
    "rational_polynomial": [0.5, -0.05, 0, 0.001, -0.003, 0.85, 0.05, -0.015],
    "equidistant": [0.02, -0.01, 0.003, 0],
}


def info(model="", d=(), matrix=K):
    roi = SimpleNamespace(x_offset=0, y_offset=0, width=0, height=0)
    sizes = {"width": 320, "height": 240, "binning_x": 0, "binning_y": 0, "roi": roi}
    return SimpleNamespace(**sizes, k=matrix.ravel(), d=d, distortion_model=model)


def pixels_of(points, model):
    project = cv2.fisheye.projectPoints if model == "equidistant" else cv2.projectPoints
    found = project(
        points.reshape(-1, 1, 3).astype(float), np.zeros(3), np.zeros(3), K, np.array(LENSES[model])
    )
    return found[0].reshape(*points.shape[:-1], 2)


@pytest.fixture(scope="module")
def shot(simulation):
    return simulation.SimulatedCamera(320, 240).render(simulation.make_room(), simulation.facing_table())


def checked(frame):
    check = GeometryCheck()
    return check.corrected(frame), check.faults


@pytest.mark.parametrize("model", LENSES)
def test_each_point_of_a_raw_image_projects_through_the_lens_to_its_pixel(model, image_message):
    depth = image_message(np.full((240, 320), 900, np.uint16), "16UC1")
    color = image_message(np.zeros((240, 320, 3), np.uint8), "rgb8")
    raw = decode_images(depth, color, info(model, LENSES[model]), topics=("image_raw", "image_rect_raw"))
    error = np.abs(pixels_of(raw.points, model) - np.dstack(np.indices((240, 320))[::-1]))
    assert np.nanmax(error) <= 0.5 and np.mean(error < 0.05) > 0.98  # No ray reaches the corners of one.
    for topics in (("image_rect", "image_raw"), ("image_raw", "image_rect")):
        rectified = decode_images(depth, color, info(model, LENSES[model]), topics=topics)
        np.testing.assert_allclose(rectified.points[0, 0], [-0.7178, -0.5378, 0.9], atol=1e-4)


def test_registration_goes_through_both_lenses(image_message):
    depth, spot, shift = np.full((240, 320), 2000, np.uint16), np.array([0.55, 0.35, 1.0]), np.eye(4)
    u, v = np.rint(pixels_of(spot, "rational_polynomial")).astype(int)
    depth[v - 3 : v + 4, u - 3 : u + 4], shift[0, 3] = 1000, -0.05
    frame = decode_images(
        image_message(depth, "16UC1"),
        image_message(np.zeros((240, 320, 3), np.uint8), "rgb8", frame_id="color"),
        info("rational_polynomial", LENSES["rational_polynomial"]),
        color_info=info("plumb_bob", LENSES["plumb_bob"]),
        depth_to_color=shift,
        topics=("image_raw", "image_raw"),
    )
    near = frame.points[frame.points[..., 2] < 1.5]
    np.testing.assert_allclose(near.mean(axis=0), spot + shift[:3, 3], atol=0.006)


def test_an_unknown_lens_is_named(image_message):
    depth = image_message(np.ones((240, 320), np.uint16), "16UC1")
    with pytest.raises(LayoutError, match="'double_sphere'"):
        decode_images(depth, None, info("double_sphere", [0.1, 0.5]), topics=("image_raw", ""))


def test_nv12_gives_rgb(image_message):
    planes = np.vstack([np.full((240, 320), 81, np.uint8), np.tile(np.uint8([90, 240]), (120, 160))])
    color = image_message(planes, "nv12")
    color.height = 240
    frame = decode_images(image_message(np.ones((240, 320), np.uint16), "16UC1"), color, info())
    np.testing.assert_allclose(frame.colors[7, 7], [255, 0, 0], atol=2)


@pytest.mark.parametrize("ratio", [0.5, 1.5, 2, 4])
def test_intrinsics_of_another_resolution_are_scaled(ratio, image_message):
    depth, stale = image_message(np.full((240, 320), 900, np.uint16), "16UC1"), K.copy()
    stale[:2] = K[:2] * ratio + np.outer([1, 1], [0, 0, (ratio - 1) / 2])
    right = decode_images(depth, None, info()).points
    np.testing.assert_allclose(decode_images(depth, None, info(matrix=stale)).points, right, atol=1e-6)


def test_a_clean_frame_is_left_as_it_is(shot):
    assert checked(shot.frame) == (shot.frame, [])


def test_a_centre_that_no_resolution_explains_is_named(shot):
    camera = Intrinsics(320, 240, 300, 300, 240, 119.5)
    assert checked(frame_from_depth(shot.depth, shot.color, camera))[1] == [OFF_CENTRE]


def test_distance_along_the_ray_becomes_z(shot):
    frame, faults = checked(
        frame_from_depth(np.linalg.norm(shot.frame.points, axis=2), None, shot.intrinsics)
    )
    assert faults == [RAY_DEPTH]
    np.testing.assert_allclose(frame.points, shot.frame.points, atol=1e-5)


def test_colour_with_another_field_of_view_is_named(shot):
    color = cv2.resize(shot.color[15:-15, 10:-30], (320, 240))
    assert checked(replace(shot.frame, colors=color))[1] == [NOT_ALIGNED]


@pytest.mark.parametrize(("scale", "remedy"), [(10, "depth_scale to 0.0001"), (0.01, "set the unit")])
def test_a_wrong_unit_is_named(shot, scale, remedy):
    [fault] = checked(replace(shot.frame, points=shot.frame.points * scale))[1]
    assert remedy in fault


@pytest.mark.slow
def test_no_real_frame_raises_an_alarm(data):
    folders = [*data.glob("frames/*"), *data.glob("videos/*"), data / "more/gripper", data / "more/household"]
    faults = {(each.name, *checked(frame)[1]) for each in folders for frame in read_frames(each)}
    assert faults == {(each.name,) for each in folders}
