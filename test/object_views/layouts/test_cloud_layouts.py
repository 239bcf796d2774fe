import array
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from object_views import find_views
from object_views.layouts import MAX_CLOUD_POINTS, LayoutError, decode_cloud

UINT8, UINT32, FLOAT32, FLOAT64 = 2, 6, 7, 8
POINTS = np.arange(1, 37, dtype=np.float32).reshape(3, 4, 3) / 10
COLORS = np.arange(120, 228, 3, dtype=np.uint8).reshape(3, 4, 3)

CAMERAS = {  # Offset of rgb, point_step, what fills a hole (None: holes are removed), x forward.
    "realsense": (16, 20, None, False),
    "realsense organised": (16, 20, [0.0], False),
    "depth_image_proc": (16, 32, [np.nan], False),
    "zed": (12, 16, [np.nan, np.inf, -np.inf], True),
    "orbbec": (16, 20, None, False),
    "gazebo": (16, 24, [np.inf, -np.inf], True),
    "newer gazebo": (12, 16, [np.inf, -np.inf], True),
}


@pytest.mark.parametrize("name", CAMERAS)
def test_every_camera_gives_the_same_objects(name, kitchen_shot, cloud_message):
    rgb_at, step, holes, x_forward = CAMERAS[name]
    points, colors, valid = kitchen_shot.frame.points.copy(), kitchen_shot.color, kitchen_shot.depth > 0
    turn = np.array([[0, 0, 1], [-1, 0, 0], [0, -1, 0]] if x_forward else np.eye(3), np.float32)
    points = points @ turn.T
    if holes is None:
        points, colors = points[valid], colors[valid]
    else:
        points[~valid] = np.resize(holes, np.sum(~valid))[:, None]
    views = find_views(decode_cloud(cloud_message(points, colors, rgb_at=rgb_at, step=step)))
    expected = find_views(kitchen_shot.frame)
    assert len(views) == len(expected) == 6
    for view, wanted in zip(sorted(views, key=len), sorted(expected, key=len), strict=True):
        if (
            holes is None
        ):  # The colours of the holes are missing too, which moves a few pixels of the outline.
            differing = np.setxor1d(
                np.flatnonzero(valid)[view.indices], wanted.indices[valid.ravel()[wanted.indices]]
            )
            assert len(differing) < len(wanted) / 100 and view.mask is not None
            continue
        np.testing.assert_array_equal(view.points @ turn, wanted.points)
        np.testing.assert_array_equal(view.colors, wanted.colors)
        np.testing.assert_array_equal(view.mask, wanted.mask)
        np.testing.assert_allclose(view.box.corners() @ turn, wanted.box.corners(), atol=1e-3)
        assert view.off_axis == pytest.approx(wanted.off_axis, abs=1e-3)


def test_a_cloud_without_colour_gives_views_by_shape(kitchen_shot, cloud_message, overlaps):
    views = find_views(decode_cloud(cloud_message(kitchen_shot.frame.points, step=16)))
    assert all(view.colors is None for view in views)
    assert min(overlaps(kitchen_shot, views)) > 0.85


@pytest.mark.parametrize(
    "layout",
    [
        {},
        {"row_padding": 12},
        {"row_padding": 5, "step": 19, "rgb_at": 13},
        {"color": ("rgb", UINT32)},
        {"color": ("rgba", FLOAT32)},
        {"color": ("rgba", UINT32)},
        {"order": ">"},
        {"order": ">", "color": ("rgba", UINT32), "step": 32},
        {"row_step": 0},
    ],
    ids=str,
)
def test_padding_byte_order_and_colours_that_are_nan_as_floats_change_nothing(layout, cloud_message):
    frame = decode_cloud(cloud_message(POINTS, COLORS, **layout))
    np.testing.assert_array_equal(frame.points, POINTS)
    np.testing.assert_array_equal(frame.colors, COLORS)
    assert (frame.stamp, frame.frame_id) == (3.25, "camera")


@pytest.mark.parametrize(
    "container",
    [bytearray, lambda data: array.array("B", data), lambda data: np.frombuffer(b"." + data, np.uint8)[1:]],
)
def test_the_data_may_be_any_buffer(container, cloud_message):
    message = cloud_message(POINTS, COLORS)
    message.data = container(message.data)
    np.testing.assert_array_equal(decode_cloud(message).points, POINTS)


