from dataclasses import replace

import numpy as np
import pytest

from object_views import Frame, cut_out, find_target, find_views
from teachable.evaluation.frames import gestures


@pytest.fixture(scope="module")
def shot(simulation):
    room = simulation.make_room("kitchen", things=["mug", "kettle", *simulation.DIFFICULT_THINGS[2:]])
    return simulation.SimulatedCamera(640, 480).render(room, simulation.facing_table())


@pytest.mark.parametrize("way", ["pixel", "box"])
def test_what_is_pointed_at_is_cut_out(shot, overlaps, way):
    for thing in range(len(shot.names)):
        view = cut_out(shot.frame, **{way: gestures(shot.labels == thing)[way]})
        assert overlaps(shot, [view], holes=True)[thing] > 0.75, shot.names[thing]
        assert np.isfinite(view.points).all() and view.crop.mask.sum() == len(view)


def test_all_three_ways_choose_the_view_that_was_found(shot):
    views = dict(enumerate(find_views(shot.frame), 1))
    for key, view in views.items():
        mask = np.zeros(shot.labels.shape, bool)
        mask.ravel()[view.indices] = True
        ways = {**gestures(mask), "point": view.points[len(view) // 2] + 0.005}
        assert [find_target(shot.frame, views, **{way: ways[way]}) for way in ways] == [key] * 3


def test_a_box_may_be_dragged_from_any_corner(shot):
    left, top, right, bottom = gestures(shot.labels == 0)["box"]
    one, other = (
        cut_out(shot.frame, box=box) for box in ((left, top, right, bottom), (right, top, left, bottom))
    )
    np.testing.assert_array_equal(one.indices, other.indices)


def test_a_point_works_in_a_shuffled_cloud_without_colour_in_other_axes(shot):
    order = np.random.default_rng(0).permutation(np.flatnonzero(shot.depth))
    points = shot.frame.points.reshape(-1, 3)[order] * np.float32([1, -1, -1])
    on_kettle = shot.labels.ravel()[order] == 1
    view = cut_out(
        Frame(points), point=shot.frame.points[tuple(gestures(shot.labels == 1)["pixel"][::-1])] * (1, -1, -1)
    )
    assert 2 * on_kettle[view.indices].sum() > 0.9 * (len(view) + on_kettle.sum())


def test_a_bare_table_and_thin_air_give_nothing(simulation, bare_table):
    frame = simulation.SimulatedCamera(640, 480).render(bare_table, simulation.facing_table()).frame
    assert cut_out(frame, pixel=(320, 300)) is None
    assert cut_out(frame, point=(0, 0, 0.3)) is None
    assert cut_out(frame, point=(0, 0, -1)) is None


@pytest.mark.parametrize(
    ("where", "cause"),
    [
        ({}, "exactly one"),
        ({"pixel": (1, 2), "point": (0, 0, 1)}, "exactly one"),
        ({"pixel": (640, 2)}, "outside the frame of 640 × 480"),
        ({"pixel": (-1, 2)}, "outside"),
        ({"pixel": (np.nan, 2)}, "numbers u, v"),
        ({"pixel": "12"}, "numbers u, v"),
        ({"box": (1, 2, 3)}, "left, top, right, bottom"),
        ({"box": (700, 2, 800, 50)}, "empty, or is outside"),
        ({"point": (0, np.inf, 1)}, "x, y, z"),
    ],
)
def test_a_pointer_that_makes_no_sense_names_the_cause(shot, where, cause):
    with pytest.raises(ValueError, match=cause):
        cut_out(shot.frame, **where)


def test_a_pixel_needs_a_pixel_layout(shot):
    cloud = replace(shot.frame, points=shot.frame.points.reshape(-1, 3), colors=None)
    with pytest.raises(ValueError, match="no pixel layout"):
        cut_out(cloud, pixel=(3, 4))


def test_an_outline_goes_round_the_object(shot):
    for view in find_views(shot.frame):
        corners = np.vstack(view.crop.outline())
        np.testing.assert_allclose([*corners.min(axis=0), *corners.max(axis=0) + 1], view.crop.bounds, atol=4)
