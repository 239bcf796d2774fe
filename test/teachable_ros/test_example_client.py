import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from teachable_ros.camera.output import as_cloud

EXAMPLE = Path(__file__).parents[2] / "examples" / "teach_and_watch.py"


@pytest.mark.slow
def test_the_example_teaches_and_prints_the_position(graph, kitchen, tmp_path):
    output = tmp_path / "example.txt"
    command = [sys.executable, EXAMPLE, "my thing", "--ros-args", "-r", f"__ns:={graph.node.get_namespace()}"]
    graph.show(as_cloud(kitchen.frame))
    with output.open("w") as file:
        graph.processes["example"] = example = subprocess.Popen(command, stdout=file)
    graph.start("all_nodes")
    graph.wait_for(lambda: "\n" in output.read_text() or example.poll() is not None, "the example's answer")
    label, place = output.read_text().splitlines()[0].split(": ")
    position = np.array(place.split()[:3], float)
    assert label == "my thing"
    assert min(np.linalg.norm(position - box.center) for box in kitchen.boxes) < 0.05
    assert graph.call("list_categories").labels == ["my thing"]
    assert graph.stop("example") == [0]
