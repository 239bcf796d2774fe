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
