"""However little is seen of a surface, the things on it are found."""

from dataclasses import replace

import cv2
import numpy as np
import pytest

from object_views import Frame, find_views
from teachable.simulation.meshes import cuboid
from teachable.simulation.textures import plain

THINGS = ["mug", "apple", "milk bottle"]


@pytest.fixture
def worst(simulation, overlaps):
    """The lowest F of the things in a room."""

    def measure(room, pose):
        shot = simulation.SimulatedCamera(640, 480).render(room, pose)
        return min(overlaps(shot, find_views(shot.frame)))

    return measure


def furnished(room, size, *places):
    boards = [cuboid(size, plain((150, 150, 150))).at(*place) for place in places]
    return replace(room, furniture=(*room.furniture, *boards))


@pytest.mark.parametrize("side", [0.22, 0.3, 0.5])
def test_a_small_table(side, simulation, worst):
    assert (
        worst(simulation.make_room(things=["apple"], table_size=(side, side)), simulation.facing_table())
        > 0.9
    )


def test_a_close_up(simulation, worst):
    assert worst(simulation.make_room(things=["mug"]), simulation.facing_table(0, 0.2, 1.0)) > 0.9


def test_a_tray(simulation, bare_table, worst):
    room = furnished(bare_table, (0.4, 0.3, 0.015), (0, 0, 0.72))
    assert (
        worst(room.placing("mug", -0.1, z=0.735).placing("apple", 0.1, z=0.735), simulation.facing_table())
        > 0.9
    )


@pytest.mark.parametrize("height", [1.2, 1.4])
def test_narrow_shelves(height, simulation, bare_table, worst):
    room = furnished(bare_table, (0.8, 0.22, 0.02), (0, 2.04, 0.8), (0, 2.04, 1.15))
    room = room.placing("apple", 0, 2.02, z=1.17)
    if height > 1.3:  # From lower down, only the edge of the upper shelf is seen.
        room = room.placing("mug", -0.1, 2.02, z=0.82)
    assert worst(room, simulation.look_at((0, 1.2, height), (0, 2, 1.05))) > 0.9


@pytest.mark.parametrize("height", [0.81, 0.88])
def test_a_grazing_view(height, simulation, worst):
    assert worst(simulation.make_room(things=THINGS), simulation.facing_table(0, 0.9, height)) > 0.75


def test_a_table_that_gives_no_depth(simulation, worst):
    room = simulation.make_room(things=THINGS)
    glossy = [
        replace(mesh, echo=0) if 0.6 < mesh.corners[..., 2].min() < 0.7 else mesh for mesh in room.furniture
    ]
    assert worst(replace(room, furniture=tuple(glossy)), simulation.facing_table()) > 0.75


def test_rippled_depth(kitchen_shot, overlaps):
    ripples = cv2.GaussianBlur(np.random.default_rng(0).normal(size=kitchen_shot.depth.shape), (0, 0), 10)
    points = kitchen_shot.frame.points
    views = find_views(
        Frame(points * (1 + 0.006 * ripples / ripples.std() * points[..., 2])[..., None], kitchen_shot.color)
    )
    assert min(overlaps(kitchen_shot, views)) > 0.85
