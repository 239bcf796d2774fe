import numpy as np
import pytest

from object_map.absence import DepthSample, Spot
from object_views import Box, Frame

DOWN = np.array([[1, 0, 0, 0], [0, -1, 0, 0], [0, 0, -1, 1], [0, 0, 0, 1.0]])


def from_above(patch_depth):
    """A floor 1 m below the camera, with a patch in the middle at another depth."""
    v, u = np.mgrid[-120:120, -160:160] / 262
    depth = np.where(np.maximum(abs(u), abs(v)) < 0.06, patch_depth, 1.0)
    with np.errstate(invalid="ignore"):
        return np.dstack([u * depth, v * depth, depth])


@pytest.mark.parametrize("layout", ["image", "shuffled", "moved"])
@pytest.mark.parametrize(
    ("depth", "x", "height", "spot"),
    [
        (1.0, 0, 0.1, Spot.EMPTY),
        (0.9, 0, 0.1, Spot.OCCUPIED),
        (0.6, 0, 0.1, Spot.HIDDEN),
        (1.0, 0, 0.01, Spot.FLAT),
        (1.0, 0.6, 0.1, Spot.OUT_OF_VIEW),
        (1.0, 2, 0.1, Spot.OUT_OF_VIEW),
        (0.0, 0, 0.1, Spot.OUT_OF_VIEW),  # A black or shiny thing gives no depth.
        (np.nan, 0, 0.1, Spot.OUT_OF_VIEW),
        (np.inf, 0, 0.1, Spot.OUT_OF_VIEW),
    ],
)
def test_what_depth_says_of_a_spot(layout, depth, x, height, spot):
    points = from_above(depth)
    frame = Frame(points, pose=DOWN)
    if layout == "shuffled":
        frame = Frame(np.random.default_rng(0).permutation(points.reshape(-1, 3)), pose=DOWN)
    elif layout == "moved":
        frame = Frame(points * (1, -1, -1) + (0, 0, 1), pose=np.eye(4), viewpoint=(0, 0, 1))
    assert DepthSample(frame).look_at(Box((x, 0, height / 2), np.eye(3), (0.1, 0.1, height))) is spot


def test_a_frame_without_points_shows_nothing():
    sample = DepthSample(Frame(np.empty((0, 3)), pose=DOWN))
    assert not sample.may_show(np.zeros((1, 3))).any()
    assert sample.look_at(Box((0, 0, 0), np.eye(3), (0.1, 0.1, 0.1))) is Spot.OUT_OF_VIEW
