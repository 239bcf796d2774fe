"""`Perception` with the user's own masks."""

import json
import runpy
import sys
from pathlib import Path
from types import SimpleNamespace

import cv2
import numpy as np
import pytest

from teachable import ErrorCode, Perception, RequestError


@pytest.fixture(scope="module")
def film(simulation):
    camera, room = simulation.SimulatedCamera(320, 240), simulation.make_room(things=["apple", "cereal box"])
    return [camera.render(room, pose, number / 30) for number, pose in enumerate(simulation.orbit(4, 0, 2))]


@pytest.mark.parametrize("way", ["masks", "segmenter"])
def test_what_is_masked_is_followed_taught_and_named(way, film, tmp_path):
    masks = {shot.stamp: [shot.labels == 1] for shot in film}
    segmenter = SimpleNamespace(segment=lambda frame: masks[frame.stamp]) if way == "segmenter" else None
    with Perception(tmp_path, segmenter=segmenter) as robot:
        items = []
        for shot in film:
            items += robot.observe(shot.frame, masks=None if segmenter else masks[shot.stamp]).objects
            np.testing.assert_array_equal(items[-1].view.indices, np.flatnonzero(shot.labels == 1))
            if len(items) == 1:
                robot.teach("oats")
    assert [item.id for item in items] == [items[0].id] * 4 and items[-1].label == "oats"


def test_masks_of_another_size_are_refused_and_change_nothing(film, tmp_path):
    with Perception(tmp_path) as robot:
        robot.observe(film[0].frame)
        with pytest.raises(RequestError, match="the frame's shape") as refusal:
            robot.observe(film[1].frame, masks=np.ones((10, 10), int))
        assert refusal.value.code is ErrorCode.INVALID and len(robot.find_objects()) == 2


def test_empty_masks_are_named_as_the_cause(film, tmp_path):
    with Perception(tmp_path) as robot:
        assert robot.observe(film[0].frame, masks=[]).objects == []
        with pytest.raises(RequestError, match="masks that were given cover nothing"):
            robot.teach("mug")


def test_the_example(film, tmp_path, monkeypatch, capsys):
    for number, shot in enumerate(film):
        cv2.imwrite(str(tmp_path / f"{number}_depth.png"), shot.depth)
        cv2.imwrite(str(tmp_path / f"{number}_color.png"), shot.color[..., ::-1])
    (tmp_path / "camera.json").write_text(json.dumps(vars(film[0].intrinsics)))
    monkeypatch.setattr(sys, "argv", ["own_segmenter.py", str(tmp_path)])
    runpy.run_path(str(Path(__file__).parents[2] / "examples" / "own_segmenter.py"))
    assert "largest" in capsys.readouterr().out
