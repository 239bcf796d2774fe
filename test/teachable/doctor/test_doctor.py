import json
from dataclasses import asdict

import cv2
import numpy as np
import pytest

from teachable.cli import main
from teachable.doctor import examine_stamps


@pytest.fixture(scope="module")
def shot(simulation):
    camera = simulation.SimulatedCamera(320, 240)
    return camera.render(simulation.make_room(things=["mug", "kettle"]), simulation.facing_table())


@pytest.fixture
def folder(tmp_path, shot):
    (tmp_path / "camera.json").write_text(json.dumps(asdict(shot.intrinsics)))
    cv2.imwrite(str(tmp_path / "a_depth.png"), shot.depth)
    cv2.imwrite(str(tmp_path / "a_color.png"), shot.color[..., ::-1])
    return tmp_path


@pytest.fixture
def doctor(capsys):
    def run(*words):
        assert main(["doctor", *map(str, words)]) == 0
        return capsys.readouterr().out

    return run


def test_a_good_recording_needs_no_change(doctor, folder):
    report = doctor(folder)
    assert all(text in report for text in ("320 x 240 pixels", "Found: 2.", "Nothing to change."))


def test_a_wrong_unit_is_named_and_its_remedy_works(doctor, folder, shot):
    cv2.imwrite(str(folder / "a_depth.png"), 10 * shot.depth * (shot.depth < 6000))
    assert "set depth_scale to 0.0001" in doctor(folder)
    assert "Nothing to change." in doctor(folder, "--depth-scale", 0.0001)


def test_what_the_readers_warn_of_or_refuse_is_a_finding(doctor, folder):
    (folder / "a_color.png").rename(folder / "picture.png")
    report = doctor(folder)
    assert all(text in report for text in ("not read: picture.png", "shape alone", "2 things to change."))
    (folder / "camera.json").unlink()
    assert "CHANGE  Recording" in doctor(folder)


def test_a_bags_topics_are_listed(doctor, data):
    pytest.importorskip("rosbags")
    report = doctor(data / "bags/can_on_floor.bag", "--seconds", 1)
    assert all(text in report for text in ("ok      Topic", "ok      Camera", "ok      Objects"))


@pytest.mark.parametrize("words", [["absent.mcap"], ["--depth-scale", "0.001"]])
def test_a_missing_recording_is_an_error(capsys, words):
    assert main(["doctor", *words]) == 1
    assert words[0] in capsys.readouterr().err


@pytest.mark.parametrize(
    ("frames", "complaint"),
    [
        (range(30), None),
        ([*range(15), *range(15)], None),  # A bag loops.
        ([0] * 30, "stand still"),
        ([number for number in range(31) if number % 3 != 2], "33% are missing, if the camera runs at 30 Hz"),
    ],
)
def test_gaps_in_the_stamps_count_as_lost_frames(frames, complaint):
    problems = [each.text for each in examine_stamps(np.array(frames) / 30, "") if each.is_problem]
    assert [complaint in text for text in problems] == [True] * bool(complaint)
