"""Masks from any segmenter give views as the default's do."""

import numpy as np
import pytest

from object_views import Frame, NetworkSegmenter, View, find_views
from object_views.layouts import LayoutError, decode_labels

FORMS = {
    "labels": lambda labels: labels + 1,
    "large numbers": lambda labels: (labels + 1).astype(np.int64) * 10**9,
    "a list": lambda labels: [labels == thing for thing in range(6)],
    "a stack": lambda labels: np.array([labels == thing for thing in range(6)]),
    "floats of 0 and 1": lambda labels: np.array([labels == thing for thing in range(6)], np.float32),
    "0 and 255": lambda labels: [np.uint8(255) * (labels == thing) for thing in range(6)],
}


@pytest.mark.parametrize("form", FORMS)
def test_true_masks_give_the_true_things(form, kitchen_shot, overlaps):
    views = find_views(kitchen_shot.frame, masks=FORMS[form](kitchen_shot.labels))
    assert len(views) == 6 and min(overlaps(kitchen_shot, views, holes=True)) > 0.99
    for view in views:
        truth = kitchen_shot.boxes[kitchen_shot.labels.ravel()[view.indices[0]]]
        assert view.supported and view.up @ kitchen_shot.up > 0.9999
        assert view.box.size[2] == pytest.approx(truth.size[2], abs=0.012)


@pytest.mark.parametrize("layout", ["organised", "no holes", "x forward", "thinned"])
def test_the_network_gives_masks_in_the_shape_of_any_frame(layout, kitchen_shot):
    points, colors, truth = kitchen_shot.frame.points, kitchen_shot.color, kitchen_shot.labels
    if layout == "x forward":
        points = points[..., [2, 0, 1]] * (1, -1, -1)
    elif layout != "organised":
        kept = (kitchen_shot.depth > 0) & (
            np.random.default_rng(0).random(truth.shape) < (0.2 if layout == "thinned" else 1)
        )
        points, colors, truth = points[kept], colors[kept], truth[kept]
    frame = Frame(points, colors)
    masks = NetworkSegmenter().segment(frame)
    views, truth = find_views(frame, masks=masks), truth.ravel()
    assert masks.shape == points.shape[:-1] and len(views) == 6
    for view in views:
        thing = truth == np.median(truth[view.indices])
        assert 2 * thing[view.indices].sum() > 0.85 * (thing.sum() + len(view))


def test_a_mask_that_spills_onto_the_wall_keeps_its_box(simulation):
    room, pose = simulation.make_room(things=["cereal box"]), simulation.facing_table(0, 0.8, 0.9)
    shot = simulation.SimulatedCamera().render(room, pose)
    mask = shot.labels == 0
    exact, spilt = (
        View.from_mask(shot.frame, each) for each in (mask, mask | np.roll(mask, (-3, 3), (0, 1)))
    )
    np.testing.assert_allclose(spilt.box.size, exact.box.size, atol=0.012)


def test_a_given_mask_is_told_to_be_held(simulation, camera):
    pose = simulation.facing_table()
    shot = camera.render(simulation.make_room("office").holding("mug", pose), pose)
    assert not View.from_mask(shot.frame, shot.labels == 6).supported


def test_the_smaller_of_two_masks_has_the_pixels_that_they_share(kitchen_shot):
    whole = kitchen_shot.labels == np.bincount(kitchen_shot.labels[kitchen_shot.labels >= 0]).argmax()
    part = whole & (whole.cumsum().reshape(whole.shape) < whole.sum() / 3)
    sizes = sorted(map(len, find_views(kitchen_shot.frame, masks=[part, whole])))
    assert sizes == [part.sum(), whole.sum() - part.sum()]


@pytest.mark.parametrize("masks", [[], np.zeros((480, 640), int), np.zeros((0, 480, 640), bool)])
def test_no_masks_give_no_views(masks, kitchen_shot):
    assert find_views(kitchen_shot.frame, masks=masks) == []


def test_a_picture_without_depth_gives_a_view_of_colours(kitchen_shot):
    mask = kitchen_shot.labels == 0
    view = View.from_mask(kitchen_shot.color, mask)
    assert view.points is None and view.crop.mask.sum() == view.mask.sum() == mask.sum()
    np.testing.assert_array_equal(view.colors, kitchen_shot.color[mask])
    with pytest.raises(ValueError, match="at least one true pixel"):
        View.from_mask(kitchen_shot.color, mask & False)


@pytest.mark.parametrize(
    ("masks", "cause"),
    [
        (np.zeros((240, 320), int), r"shape, \(480, 640\), got \(240, 320\)"),
        ([np.zeros((640, 480), bool)], "got \\(640, 480\\)"),
        (np.full((480, 640), -1), "0 for no thing, got int64 from -1"),
        (np.full((480, 640), 0.5), "whole numbers"),
        ([np.full((480, 640), 0.2)], "one value on its thing"),
        (np.arange(480 * 640).reshape(480, 640), "may have 2000 masks"),
    ],
)
def test_masks_that_make_no_sense_name_the_cause(masks, cause, kitchen_shot):
    with pytest.raises(ValueError, match=cause):
        find_views(kitchen_shot.frame, masks=masks)


@pytest.mark.parametrize(("kind", "encoding"), [("u1", "mono8"), (">u2", "16UC1"), ("<i4", "32SC1")])
def test_a_label_image_is_read_at_its_frames_size(kind, encoding, image_message):
    labels = np.arange(12).reshape(3, 4)
    message = image_message(labels.astype(kind), encoding, row_padding=3)
    np.testing.assert_array_equal(decode_labels(message, (6, 8)), labels.repeat(2, 0).repeat(2, 1))
    with pytest.raises(LayoutError, match="4 × 3 and its frame 8 × 8"):
        decode_labels(message, (8, 8))
