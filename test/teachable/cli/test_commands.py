import json
import os
import subprocess
import sys
from dataclasses import asdict
from pathlib import Path

import cv2
import numpy as np
import pytest

from teachable import Perception
from teachable.cli import main
from teachable.simulation import SimulatedCamera, facing_table, make_room

ROOT = Path(__file__).parents[3]
PLACES = {"apple": -0.25, "paint can": 0.0, "cereal box": 0.25}


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    monkeypatch.setenv("ROS_HOME", str(tmp_path / "ros"))
    monkeypatch.chdir(tmp_path)
    return tmp_path / "ros" / "teachable_perception"


@pytest.fixture(scope="module")
def recording(tmp_path_factory):
    """Five equal stills of a table, without the room behind it."""
    pytest.importorskip("open3d")
    folder, camera, room = tmp_path_factory.mktemp("table"), SimulatedCamera(320, 240), make_room(things=[])
    for name, x in PLACES.items():
        room = room.placing(name, x)
    (folder / "camera.json").write_text(json.dumps(asdict(camera.intrinsics)))
    shot = camera.render(room, facing_table())
    for number in range(5):
        cv2.imwrite(str(folder / f"{number}_depth.png"), shot.depth * (shot.depth < 1400))
        cv2.imwrite(str(folder / f"{number}_color.png"), shot.color[..., ::-1])
    return folder


@pytest.fixture
def crops():
    """Two colour-only views each of two things, at things/LABEL/N_crop.png."""
    random = np.random.default_rng(0)
    for label, color in (("red", (20, 20, 200)), ("blue", (200, 20, 20))):
        Path("things", label).mkdir(parents=True)
        for number in range(2):
            cv2.imwrite(
                f"things/{label}/{number}_crop.png", random.normal(color, 4, (40, 40, 3)).astype(np.uint8)
            )


@pytest.fixture
def teachable(capsys):
    """Runs a command, and returns its output, or with `fails` its one line of error."""

    def run(*words, fails=False):
        status = main([str(word) for word in words])
        output, errors = capsys.readouterr()
        assert status == fails, errors
        if fails:
            [line] = errors.splitlines()
            return line
        return [json.loads(line) for line in output.splitlines()] if "--json" in words else output

    return run


def objects_of(frame):
    return sorted(frame["objects"], key=lambda item: item["pose"]["position"]["x"])


def test_objects_are_taught_by_the_ids_that_run_shows(teachable, recording):
    [first] = teachable("run", recording, "--json", "--frames", 1)
    for label, item in zip(PLACES, objects_of(first), strict=True):
        assert (item["label"], item["known"]) == ("", False)
        teachable("teach", label, "--object", item["id"], recording)

    frames = teachable("run", recording, "--json", "--pictures", "out")
    assert [item["label"] for item in objects_of(frames[-1])] == list(PLACES)
    can = objects_of(frames[-1])[1]
    assert (can["size"]["x"], can["size"]["z"]) == pytest.approx((0.12, 0.126), abs=0.02)
    assert [cv2.imread(str(path)).shape for path in Path("out").iterdir()] == [(240, 320, 3)] * 5
    assert teachable("ask", recording, "--frame", 3, "--json")[0]["label"] == "paint can"
    assert teachable("run", recording).count("  cereal box\n") == 1

    assert teachable("memory", "contexts", "--json") == [{"contexts": []}]
    teachable("run", recording, "--learn")
    [context] = teachable("memory", "contexts", "--json")[0]["contexts"]
    assert {item["label"] for item in context["objects"]} == set(PLACES)
    assert context["name"] in teachable("memory", "contexts")
    teachable("memory", "rename", "apple", "<pear>")
    teachable("report")
    assert (
        "&lt;pear&gt;"
        in Path("report.html").read_text("utf-8").partition('id="contexts"')[2].partition('id="codebook"')[0]
    )


def test_json_has_the_fields_of_the_message(teachable, recording):
    lines = (ROOT / "msg" / "RecognizedObject.msg").read_text().splitlines()
    fields = {line.split()[1] for line in lines if line.partition("#")[0].strip()}
    [frame] = teachable("run", recording / "0_depth.png", "--json")
    assert set(frame["objects"][0]) == fields - {"cloud", "crop"}


def test_run_leaves_no_trace(teachable, recording, home):
    assert "3 objects" in teachable("run", recording)
    assert not home.exists()


def test_a_cloud_is_one_object_only_if_it_is_small(teachable):
    pytest.importorskip("open3d")
    header = "ply\nformat ascii 1.0\nelement vertex 500\n" + "".join(f"property float {a}\n" for a in "xyz")
    for name, side in (("small.ply", 0.1), ("large.ply", 3)):
        points = np.random.default_rng(0).random((500, 3)) * side + 1
        np.savetxt(name, points, header=header + "end_header", comments="")
    assert teachable("teach", "a", "small.ply", "--json")[0]["object_id"] == 0
    assert "--whole" in teachable("teach", "b", "large.ply", fails=True)
    assert "'b' has 1 view" in teachable("teach", "b", "large.ply", "--whole")


