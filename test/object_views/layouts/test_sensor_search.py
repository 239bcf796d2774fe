import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from object_views.layouts.sensor_search import choose_sensor


def camera(degrees, position):
    pose = np.eye(4)
    pose[:3, :3], pose[:3, 3] = Rotation.from_euler("xyz", degrees, degrees=True).as_matrix(), position
    return pose


@pytest.fixture(scope="module")
def points(simulation):
    room = simulation.make_room("kitchen", 0, things=["mug", "kettle", "cereal box"])
    return simulation.SimulatedCamera(320, 240).render(room, simulation.facing_table()).frame.points


@pytest.mark.parametrize("shape", [(240, 320, 3), (-1, 3)], ids=["organised", "a list"])
def test_the_camera_that_saw_the_cloud_is_chosen_among_a_robots(points, shape):
    head = camera((-125, 0, -90), (0.1, 0, 1.2))
    poses = {
        "head_link": head,
        "hand_optical": camera((-125, 0, -80), (0.1, -0.3, 1.1)),
        "rear_optical": camera((-125, 0, 90), (0.1, 0, 1.2)),
        "head_optical": head,
    }
    assert choose_sensor((points @ head[:3, :3].T + head[:3, 3]).reshape(shape), poses) == "head_optical"


@pytest.mark.parametrize("place", [(30, -20, 1.2), (-8, 0, 1.2), (0, 400, 4)])
def test_the_camera_is_found_far_from_the_origin_of_a_map(points, place):
    head = camera((-125, 0, -90), place)
    assert choose_sensor(points @ head[:3, :3].T + head[:3, 3], {"head_optical": head}) == "head_optical"


def test_a_cloud_that_was_not_moved_gets_no_other_camera(points):
    assert choose_sensor(points, {"hand_optical": camera((0, -20, 0), (0.4, 0.2, 0))}) is None
    assert choose_sensor(points[:0], {"hand_optical": np.eye(4)}) is None
