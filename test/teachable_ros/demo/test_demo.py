import os
import subprocess
import sys

import pytest

from teachable_ros.demo.simulated_tour import SimulatedTour
from teachable_ros.demo.teacher import FIXED_FRAME, Teacher


@pytest.mark.slow
def test_the_demo_plays_a_recording_and_leaves_the_real_memory_alone(data, simulation, tmp_path):
    recording = data / "frames/pcl/milk_cartoon_all_small_clorox.pcd"
    done = subprocess.run(
        [sys.executable, "-m", "teachable_ros.demo", str(recording), "--output", str(tmp_path / "out")],
        env={**os.environ, "ROS_HOME": str(tmp_path / "home")},
        capture_output=True,
        text=True,
        timeout=300,
    )
    assert "The robot knows 3 objects from 3 views" in done.stdout, done.stdout + done.stderr
    assert {path.name for path in (tmp_path / "out").iterdir()} == {"01_frame_1.png", "report.html"}
    assert not (tmp_path / "home" / "teachable_perception").exists()


@pytest.mark.slow
def test_the_tour_ends_by_fetching_a_thing_and_saying_where_the_drill_belongs(
    graph, simulation, tmp_path, capsys
):
    graph.start("all_nodes", output_frame=FIXED_FRAME)
    graph.start("map_node", "views_node_wrist", output_frame=FIXED_FRAME)
    tour = SimulatedTour(Teacher(graph, tmp_path), simulation.SimulatedCamera(320, 240), seed=0)
    tour.learn(rounds=2)
    tour.run_errands()
    told = capsys.readouterr().out
    for words in (
        "Out of place: drill.",
        "'stapler' was last seen at",
        "the stapler is in sight",
        "mm on the office table",
        "in 'workshop'",
    ):
        assert words in told