def test_doubles_and_separate_colour_bytes_in_any_order(cloud_message):
    records = np.zeros(12, [("b", "u1"), ("z", "<f8"), ("x", "<f8"), ("y", "<f8"), ("r", "u1"), ("g", "u1")])
    for name, column in zip("xyzrgb", [*POINTS.reshape(-1, 3).T, *COLORS.reshape(-1, 3).T], strict=True):
        records[name] = column
    fields = [
        SimpleNamespace(name=name, offset=at, datatype=FLOAT64 if name in "xyz" else UINT8)
        for name, (_, at) in records.dtype.fields.items()
    ]
    frame = decode_cloud(cloud_message(POINTS, step=27, fields=fields, data=records.tobytes()))
    np.testing.assert_array_equal(frame.points, POINTS)
    np.testing.assert_array_equal(frame.colors, COLORS)


@pytest.mark.parametrize("row_step", [3 * 20, 640 * 480 * 20])
def test_a_row_step_from_before_the_holes_were_removed_is_accepted(row_step, cloud_message):
    frame = decode_cloud(cloud_message(POINTS.reshape(-1, 3), row_step=row_step))
    np.testing.assert_array_equal(frame.points, POINTS.reshape(-1, 3))


@pytest.mark.parametrize(
    "points", [np.empty((0, 3)), *(np.full((30, 40, 3), hole) for hole in (np.nan, np.inf, 0))]
)
def test_no_point_or_no_valid_point_gives_no_view(points, cloud_message):
    assert find_views(decode_cloud(cloud_message(points))) == []


def test_an_empty_frame_id_is_passed_on(cloud_message):
    message = cloud_message(POINTS)
    message.header.frame_id = ""
    assert decode_cloud(message).frame_id == ""


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"data": bytes(239)}, "holds 239 bytes.* need 240"),
        ({"fields": []}, "needs the fields x, y and z"),
        ({"point_step": 10}, "z at offset 8 does not fit"),
        ({"fields": [SimpleNamespace(name=name, offset=0, datatype=3) for name in "xyz"]}, "datatype 3"),
        ({"width": MAX_CLOUD_POINTS + 1, "height": 1}, "limit of 12,582,912"),
        ({"width": 2**32 - 1, "height": 2**32 - 1}, "limit"),
    ],
)
def test_a_broken_cloud_is_refused_with_the_cause(changes, cause, cloud_message):
    with pytest.raises(LayoutError, match=cause):
        decode_cloud(cloud_message(POINTS, **changes))


def usually(value, other):
    return st.integers(0, 7).flatmap(lambda draw: st.just(value) if draw else other)


@settings(max_examples=300)
@given(data=st.data(), width=st.integers(0, 40), height=st.integers(0, 40), seed=st.integers(0, 99))
def test_any_message_gives_finite_views_or_a_layout_error(data, width, height, seed, cloud_message):
    number = st.integers(0, 40) | st.integers(0, 2**32 - 1)
    fields = [
        SimpleNamespace(
            name=name,
            offset=data.draw(usually(4 * i, number)),
            datatype=data.draw(usually(FLOAT32, st.integers(0, 9))),
        )
        for i, name in enumerate(["x", "y", "z", data.draw(st.sampled_from(["rgb", "rgba", "x", "r"]))])
    ]
    random = np.random.default_rng(seed)
    length = data.draw(usually(width * height * 16, st.integers(0, 40_000)))
    payload = (
        random.bytes(length) if seed % 2 else random.normal(0.5, 0.3, length // 4).astype("f4").tobytes()
    )
    message = cloud_message(
        POINTS,
        width=width,
        height=height,
        fields=fields,
        data=payload,
        is_bigendian=data.draw(usually(False, st.booleans())),
        point_step=data.draw(usually(16, number)),
        row_step=data.draw(usually(16 * width, number)),
    )
    try:
        frame = decode_cloud(message)
    except LayoutError:
        return
    assert frame.points.size == 3 * width * height
    for view in find_views(frame):
        assert np.isfinite(view.points).all() and np.isfinite(view.box.corners()).all()


@pytest.mark.parametrize(("factor", "depth_scale"), [(1000, None), (100, 0.01), (1000, 1000), (1, 1)])
def test_a_cloud_in_another_unit_gives_metres(factor, depth_scale, cloud_message):
    frame = decode_cloud(cloud_message(POINTS * factor), depth_scale=depth_scale)
    np.testing.assert_allclose(frame.points, POINTS, rtol=1e-6)


def test_a_cloud_far_from_the_origin_of_a_map_stays_in_metres(cloud_message):
    np.testing.assert_array_equal(decode_cloud(cloud_message(POINTS + 700)).points, POINTS + 700)