def test_a_missing_object_or_frame_is_named(teachable, recording):
    assert "no object 99" in teachable("teach", "a", recording, "--object", 99, fails=True)
    assert "its last is 5" in teachable("teach", "a", recording, "--frame", 6, fails=True)
    assert "not in sight" in teachable("teach", "a", recording, "--frame", 1, "--object", 99, fails=True)


def test_lessons_are_listed_changed_and_carried_over(teachable, crops):
    def listed(*options):
        [table] = teachable("memory", *options, "list", "--json")
        return dict(zip(table["labels"], table["view_counts"], strict=True))

    teachable("teach-folder", "things")
    assert [answer["label"] for answer in teachable("ask", "things/red", "--json")] == ["red", "red"]
    teachable("memory", "export", "lessons.sqlite")
    teachable("memory", "forget", "--view", teachable("memory", "list", "red").split()[0])
    assert listed() == {"blue": 2, "red": 1}
    assert "merge" in teachable("memory", "rename", "red", "blue", fails=True)
    teachable("memory", "rename", "red", "blue", "--merge")
    teachable("memory", "forget", "blue")
    assert listed() == {}
    teachable("memory", "undo")
    assert listed() == {"blue": 3}
    assert "Added 4 views" in teachable("memory", "import", "lessons.sqlite", "--namespace", "/robot2")
    assert listed("--namespace", "robot2") == {"blue": 2, "red": 2}


def test_reading_works_while_another_program_writes(teachable, crops, recording):
    teachable("teach", "red", "things/red")
    with Perception():
        assert "red" in teachable("memory", "list")
        assert "red (confidence" in teachable("ask", "things/red/0_crop.png")
        assert "3 objects" in teachable("run", recording, "--frames", 1)
        assert "2 views" in teachable("memory", "export", "copy")
        assert "page.html" in teachable("report", "page.html")
        assert "in use" in teachable("teach", "blue", "things/blue", fails=True)


def test_the_option_outranks_the_settings_file(teachable, crops):
    Path("settings.yaml").write_text("memory_dir: from_file")
    teachable("teach", "red", "things/red", "--settings", "settings.yaml")
    teachable("teach", "blue", "things/blue", "--settings", "settings.yaml", "--memory-dir", "given")
    assert teachable("memory", "list", "--memory-dir", "from_file", "--json")[0]["labels"] == ["red"]
    assert teachable("memory", "list", "--memory-dir", "given", "--json")[0]["labels"] == ["blue"]


def test_results_reach_a_file_while_a_terminal_shows_progress(teachable, crops, monkeypatch):
    screen, terminal = os.openpty()
    with (
        os.fdopen(screen, "rb", 0) as screen,
        os.fdopen(terminal, "w") as terminal,
        monkeypatch.context() as patch,
    ):
        patch.setattr(sys, "stderr", terminal)
        patch.setenv("TERM", "xterm")
        assert len(teachable("teach", "red", "things/red", "--json")) == 2
        assert b"Teaching" in screen.read(4096)


def test_labels_stay_text_on_a_terminal(teachable, crops):
    label = "[red]杯\x1b[2J\n'x"
    teachable("teach", label, "things/red")
    assert teachable("memory", "list").splitlines()[1:] == ["    2  [red]杯\\x1b[2J\\n'x"]
    assert teachable("memory", "list", "--json")[0]["labels"] == [label]


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        (["run", "nothing.pcd"], "nothing.pcd: No such file"),
        (["run", "things", "--settings", "typo.yaml"], "views.max_range"),
        (["teach", " ", "things/red"], "label is empty"),
        (["teach-folder", "things/red"], "CATEGORY/FILE"),
        (["teach", "red", "things/red", "things/green"], "things/green: No such file"),
        (["teach", "red", "things/red/0_crop.png", "--object", "2"], "one object"),
        (["ask", "things/red"], "no memory"),
        (["memory", "forget", "red"], "no memory"),
        (["report", "recognizer.sqlite"], ".html"),
    ],
)
def test_a_mistake_is_one_line_and_changes_nothing(teachable, crops, home, command, cause):
    Path("typo.yaml").write_text("views.max_rang: 2")
    assert cause in teachable(*command, fails=True)
    assert not home.exists()


@pytest.mark.parametrize("what", ["segmentation", "objects", "contexts"])
def test_each_evaluation_is_offered(capsys, what):
    with pytest.raises(SystemExit, match="0"):
        main(["evaluate", what, "--help"])
    assert "--json" in capsys.readouterr().out


def test_help_loads_no_heavy_library():
    command = [sys.executable, "-X", "importtime", "-m", "teachable", "--help"]
    result = subprocess.run(command, capture_output=True, text=True, check=True, cwd=ROOT)
    assert "evaluate" in result.stdout
    assert "numpy" not in result.stderr
