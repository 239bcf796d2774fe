"""The `holding` and `moving` evaluations, and the figures that they give on real videos."""

import json

import cv2
import numpy as np
import pytest

from teachable.cli import main


def evaluate(capsys, *arguments):
    assert main(["evaluate", *map(str, arguments), "--json"]) == 0
    (row,) = json.loads(capsys.readouterr().out)
    return row


def write_video(folder, shots):
    for number, shot in enumerate(shots):
        cv2.imwrite(str(folder / f"{number}_depth.png"), shot.depth)
        cv2.imwrite(str(folder / f"{number}_color.png"), shot.color[..., ::-1])
        cv2.imwrite(str(folder / f"{number}_label.png"), (shot.labels >= 0).astype(np.uint8))
    (folder / "camera.json").write_text(json.dumps(vars(shots[0].intrinsics)))


@pytest.fixture
def drive(simulation, tmp_path):
    """Four frames of two things, and a third place at which there is nothing."""
    room = simulation.make_room(things=["mug", "kettle"])
    camera = simulation.SimulatedCamera(320, 240)
    poses = simulation.orbit(4, 0, 6)
    write_video(tmp_path, [camera.render(room, pose) for pose in poses])
    matrices = [np.vstack([np.c_[pose.rotation, pose.position], (0, 0, 0, 1)]).tolist() for pose in poses]
    (tmp_path / "poses.json").write_text(json.dumps(dict(enumerate(matrices))))
    places = {thing.name: thing.box.center.tolist() for thing in room.things}
    (tmp_path / "places.json").write_text(
        json.dumps({**places, "nothing": [0, -0.2, 0.72], "behind": [0, -2, 1]})
    )
    return tmp_path


def test_moving_counts_the_places_that_are_shown(drive, capsys):
    row = evaluate(capsys, "moving", drive)
    assert (row["shown"], row["right"], row["wrong"], row["ids_a_thing"]) == (12, 1, 0, 1)
    assert row["found"] == pytest.approx(2 / 3)


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [("poses.json", "{}", "no pose for frame '0'"), ("places.json", '{"mug": [1]}', "3 numbers")],
)
def test_broken_truth_is_named(name, text, cause, drive, capsys):
    (drive / name).write_text(text)
    assert main(["evaluate", "moving", str(drive)]) != 0
    assert cause in " ".join(capsys.readouterr().err.split())


def test_holding_counts_the_frames_whose_label_is_cut_out(simulation, tmp_path, capsys):
    pose, camera = simulation.facing_table(), simulation.SimulatedCamera(320, 240)
    shot = camera.render(simulation.make_room(things=[]).holding("mug", pose), pose)
    write_video(tmp_path, [shot, shot])
    cv2.imwrite(str(tmp_path / "1_label.png"), np.eye(240, 320, dtype=np.uint8))
    assert evaluate(capsys, "holding", tmp_path) == {"frames": 2, "right": 0.5, "something_else_held": 0.5}


@pytest.mark.slow
def test_sponges_in_real_hands(data, capsys):
    row = evaluate(capsys, "holding", data / "videos/hands")
    assert row["right"] >= 0.9 and row["something_else_held"] <= 0.1


@pytest.mark.slow
def test_a_walk_through_a_real_kitchen(data, capsys):
    row = evaluate(capsys, "moving", data / "videos/kitchen")
    assert row["found"] >= 0.92 and row["right"] >= 0.9 and row["wrong"] <= 0.03
    assert row["frames_with_something_held"] == 0
