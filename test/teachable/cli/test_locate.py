import json

import numpy as np
import pytest
from PIL import Image

from teachable.cli.program import main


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
    folder, pose = tmp_path / "video", np.eye(4)
    pose[:3, :3], pose[:3, 3] = shot.pose.rotation, shot.pose.position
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
