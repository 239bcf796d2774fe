"""`pick` with a model's masks, for which the simulator's true ones stand in."""

import numpy as np
import pytest

from object_views import Crop, ViewSettings
from teachable import ErrorCode, RequestError
from teachable.evaluation.pointing import gestures
from teachable.recognition.view_finder import ViewFinder


@pytest.fixture(scope="module")
def film(simulation):
    camera, room = simulation.SimulatedCamera(320, 240), simulation.make_room(things=["mug", "cereal box"])
    return [camera.render(room, pose, stamp=n / 10) for n, pose in enumerate(simulation.orbit(2, 0, 6))]


def aimed(shot, mask):
    finder = ViewFinder(ViewSettings())
    found = finder.look(shot.frame).views
    return finder, found, finder.aim(pixel=gestures(mask)["pixel"])


def test_a_mask_that_agrees_with_a_found_object_keeps_its_id(film):
    finder, found, aim = aimed(film[0], film[0].labels == 1)
    assert finder.pick_at(aim, [Crop(0, 0, film[0].labels == 1)])[0] in found


def test_a_mask_that_comes_a_frame_late_is_cut_from_the_newest(film):
    def upper_half(shot):
        return (shot.labels == 1) & (np.arange(240)[:, None] < np.nonzero(shot.labels == 1)[0].mean())

    finder, found, aim = aimed(film[0], upper_half(film[0]))
    finder.look(film[1].frame)
    key, sight = finder.pick_at(aim, [Crop(0, 0, upper_half(film[0]))])
    assert key not in found and sight.stamp == film[1].frame.stamp
    assert upper_half(film[1]).ravel()[sight.full_views[key].indices].mean() > 0.8


def test_a_mask_of_the_table_is_no_thing(film):
    table = film[0].labels < 0
    finder, _, aim = aimed(film[0], table)
    with pytest.raises(RequestError) as refusal:
        finder.pick_at(aim, [Crop(0, 0, table)])
    assert refusal.value.code is ErrorCode.NO_OBJECT


def test_a_point_becomes_its_pixel(film):
    finder, _, aim = aimed(film[0], film[0].labels == 1)
    u, v = aim.pointer.pixel
    assert finder.aim(point=film[0].frame.points[v, u]).in_picture()[1].tolist() == [u, v]
    assert finder.aim(point=(0, 0, 0.2)).in_picture() is None
