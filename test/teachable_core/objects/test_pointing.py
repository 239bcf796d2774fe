import json

import pytest

from teachable import ErrorCode, Perception, RequestError, Settings
from teachable.cli import main
from teachable.evaluation.frames import gestures

SMALL_THINGS_ONLY = Settings.from_parameters({"views.max_size": 0.17})


@pytest.fixture(scope="module")
def film(simulation):
    """A mug, and a cereal box that `SMALL_THINGS_ONLY` does not find, from a camera that swings."""
    camera, room = simulation.SimulatedCamera(320, 240), simulation.make_room(things=["mug", "cereal box"])
    rooms = [room] * 8 + [room.without("cereal box")]
    return [camera.render(rooms[n], pose, stamp=n / 10) for n, pose in enumerate(simulation.orbit(9, 0, 12))]


def test_what_was_found_keeps_its_id(tmp_path, film):
    with Perception(tmp_path, SMALL_THINGS_ONLY) as robot:
        (mug,) = robot.observe(film[0].frame).objects
        assert robot.pick(pixel=gestures(film[0].labels == 0)["pixel"]).id == mug.id
        assert len(robot.find_objects()) == 1


@pytest.mark.parametrize("way", ["pixel", "box"])
def test_what_is_cut_out_can_be_taught_and_is_followed_until_it_is_gone(tmp_path, film, way):
    with Perception(tmp_path, SMALL_THINGS_ONLY) as robot:
        robot.observe(film[0].frame)
        where = {way: gestures(film[0].labels == 1)[way]}
        picked = robot.pick(**where)
        assert robot.pick(**where).id == picked.id
        robot.teach("cereal", object_id=picked.id)
        assert robot.ask(object_id=picked.id).label == "cereal"
        for shot in film[1:-1]:
            (item,) = [item for item in robot.observe(shot.frame).objects if item.id == picked.id]
            assert (shot.labels.ravel()[item.view.indices] == 1).mean() > 0.8
        assert item.label == "cereal"
        assert picked.id not in [item.id for item in robot.observe(film[-1].frame).objects]


def test_refusals(tmp_path, film):
    with Perception(tmp_path) as robot:
        for where, code in (
            ({"pixel": (1, 1)}, ErrorCode.STALE_INPUT),
            ({"pixel": (900, 1)}, ErrorCode.INVALID),
            ({"point": (0, 0, 0.2)}, ErrorCode.NO_OBJECT),
        ):
            with pytest.raises(RequestError) as refusal:
                robot.pick(**where)
            assert refusal.value.code is code
            robot.observe(film[0].frame)


@pytest.mark.slow
def test_clicks_and_boxes_on_real_household_things(data, capsys):
    assert main(["evaluate", "pointing", str(data / "frames" / "household"), "--json"]) == 0
    (scores,) = json.loads(capsys.readouterr().out)
    assert scores["click"] >= 0.85 and scores["box"] >= 0.9
