from dataclasses import replace

import numpy as np
import pytest

from object_views import Frame, ViewSettings, find_views
from teachable.simulation import Gripper, Person
from teachable.simulation.textures import plain

HOLDERS = {
    "light skin": Person(),
    "dark skin": Person((92, 60, 44), (230, 230, 230)),
    "bare arm": Person((150, 105, 75), None),
    "two hands": Person((200, 150, 120), (110, 40, 45), behind=True),
    "two dark hands": Person((80, 55, 42), (40, 40, 40), behind=True),
    "gripper": Gripper(),
}


@pytest.fixture
def shown(simulation):
    """A shot of a holder who shows a thing, and then maybe lets go of it."""

    def render(name, holder, empty=False):
        behind = getattr(holder, "behind", False)
        pose = simulation.look_at((0, -1.6, 1.3), (0, 0, 1.2)) if behind else simulation.facing_table()
        room = simulation.make_room("office").holding(name, pose, 0.6, by=holder)
        return simulation.SimulatedCamera(640, 480).render(room.without(name) if empty else room, pose)

    return render


@pytest.mark.parametrize("name", ["mug", "drill"])
@pytest.mark.parametrize("holder", HOLDERS)
def test_any_holder_is_left_out(holder, name, shown, overlaps):
    shot = shown(name, HOLDERS[holder])
    views = find_views(shot.frame)
    (held,) = [view for view in views if not view.supported]
    assert overlaps(shot, [held])[-1] > 0.9
    assert all(np.median(shot.labels.ravel()[view.indices]) >= 0 for view in views)


@pytest.mark.parametrize("holder", HOLDERS)
def test_an_empty_hand_holds_nothing(holder, shown):
    assert all(view.supported for view in find_views(shown("drill", HOLDERS[holder], empty=True).frame))


def test_cardboard_is_not_taken_for_the_hand(shown, block, overlaps):
    shot = shown(block((0.15, 0.06, 0.15), (190, 150, 100)), Person((230, 160, 145)))
    (held,) = [view for view in find_views(shot.frame) if not view.supported]
    assert overlaps(shot, [held])[-1] > 0.9


@pytest.mark.parametrize("holder", ["light skin", "two hands"])
def test_a_mug_of_the_colour_of_skin_is_found(holder, simulation, shown, overlaps):
    meshes = [replace(mesh, texture=plain((235, 190, 180))) for mesh in simulation.thing("mug").meshes]
    shot = shown(simulation.Thing.of("pink mug", meshes), HOLDERS[holder])
    (held,) = [view for view in find_views(shot.frame) if not view.supported]
    assert overlaps(shot, [held])[-1] > 0.85


@pytest.mark.parametrize("name", ["mug", "cereal box", "apple", "drill"])
@pytest.mark.parametrize(("colored", "least"), [(True, 0.95), (False, 0.7)])
def test_a_held_thing_comes_without_the_arm(name, colored, least, simulation, camera, overlaps):
    pose = simulation.facing_table()
    shot = camera.render(simulation.make_room("office").holding(name, pose), pose)
    frame = shot.frame if colored else Frame(shot.frame.points)
    views = find_views(frame)
    (held,) = [view for view in views if not view.supported]
    assert overlaps(shot, [held])[-1] > least
    assert all(np.median(shot.labels.ravel()[view.indices]) >= 0 for view in views)
    assert all(view.supported for view in find_views(frame, ViewSettings(hold_range=0)))


def test_a_held_thing_needs_no_surface(simulation, camera, overlaps):
    pose = simulation.look_at((0, 0, 1.4), (0, 2, 1.4))
    shot = camera.render(simulation.make_room("corridor").holding("mug", pose), pose)
    views = find_views(shot.frame)
    assert [view.supported for view in views] == [False] and overlaps(shot, views)[0] > 0.9
