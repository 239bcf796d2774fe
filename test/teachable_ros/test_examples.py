"""The manual's examples that need ROS, run as they stand."""

import subprocess
import sys
from contextlib import closing

import pytest

from teachable_ros.camera.presets import CAMERAS
from teachable_ros.runtime.local_graph import LocalGraph


def test_a_camera_preset(examples):
    exec(examples("extending")[2], {})
    assert CAMERAS.pop("head").namespace == "head_camera"


@pytest.mark.slow
def test_a_service_and_the_tutorials_client(examples, ros, tmp_path, monkeypatch):
    monkeypatch.setenv("ROS_HOME", str(tmp_path))
    exec(examples("extending")[3], names := {})
    with closing(LocalGraph(tmp_path)) as graph:
        graph._executor.add_node(node := names["CountingNode"]())
        assert node.autostart()
        assert graph.call("count_labels").message == "0 labels"
        client = subprocess.Popen(
            [sys.executable, "-c", *examples("tutorial")], stdout=subprocess.PIPE, text=True
        )
        graph.wait_for(lambda: client.poll() is not None, "the tutorial's client")
        assert "'mug' has not been taught" in client.communicate()[0]
        node.close()
        node.destroy_node()
