import numpy as np
import pytest

from codebook_learner.features.picture import PIXELS, Picture


def edge_features(mask, brightness):
    return Picture(mask, brightness[:, None]).edges()


def striped_bar(degrees, scale, stripes_along):
    """The features of a bar that is four times as long as it is wide."""
    rows, columns = (np.mgrid[: 120 * scale, : 120 * scale] - 60 * scale) / scale
    turned = (columns + 1j * rows) * np.exp(-1j * np.radians(degrees))
    mask = (abs(turned.real) < 48) & (abs(turned.imag) < 12)
    return edge_features(mask, 2 * np.sin((turned.imag if stripes_along else turned.real)[mask] / 2))


@pytest.mark.parametrize(("degrees", "scale"), [(35, 1), (90, 3), (200, 2)])
def test_a_turn_and_another_distance_change_little(degrees, scale):
    before, after = striped_bar(0, 1, True), striped_bar(degrees, scale, True)
    assert len(after) == pytest.approx(PIXELS, rel=0.1)
    assert after.mean(axis=0) == pytest.approx(before.mean(axis=0), abs=0.6)


def test_stripes_along_an_object_differ_from_stripes_across_it():
    along, across = (striped_bar(35, 1, direction)[:, 3].mean() for direction in (True, False))
    assert along < -3 and across > 3


@pytest.mark.parametrize("mask", [np.ones((1, 1)), np.ones((1, 5000)), np.eye(900), np.pad([[1]], 9)])
def test_any_mask_gives_finite_features(mask):
    features = edge_features(mask > 0, np.ones(int(mask.sum())))
    assert len(features) and np.isfinite(features).all()
