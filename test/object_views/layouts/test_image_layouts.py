from types import SimpleNamespace

import numpy as np
import pytest

from object_views.layouts import Intrinsics, LayoutError, decode_images, frame_from_depth

DEPTH = np.array([[1000, 0, 2000], [500, 1500, 40000]], np.uint16)
COLOR = np.arange(18, dtype=np.uint8).reshape(2, 3, 3)
POINTS = [
    [(-0.5, -0.125, 1), (np.nan,) * 3, (1, -0.25, 2)],
    [(-0.25, 0.0625, 0.5), (0, 0.1875, 1.5), (20, 5, 40)],
]


def info(matrix="k", fx=2.0, fy=4.0, cx=1.0, cy=0.5, **changes):
    roi = SimpleNamespace(x_offset=0, y_offset=0, width=0, height=0)
    fields = {"width": 3, "height": 2, "binning_x": 0, "binning_y": 0, "roi": roi}
    return SimpleNamespace(**{**fields, matrix: [fx, 0, cx, 0, fy, cy, 0, 0, 1], **changes})


@pytest.mark.parametrize("row_padding", [0, 3])
@pytest.mark.parametrize(
    ("encoding", "pixels"),
    [
        ("16UC1", DEPTH),
        ("16UC1", DEPTH.astype(">u2")),
        ("mono16", DEPTH),
        *(
            ("32FC1", np.where(DEPTH > 0, DEPTH / 1000, hole).astype("f4"))
            for hole in (np.nan, np.inf, -np.inf, 0)
        ),
    ],
)
def test_every_depth_encoding_gives_the_same_positions(encoding, pixels, row_padding, image_message):
    frame = decode_images(image_message(pixels, encoding, row_padding=row_padding), None, info())
    np.testing.assert_allclose(frame.points, POINTS, atol=1e-5)
    assert (frame.colors, frame.stamp, frame.frame_id) == (None, 3.25, "camera")


@pytest.mark.parametrize(
    ("encoding", "channels"),
    [("rgb8", [0, 1, 2]), ("bgr8", [2, 1, 0]), ("rgba8", [0, 1, 2, 0]), ("bgra8", [2, 1, 0, 0])],
)
def test_every_colour_encoding_gives_rgb(encoding, channels, image_message):
    color = image_message(COLOR[..., channels], encoding, row_padding=2)
    np.testing.assert_array_equal(decode_images(image_message(DEPTH, "16UC1"), color, info()).colors, COLOR)


@pytest.mark.parametrize(
    "calibration",
    [
        info("K"),
        info(fx=4, fy=8, cx=2, cy=1, width=6, height=4, binning_x=2, binning_y=2),
        info(
            cx=11,
            cy=20.5,
            width=64,
            height=48,
            roi=SimpleNamespace(x_offset=10, y_offset=20, width=3, height=2),
        ),
    ],
    ids=["ROS 1", "binned", "cropped"],
)
def test_calibration_is_taken_as_the_driver_means_it(calibration, image_message):
    np.testing.assert_allclose(
        decode_images(image_message(DEPTH, "16UC1"), None, calibration).points, POINTS, atol=1e-5
    )


@pytest.mark.parametrize(("pixels", "frame_id"), [(COLOR[:, :2], "camera"), (COLOR, "color_optical_frame")])
def test_depth_that_is_not_aligned_is_refused_naming_the_aligned_topic(pixels, frame_id, image_message):
    with pytest.raises(LayoutError, match="aligned_depth_to_color/image_raw"):
        decode_images(image_message(DEPTH, "16UC1"), image_message(pixels, "rgb8", frame_id=frame_id), info())


@pytest.mark.parametrize(
    ("changes", "calibration", "cause"),
    [
        ({}, info(fx=0), r"K\[0\]\) is 0"),
        ({}, info(cx=np.nan), "not calibrated"),
        ({}, info(width=640), "calibration is for 640 × 2"),
        ({"encoding": "rgb8"}, info(), "encoding is 'rgb8'"),
        ({"data": bytes(11)}, info(), "holds 11 bytes"),
        ({"width": 0}, info(), "empty"),
        ({"width": 10**5, "height": 10**5}, info(), "limit"),
    ],
)
def test_a_broken_depth_image_is_refused_with_the_cause(changes, calibration, cause, image_message):
    depth = image_message(DEPTH, "16UC1")
    vars(depth).update(changes)
    with pytest.raises(LayoutError, match=cause):
        decode_images(depth, None, calibration)


def test_an_unknown_colour_encoding_is_named(image_message):
    with pytest.raises(LayoutError, match="bayer_rggb8"):
        decode_images(image_message(DEPTH, "16UC1"), image_message(COLOR[..., 0], "bayer_rggb8"), info())


def test_an_eight_bit_picture_of_depth_is_not_taken_for_millimetres():
    with pytest.raises(LayoutError, match="uint8"):
        frame_from_depth(DEPTH.astype(np.uint8), None, Intrinsics(3, 2, 2, 4, 1, 0.5))


def projection(fx=2.0, fy=4.0, cx=1.0, cy=0.5):
    return [fx, 0, cx, 0, 0, fy, cy, 0, 0, 0, 1, 0]


@pytest.mark.parametrize(
    ("topic", "calibration"),
    [
        ("depth/image_raw", info(fx=1, fy=1, cx=0, cy=0, p=projection())),
        ("depth/image_raw", info(fx=0, fy=0, cx=0, cy=0, P=projection())),
        ("depth/image_raw", info(p=projection(fx=3))),
        ("depth/image_rect_raw", info(fx=3, p=projection())),
        ("depth/image_rect", info(p=[0] * 12)),
    ],
)
def test_the_matrix_that_describes_the_image_is_used(topic, calibration, image_message):
    frame = decode_images(image_message(DEPTH, "16UC1"), None, calibration, topics=(topic, ""))
    np.testing.assert_allclose(frame.points, POINTS, atol=1e-5)


