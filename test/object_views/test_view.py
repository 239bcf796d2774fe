import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from object_views import Box, Frame, View, ViewSettings


def test_a_view_of_an_image_drops_its_holes_and_keeps_its_layout():
    view = View([[(1, 2, 3), (0, 0, 0)], [(np.nan, 1, 1), (4, 5, 6)]], np.arange(12).reshape(2, 2, 3))
    assert view.points.dtype == np.float32 and view.points.tolist() == [[1, 2, 3], [4, 5, 6]]
    assert view.colors.dtype == np.uint8 and view.colors.tolist() == [[0, 1, 2], [9, 10, 11]]
    assert view.mask.tolist() == [[True, False], [False, True]]


def test_a_mask_follows_the_rows_that_are_dropped():
    view = View([(0, 0, 0), (np.inf, 0, 1), (1, 1, 1)], mask=[[1, 0], [1, 1]], indices=[7, 8, 9])
    assert view.mask.tolist() == [[True, False], [False, True]]
    assert view.indices.tolist() == [7, 9]


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (View, "neither"),
        (lambda: View(np.ones((4, 2))), r"shape \(4, 2\)"),
        (lambda: View(np.ones((4, 3)), np.ones((3, 3), int)), "one colour per point"),
        (lambda: View(np.full((4, 3), np.nan)), "at least one point"),
        (lambda: View(colors=np.full((4, 3), 0.5)), "multiply"),
        (lambda: View(colors=[(0, 0, 300)]), "0 to 255"),
        (lambda: View(np.ones((4, 3)), mask=np.ones((2, 3))), "each of the 4 points"),
        (lambda: Frame(np.ones((4, 3)), up=(0, 0, 0)), "up must not be zero"),
        (lambda: Frame(np.ones((2, 2, 3)), np.ones((4, 3), int)), "shape of points"),
        (lambda: ViewSettings(max_range=0.05), "max_range"),
        (lambda: ViewSettings(min_size=np.nan), "min_size"),
        (lambda: Box.from_pose((0, 0, 0), (0, 0, 0, 0), (1, 1, 1)), "quaternion"),
    ],
)
def test_bad_input_is_named(make, cause):
    with pytest.raises(ValueError, match=cause):
        make()


@given(st.integers(1, 150), st.integers(1, 150), st.floats(0.02, 1), st.integers(1, 3000))
def test_thinning_keeps_points_in_their_layout_and_happens_once(height, width, filled, limit):
    mask = np.random.default_rng(0).random((height, width)) < filled
    mask[0, 0] = True
    view = View(np.dstack([*np.indices(mask.shape), np.ones(mask.shape)]), mask=mask)
    thin = view.thinned(limit)
    assert 0 < len(thin) <= limit and thin.thinned(limit) is thin
    if thin.mask is not None:
        for line, coordinate in zip(np.nonzero(thin.mask), thin.points.T, strict=False):
            assert len(set(zip(line, coordinate, strict=True))) == len(set(line)) == len(set(coordinate))


def test_thinning_gives_up_few_more_points_than_it_must():
    assert 4500 < len(View(np.ones((200, 300, 3))).thinned()) <= 5000


@pytest.mark.parametrize(
    "rotation", [*Rotation.random(5, random_state=0), *Rotation.from_rotvec(np.pi * np.eye(3))]
)
def test_a_box_turns_as_scipy_does(rotation):
    box = Box.from_pose((1, 2, 3), rotation.as_quat(), (2, 4, 6))
    np.testing.assert_allclose(box.axes, rotation.as_matrix(), atol=1e-12)
    assert abs(box.quaternion @ rotation.as_quat()) == pytest.approx(1)
    np.testing.assert_allclose(
        box.corners()[4], rotation.apply((1, -2, -3)) + np.array([1, 2, 3]), atol=1e-12
    )
    moved = box.transformed(rotation.as_matrix(), (0, 0, 1))
    np.testing.assert_allclose(
        moved.corners(), rotation.apply(box.corners()) + np.array([0, 0, 1]), atol=1e-12
    )
