import numpy as np
import pytest

from codebook_learner.features.colour import alpha_beta
from codebook_learner.features.shape import SurfacePatches


def test_alpha_beta_of_red_and_of_greys():
    long, medium, short = np.log10([0.3811 * 255 + 0.6185, 0.1967 * 255 + 0.8026, 0.0241 * 255 + 0.9732])
    red, black, white = alpha_beta(np.array([[255, 1, 1], [0, 0, 0], [255, 255, 255]], np.uint8))
    assert red == pytest.approx([(long + medium - 2 * short) / np.sqrt(6), (long - medium) / np.sqrt(2)])
    assert black == pytest.approx(white)


def test_the_normals_of_a_ball_are_radial_and_a_stray_point_is_left_out():
    points = np.random.default_rng(0).normal(size=(5000, 3))
    points *= 0.05 / np.linalg.norm(points, axis=1, keepdims=True)
    points[0] = 3
    surface = SurfacePatches(points, np.empty((5000, 0)))
    assert surface.radius == pytest.approx(0.05, rel=0.01)
    assert abs((surface.normals * surface.points).sum(axis=1)).min() > 0.049
