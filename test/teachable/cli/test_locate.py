import json
import shutil
import signal
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image

from teachable import Perception, read_frames
from teachable.cli.program import main
from teachable_console.player import Player


@pytest.fixture
def teachable(tmp_path, capsys):
    def run(*arguments):
        status = main([*map(str, arguments), "--memory-dir", str(tmp_path / "memory")])
        return status, *capsys.readouterr()

    return run


@pytest.fixture
def video(simulation, tmp_path):
    """Three frames of a mug, and then five that have no depth."""
    room = simulation.make_room("kitchen", things=["mug"])
    shot = simulation.SimulatedCamera(320, 240).render(room, simulation.facing_table())
    folder, pose = tmp_path / "video", shot.pose.matrix
    folder.mkdir()
    names = [f"{5 * number:04}" for number in range(8)]
    for number, name in enumerate(names):
        Image.fromarray(shot.depth * (number < 3)).save(folder / f"{name}_depth.png")
        Image.fromarray(shot.color).save(folder / f"{name}_color.png", compress_level=0)
    camera = {name: getattr(shot.intrinsics, name) for name in ("width", "height", "fx", "fy", "cx", "cy")}
    (folder / "camera.json").write_text(json.dumps(camera))
    (folder / "poses.json").write_text(json.dumps(dict.fromkeys(names, pose.tolist())))
    return folder, room.things[0].box.center


def test_run_maps_a_recording_and_with_learn_locate_knows_it(teachable, video, tmp_path):
    folder, center = video
    teachable("teach", "mug", folder / "0000_depth.png")
    _, out, err = teachable("run", folder, "--pictures", tmp_path / "pictures")
    assert "map: 1 thing" in out and err.count("gave no object. The frame has no depth") == 1
    assert np.ptp(np.asarray(Image.open(tmp_path / "pictures/map.png"))) > 200
    status, _, err = teachable("locate", "mug")
    assert status == 1 and "poses.json" in err

    teachable("run", folder, "--learn")
    entry = json.loads(teachable("locate", "mug", "--json")[1])
    assert (entry["label"], entry["sightings"], entry["in_sight"]) == ("mug", 3, False)
    assert np.linalg.norm(np.subtract(list(entry["pose"]["position"].values()), center)) < 0.03
    assert teachable("locate", "--misplaced")[1:] == ("", "Nothing is misplaced.\n")


@pytest.mark.parametrize("command", [["run", "--learn"], ["console", "--port", "0"]])
@pytest.mark.slow
def test_a_recording_leaves_the_robots_places_alone(teachable, video, tmp_path, monkeypatch, command):
    """The robot saw another table from the very pose of the recording."""

    def places():
        with Perception(tmp_path / "memory", read_only=True) as robot:
            entries = [(entry, entry.box.center.tolist()) for entry in robot.locate()]
            return entries, robot.list_contexts() if command[0] == "console" else None

    def play(player):
        for _ in range(80):
            player.step()
            player._advance()
        assert [entry.label for entry in player._robot.locate()] == ["mug"]
        assert player._robot.list_contexts()

    folder, _ = video
    teachable("teach", "mug", folder / "0000_depth.png")
    for path in sorted(folder.glob("*_depth.png"))[3:]:
        shutil.copy(folder / "0000_depth.png", path)
    recorded, simulation = next(read_frames(folder)), pytest.importorskip("teachable.simulation")
    room = simulation.make_room("kitchen", things=[]).placing("kettle", 0.25, 0.1)
    seen = simulation.SimulatedCamera(320, 240).render(room, simulation.facing_table()).frame
    with Perception(tmp_path / "memory") as robot:
        for tick in range(10):
            robot.observe(replace(seen, stamp=tick / 4, pose=recorded.pose, fixed_frame="map"))
            if not tick:
                robot.teach("kettle")
    before = places()
    assert [entry.label for entry, _ in before[0]] == ["kettle"]
    monkeypatch.setattr(Player, "run", play)
    monkeypatch.setattr(signal, "signal", lambda *_: None)
    assert teachable(*command, folder)[0] == 0
    assert places() == before
