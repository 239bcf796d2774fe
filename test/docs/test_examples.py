"""The manual's examples, run as they stand. Those that need ROS are under test/teachable_ros."""

import json
from pathlib import Path

import cv2
import numpy as np
import pytest

from codebook_learner.features.cues import CUES
from object_views import Frame, View, find_views
from teachable import Perception, Settings


@pytest.fixture
def given(simulation, tmp_path, monkeypatch):
    """The names that the examples take for granted. Pixel (412, 300) of the frame shows a thing."""
    monkeypatch.chdir(tmp_path)
    room = simulation.make_room(things=[]).placing("mug", 0.16, -0.09).placing("cereal box", -0.2, 0.1)
    shot = simulation.SimulatedCamera(640, 480).render(room, simulation.facing_table())
    frame, camera = shot.frame, shot.intrinsics
    Path("recording").mkdir()
    cv2.imwrite("recording/0_depth.png", shot.depth)
    cv2.imwrite("recording/0_color.png", shot.color[..., ::-1])
    Path("recording/camera.json").write_text(
        json.dumps({key: getattr(camera, key) for key in ("fx", "fy", "cx", "cy")})
    )
    with Perception(tmp_path / "open") as robot:
        robot.observe(frame)
        names = {"robot": robot, "frame": frame, "frames": [frame], "view": find_views(frame)[0]}
        names |= {"points": frame.points, "colors": frame.colors, "camera_to_map": np.eye(4)}
        names |= {kind.__name__: kind for kind in (Frame, Perception, Settings, View)}
        yield names | {"memory_dir": tmp_path / "memory", "recording": "recording", "picture": shot.color}


def run(blocks, given):
    """Each block starts with an open `robot`, and with what the blocks before it have made."""
    names = dict(given)
    for block in blocks:
        names["robot"] = given["robot"]
        exec(block, names)
    return names


def test_python(examples, given):
    names = run(examples("python"), given)
    assert given["robot"].list_categories().keys() == {"fork", "mug", "drill"}
    assert names["answer"].label == "mug" and names["context"].expected[0].label == "kettle"


def test_places(examples, given):
    run(examples("places"), given)
    assert len(given["robot"].locate()) == 2


def test_a_segmenter_and_a_feature(examples, given, monkeypatch):
    monkeypatch.setitem(CUES, "default", dict(CUES["default"]))
    assert len(run(examples("extending")[:2], given)["view"]) > 1000
    with Perception("with the new cue") as robot:
        robot.teach("mug", given["view"])
        assert len(robot.codebook.mixtures["brightness"]) > 0


@pytest.mark.slow
def test_models(examples, given, models):
    assert run(examples("models"), given)["item"].id