@pytest.mark.parametrize(
    ("pixels", "encoding", "depth_scale"),
    [
        (DEPTH.astype("f4"), "32FC1", None),
        (DEPTH.astype("f4") / 10, "32FC1", 0.01),
        (DEPTH.astype("f4") / 1000, "32FC1", 1),
        (DEPTH, "16UC1", 1),
        *((DEPTH // 4, "16UC1", scale) for scale in (0.004, 4, 250)),
    ],
)
def test_every_unit_gives_metres(pixels, encoding, depth_scale, image_message):
    frame = decode_images(image_message(pixels, encoding), None, info(), depth_scale=depth_scale)
    np.testing.assert_allclose(frame.points, POINTS, atol=1e-5)


def test_a_distant_sky_does_not_turn_metres_into_millimetres():
    depth = np.float32([[0.8, 1000, 1000], [1000, 1000, 1000]])
    np.testing.assert_array_equal(
        frame_from_depth(depth, None, Intrinsics(3, 2, 2, 4, 1, 0.5)).points[..., 2], depth
    )


@pytest.mark.parametrize(
    ("encoding", "pair"), [("yuv422", (90, 81, 240, 81)), ("yuv422_yuy2", (81, 90, 81, 240))]
)
def test_yuv_red_is_red(encoding, pair, image_message):
    color = image_message(np.tile(np.uint8(pair), (4, 3)).reshape(4, 6, 2), encoding)
    colors = decode_images(image_message(DEPTH, "16UC1"), color, info()).colors
    np.testing.assert_allclose(colors, np.broadcast_to((255, 0, 0), (4, 6, 3)), atol=2)


@pytest.mark.parametrize("calibration", [info(), info(fx=4, fy=8, cx=2.5, cy=1.5, width=6, height=4)])
def test_aligned_depth_may_be_smaller_than_its_colour(calibration, image_message):
    color = image_message(COLOR.repeat(2, axis=0).repeat(2, axis=1), "rgb8")
    frame = decode_images(image_message(DEPTH, "16UC1"), color, calibration)
    blocks = frame.points.reshape(2, 2, 3, 2, 3).mean(axis=(1, 3))
    np.testing.assert_allclose(blocks, POINTS, atol=1e-5)
    np.testing.assert_array_equal(frame.colors[::2, ::2], COLOR)


def test_small_depth_of_a_slope_is_enlarged_without_steps():
    depth, color = np.uint16([[1000, 1004, 1008]] * 2), np.zeros((4, 6, 3), np.uint8)
    z = frame_from_depth(depth, color, Intrinsics(3, 2, 2, 4, 1, 0.5)).points[0, :, 2]
    np.testing.assert_allclose(z, [1, 1.001, 1.003, 1.005, 1.007, 1.008], atol=1e-6)


@pytest.mark.parametrize("focal", [60, 100, 157, 300])
def test_registered_depth_lies_under_its_colour_without_a_grid_of_holes(focal, image_message):
    depth = np.full((120, 160), 1000, np.uint16)
    depth[50:70, 70:90] = 500  # A square of 10 cm on the axis, before a wall.
    transform = np.eye(4)
    transform[:3, 3] = 0.05, 0, 0.01
    frame = decode_images(
        image_message(depth, "16UC1"),
        image_message(np.zeros((60, 80, 3), np.uint8), "rgb8", frame_id="color"),
        info(fx=100, fy=100, cx=79.5, cy=59.5, width=160, height=120),
        color_info=info(fx=focal, fy=focal, cx=20, cy=29.5, width=80, height=60),
        depth_to_color=transform,
    )
    z = frame.points[..., 2]
    across, down = (np.arange(80) - 20) * 0.51 / focal, (np.arange(60) - 29.5) * 0.51 / focal
    from_square = np.maximum(np.abs(across - 0.05), np.abs(down)[:, None]) - 0.05
    assert frame.frame_id == "color"
    np.testing.assert_allclose(z[from_square < -0.001], 0.51, atol=1e-6)
    np.testing.assert_allclose(z[(from_square > 0.002) & (across > 0.1) & (across < 0.4)], 1.01, atol=1e-6)
    assert np.isnan(z[30, (across > -0.02) & (across < -0.003)]).all()  # What the square hid from depth.


@pytest.mark.parametrize(
    ("given", "missing"),
    [
        ({}, r"needs the colour image's CameraInfo and the transform"),
        ({"color_info": info()}, r"needs the transform between the two frames \(TF\);"),
        ({"depth_to_color": np.eye(4)}, "needs the colour image's CameraInfo;"),
    ],
)
def test_what_registration_lacks_is_named(given, missing, image_message):
    with pytest.raises(LayoutError, match=missing):
        decode_images(
            image_message(DEPTH, "16UC1"), image_message(COLOR, "rgb8", frame_id="rgb"), info(), **given
        )


@pytest.mark.parametrize("color_info", [None, info(width=0, height=0)])
def test_a_camera_info_without_a_size_has_that_of_its_image(color_info, image_message):
    depth, color = image_message(DEPTH, "16UC1"), image_message(COLOR, "rgb8")
    frame = decode_images(depth, color, info(width=0, height=0), color_info=color_info)
    np.testing.assert_array_equal(frame.points, decode_images(depth, color, info()).points)
    with pytest.raises(LayoutError, match=r"centre \(320, 0.5\) is not that of a 3 × 2 image"):
        decode_images(depth, color, info(width=0, height=0, cx=320), color_info=color_info)
