import json
import runpy
from pathlib import Path

surface = runpy.run_path(str(Path(__file__).parents[2] / "public_interface/surface.py"))


def test_the_nodes_keep_their_released_topics_services_and_parameters(graph):
    released = json.loads(surface["RECORD"].read_text())["nodes"]
    assert surface["broken"](released, surface["nodes_with_each_input"](graph, released)) == []
