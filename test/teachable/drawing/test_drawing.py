import numpy as np
import pytest

from object_views import Frame, View
from object_views.layouts import Intrinsics, frame_from_depth
from teachable.drawing import annotate, portrait
from teachable_core.drawing.annotation import PALETTE, lettering

BLOCK = np.s_[200:320, 400:520]
RED = (200, 0, 0)
TO_X_FORWARD = np.array([[0, -1, 0], [0, 0, -1], [1, 0, 0]])


@pytest.fixture(scope="module")
def frame():
    depth, color = np.full((480, 640), 2000, np.uint16), np.full((480, 640, 3), 90, np.uint8)
    depth[BLOCK], color[BLOCK], depth[:40] = 1000, RED, 0
    return frame_from_depth(depth, color, Intrinsics(640, 480, 525, 500, 300, 250))


def extent(image, color):
    rows, columns = np.nonzero((np.abs(image.astype(int) - color) < 12).all(axis=2))
    return np.array([rows.min(), rows.max(), columns.min(), columns.max()])


@pytest.mark.parametrize("axes", [np.eye(3), TO_X_FORWARD], ids=["optical", "x forward"])
@pytest.mark.parametrize("colored", [True, False])
def test_a_thinned_view_is_outlined_where_it_is(frame, axes, colored):
    turned = Frame(frame.points @ axes, frame.colors.copy() if colored else None)
    image = annotate(turned, [("", View(turned.points[BLOCK]).thinned(2000))])
    assert (image.shape, image.dtype) == ((480, 640, 3), np.uint8)
    assert extent(image, PALETTE[0]) == pytest.approx([200, 319, 400, 519], abs=4)
    assert (image[260, 460] != image[260, 100]).any()
    assert not colored or (turned.colors == frame.colors).all()


@pytest.mark.parametrize("axes", [np.eye(3), TO_X_FORWARD], ids=["optical", "x forward"])
def test_an_unorganised_frame_is_drawn_as_the_sensor_saw_it(frame, axes):
    order = np.random.default_rng(0).permutation(480 * 640)
    cloud = Frame(frame.points.reshape(-1, 3)[order] @ axes, frame.colors.reshape(-1, 3)[order])
    image = annotate(cloud, [("", View(frame.points[BLOCK] @ axes))])
    assert extent(image, PALETTE[0]) == pytest.approx(extent(image, RED), abs=4)
    assert extent(image, RED)[2] > image.shape[1] / 2


@pytest.mark.parametrize("text", ["mug", "кружка", "马克杯 ☕", "two\nlines", "x" * 500])
def test_any_text_becomes_a_tag_above_its_view(frame, text):
    view = View(frame.points[BLOCK])
    changed = (annotate(frame, [(text, view)]) != annotate(frame, [("", view)])).any(axis=2)
    assert changed[170:200].any()
    assert not changed[:170].any()
    assert lettering(text, 14).max() > 0.5


def test_a_stray_point_does_not_move_the_tag(frame):
    view = View(np.vstack([frame.points[BLOCK].reshape(-1, 3), frame.points[50, 50]]))
    changed = (annotate(frame, [("mug", view)]) != annotate(frame, [("", view)])).any(axis=2)
    assert changed[170:200, 400:520].sum() == changed.sum() > 0


def test_tags_keep_out_of_each_other_s_way(frame):
    view = View(frame.points[BLOCK])
    image = annotate(frame, [("first", view), ("second", view)])
    assert extent(image, PALETTE[0])[0] < 195
    assert extent(image, PALETTE[1])[1] > 330


@pytest.mark.parametrize("points", [np.zeros((0, 3)), np.full((2, 2, 3), np.nan), np.zeros((5, 3))])
def test_a_frame_of_holes_still_gives_a_picture(points):
    image = annotate(Frame(points), [("behind", View([[0, 0, -1.0]]))], caption="nothing")
    assert (image.ndim, image.dtype) == (3, np.uint8)


@pytest.mark.parametrize("layout", ["pixels", "cloud", "colors", "one point"])
def test_a_portrait_shows_the_view_s_color(frame, layout):
    points, colors = frame.points[BLOCK], frame.colors[BLOCK]
    view = {
        "pixels": View(points, colors),
        "cloud": View(points.reshape(-1, 3), colors.reshape(-1, 3), viewpoint=(0, 0, 0)),
        "colors": View(colors=colors[0]),
        "one point": View(points[0, :1], colors[0, :1]),
    }[layout]
    assert portrait(view, 48)[24, 24].tolist() == [*RED, 255]


def test_a_portrait_keeps_proportions_and_is_clear_round_the_object(frame):
    picture = portrait(View(frame.points[200:260, 400:520]), 48)
    assert np.flatnonzero(picture[:, 24, 3]).tolist() == list(range(12, 36))
