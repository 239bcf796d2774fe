"""The network on shelves and in totes, any way up, and in a crowd."""

from dataclasses import replace

import numpy as np
import pytest

from object_views import Frame, find_views
from teachable.evaluation.labelled_frames import LabelledFrames, overlaps
from teachable.simulation.meshes import cuboid
from teachable.simulation.textures import mottled

pytestmark = pytest.mark.slow

CARD = mottled((170, 130, 90), (160, 120, 80), 4)


def container(room, kind):
    """Stand a tote, or a shelf's bin that is open to the front, on the table."""
    height, last = (0.2, cuboid((0.52, 0.01, 0.2), CARD).at(0, -0.18, 0.72))
    if kind == "shelf":
        height, last = 0.35, cuboid((0.52, 0.36, 0.01), CARD).at(0, 0, 1.07)
    sides = [cuboid((0.01, 0.36, height), CARD).at(x, 0, 0.72) for x in (-0.26, 0.26)]
    back, floor = cuboid((0.52, 0.01, height), CARD).at(0, 0.18, 0.72), cuboid((0.52, 0.36, 0.004), CARD)
    return replace(room, furniture=(*room.furniture, *sides, back, last, floor.at(z=0.72)))


@pytest.mark.parametrize("things", [[], ["mug", "apple", "paint can"]], ids=["empty", "filled"])
@pytest.mark.parametrize(("kind", "distance", "height"), [("tote", 0.2, 1.45), ("shelf", 0.65, 0.98)])
def test_a_container_gives_its_things_and_no_more(
    kind, distance, height, things, simulation, bare_table, overlaps
):
    room = container(bare_table, kind)
    for number, name in enumerate(things):
        room = room.placing(name, 0.15 * (number - 1), 0.04, z=0.724)
    shot = simulation.SimulatedCamera().render(room, simulation.facing_table(0, distance, height))
    views = find_views(shot.frame)
    assert len(views) == len(things) and min(overlaps(shot, views), default=1) > 0.9


@pytest.mark.parametrize("turns", [1, 2, 3])
def test_a_turned_camera_needs_no_up(turns, kitchen_shot, overlaps):
    points, up = kitchen_shot.frame.points, kitchen_shot.up
    for _ in range(turns):
        points, up = np.rot90(points)[..., [1, 0, 2]] * (1, -1, 1), up[[1, 0, 2]] * (1, -1, 1)
    views = find_views(Frame(points, np.rot90(kitchen_shot.color, turns)))
    upright = np.rot90(np.arange(640 * 480).reshape(480, 640), turns).ravel()
    assert len(views) == 6 and all(view.up @ up > 0.999 for view in views)
    for view in find_views(kitchen_shot.frame):
        differing = min(len(np.setxor1d(view.indices, upright[other.indices])) for other in views)
        assert differing < len(view) / 50


def test_most_of_500_small_blocks_are_found(simulation, bare_table, block, overlaps):
    random, room = np.random.default_rng(0), bare_table
    for column, row in np.ndindex(25, 20):
        color = tuple(random.integers(0, 255, 3).tolist())
        room = room.placing(block((0.03, 0.028, 0.03), color), 0.04 * (column - 12), 0.036 * (row - 9.5))
    shot = simulation.SimulatedCamera().render(room, simulation.facing_table(0, 0.3, 1.65))
    shares = [np.bincount(shot.labels.ravel()[view.indices] + 1)[1:] for view in find_views(shot.frame)]
    assert len({share.argmax() for share in shares if share.max(initial=0) > 0.8 * share.sum()}) > 300


@pytest.mark.parametrize(
    ("folder", "every", "cut_out", "roughly", "spurious"),
    [
        ("frames/apc_shelf", 1, 0.55, 0.8, 3),
        ("frames/packed_tote", 1, 0.55, 0.82, 3),
        ("more/gripper", 3, 0.9, 0.95, 1.2),
        ("frames/osd", 2, 0.9, 0.97, 0.3),
        ("frames/ycb_video", 1, 0.9, 0.9, 3),
    ],
)
def test_real_frames_keep_the_manuals_figures(folder, every, cut_out, roughly, spurious, data):
    frames, best, extra = LabelledFrames(data / folder), [], []
    for labelled in (frames[number] for number in range(0, len(frames), every)):
        numbers, f = overlaps([view.indices for view in find_views(labelled.frame)], labelled.labels)
        best += f.max(axis=0, initial=0)[np.bincount(labelled.labels.ravel())[numbers] >= 200].tolist()
        extra.append(np.sum(f.max(axis=1, initial=0) <= 0.5))
    assert np.mean(np.greater(best, 0.75)) >= cut_out and np.mean(np.greater(best, 0.5)) >= roughly
    assert np.mean(extra) <= spurious
