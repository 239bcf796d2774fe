import os
import subprocess
import sys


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
