"""`pick` with a model's masks, for which the simulator's true ones stand in."""

import numpy as np
import pytest

from object_views import Crop, ViewSettings
from teachable import ErrorCode, RequestError
from teachable.evaluation.frames import gestures
from teachable_core.models import ModelClient, wait
from teachable_core.seeing.finder import ViewFinder


@pytest.fixture(scope="module")
def film(simulation):
    camera, room = simulation.SimulatedCamera(320, 240), simulation.make_room(things=["mug", "cereal box"])
    return [camera.render(room, pose, stamp=n / 10) for n, pose in enumerate(simulation.orbit(2, 0, 6))]


class TrueMasks(ModelClient):
    """Outlines whatever is pointed at with `mask`, after doing what happens `meanwhile`."""

    id = "simulator"

    def __init__(self, mask, meanwhile=bool):
        super().__init__()
        self.mask, self.meanwhile, self.pixels = mask, meanwhile, []

    async def call(self, name, picture, pixel, box):
        self.pixels.append(pixel.tolist())
        self.meanwhile()
        return [Crop(0, 0, self.mask)]


def looking_at(shot, models):
    finder = ViewFinder(ViewSettings(), models=models)
    return finder, finder.look(shot.frame).views, lambda: wait(finder.pick(gestures(models.mask)["pixel"]))


def test_a_mask_that_agrees_with_a_found_object_keeps_its_id(film):
    _, found, pick = looking_at(film[0], TrueMasks(film[0].labels == 1))
    assert pick()[0] in found


def test_a_mask_that_comes_a_frame_late_is_cut_from_the_newest(film):
    def upper_half(shot):
        return (shot.labels == 1) & (np.arange(240)[:, None] < np.nonzero(shot.labels == 1)[0].mean())

    finder, found, pick = looking_at(
        film[0], TrueMasks(upper_half(film[0]), lambda: finder.look(film[1].frame))
    )
    key, sight = pick()
    assert key not in found and sight.stamp == film[1].frame.stamp
    assert upper_half(film[1]).ravel()[sight.full_views[key].indices].mean() > 0.8


def test_a_mask_of_the_table_is_no_thing(film):
    with pytest.raises(RequestError) as refusal:
        looking_at(film[0], TrueMasks(film[0].labels < 0))[2]()
    assert refusal.value.code is ErrorCode.NO_OBJECT


def test_a_point_becomes_its_pixel(film):
    models = TrueMasks(film[0].labels == 1)
    finder, (u, v) = looking_at(film[0], models)[0], gestures(models.mask)["pixel"]
    wait(finder.pick(point=film[0].frame.points[v, u]))
    with pytest.raises(RequestError):
        wait(finder.pick(point=(0, 0, 0.2)))
    assert models.pixels == [[u, v]]
