import re
from contextlib import closing

import numpy as np
import pytest

from teachable_ros.runtime.local_graph import LocalGraph, local_ros


@pytest.fixture(scope="session")
def ros():
    with local_ros():
        yield


@pytest.fixture
def graph(ros, tmp_path):
    """A client with a namespace and a memory of its own, and no node started yet."""
    with closing(LocalGraph(tmp_path, "t_" + re.sub(r"\W|_", "", tmp_path.name))) as graph:
        yield graph
    for log in tmp_path.glob("*.log"):
        assert "Traceback" not in log.read_text()


@pytest.fixture(scope="session")
def kitchen(simulation):
    """A small simulated shot of a table with three things."""
    room = simulation.make_room("kitchen", 0, things=["mug", "kettle", "cereal box"])
    return simulation.SimulatedCamera(320, 240).render(room, simulation.facing_table())


@pytest.fixture(scope="session")
def nearest():
    """Picks the object that is nearest to a point."""

    def position(item):
        return np.array([item.pose.position.x, item.pose.position.y, item.pose.position.z])

    return lambda objects, point: min(objects, key=lambda item: np.linalg.norm(position(item) - point))
