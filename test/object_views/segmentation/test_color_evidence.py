"""What depth misses, and what only looks like a thing."""

import numpy as np
import pytest

from object_views import Frame, find_views
from teachable.simulation.textures import checks, dots, tiles

WHITE, BROWN = (240, 240, 235), (70, 45, 30)


@pytest.fixture(scope="module")
def sharp_camera(simulation):
    return simulation.SimulatedCamera(640, 480)


@pytest.fixture(scope="module")
def difficult_shot(simulation):
    room = simulation.make_room(things=simulation.DIFFICULT_THINGS)
    return simulation.SimulatedCamera(640, 480).render(room, simulation.facing_table())


def test_thin_dark_shiny_and_clear_things_are_cut_out(difficult_shot, overlaps):
    views = find_views(difficult_shot.frame)
    assert len(views) == 6 and min(overlaps(difficult_shot, views, holes=True)) > 0.75


def test_pixels_without_depth_get_points_near_their_thing(difficult_shot):
    shot, filled = difficult_shot, 0
    for view in find_views(shot.frame):
        holes = shot.depth.ravel()[view.indices] == 0
        truth = shot.boxes[int(np.median(shot.labels.ravel()[view.indices]))]
        np.testing.assert_array_equal(
            view.points[~holes], shot.frame.points.reshape(-1, 3)[view.indices[~holes]]
        )
        assert np.linalg.norm(view.points - truth.center, axis=1).max() < 0.25
        u = view.points[:, 0] / view.points[:, 2] * shot.intrinsics.fx + shot.intrinsics.cx
        np.testing.assert_allclose(u, view.indices % 640, atol=0.05)
        filled += holes.sum()
    assert filled > 1500


def test_holes_that_a_driver_painted_black_are_no_things(kitchen_shot, overlaps):
    points, color = kitchen_shot.frame.points.copy(), kitchen_shot.color.copy()
    points[400:430, 300:340] = np.nan
    color[np.isnan(points[..., 2])] = 0
    views = find_views(Frame(points, color))
    assert len(views) == 6 and min(overlaps(kitchen_shot, views)) > 0.9


@pytest.mark.parametrize("lamp", [(0.2, 0.8, 1.5), (-0.9, 0.2, 1.7)])
def test_glare_and_shadows_are_no_things(lamp, simulation, sharp_camera, overlaps):
    shot = sharp_camera.render(simulation.make_room("workshop").lit_from(*lamp), simulation.facing_table())
    views = find_views(shot.frame)
    assert len(views) == 6 and min(overlaps(shot, views)) > 0.9


@pytest.mark.parametrize(
    "cloth",
    [checks(WHITE, BROWN, 3), dots(WHITE, (200, 45, 30), 3), tiles(WHITE, BROWN, 2)],
    ids=["checks", "dots", "seams"],
)
def test_a_pattern_is_no_thing_but_a_pen_on_it_is(cloth, simulation, sharp_camera, overlaps):
    shot = sharp_camera.render(
        simulation.make_room(things=[], cloth=cloth).placing("mug", -0.2).placing("pen", 0.16, -0.08),
        simulation.facing_table(),
    )
    views = find_views(shot.frame)
    assert len(views) == 2 and min(overlaps(shot, views)) > 0.75


def test_a_pen_that_touches_a_magazine_is_a_thing_of_its_own(simulation, sharp_camera, bare_table, overlaps):
    room = bare_table.placing("magazine", -0.1, -0.1).placing("pen", 0.068, -0.1)
    shot = sharp_camera.render(room, simulation.facing_table())
    assert min(overlaps(shot, find_views(shot.frame))) > 0.75


def test_a_view_keeps_the_cameras_own_crop(difficult_shot):
    for view in find_views(difficult_shot.frame):
        crop, (rows, columns) = view.thinned(50).crop, np.divmod(view.indices, 640)
        height, width = crop.mask.shape
        np.testing.assert_array_equal(
            crop.image, difficult_shot.color[crop.top :, crop.left :][:height, :width]
        )
        np.testing.assert_array_equal(
            np.argwhere(crop.mask) + np.array([crop.top, crop.left]), np.c_[rows, columns]
        )
        assert crop.bounds == (columns.min(), rows.min(), columns.max() + 1, rows.max() + 1)
