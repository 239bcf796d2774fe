from dataclasses import replace

import cv2
import pytest

from object_views import find_views
from teachable import ErrorCode, Perception, RequestError
from teachable.evaluation.labelled_frames import LabelledFrames
from teachable_core.objects.collector import ViewCollector
from teachable_core.seeing.sight import ObjectsInSight


@pytest.fixture(scope="module")
def turning(simulation):
    """A kettle is turned once round in a hand, above a table with a mug on it."""
    camera, pose = simulation.SimulatedCamera(320, 240), simulation.facing_table()
    room = simulation.make_room(things=["mug"])
    return [
        camera.render(room.holding("kettle", pose, yaw=30 * n), pose, stamp=n / 5).frame for n in range(12)
    ]


@pytest.fixture(scope="module")
def held(turning):
    return [next(view for view in find_views(frame) if not view.supported) for frame in turning[:4:3]]


def test_the_sides_of_a_turned_thing_are_one_step_of_undo(tmp_path, turning):
    with Perception(tmp_path) as robot:
        robot.observe(turning[0])
        taught = robot.teach_views("kettle", turning[1:])
        assert 4 <= taught.view_count == len(taught.view_ids)
        assert all(robot.get_view(view_id).points[:, 2].mean() < 0.65 for view_id in taught.view_ids)
        assert not robot.review_labels(["kettle"])[0].needs_another_side
        assert robot.undo() == f"teach 'kettle' from {taught.view_count} views"
        assert robot.list_categories() == {}


def test_it_ends_at_the_time_limit_and_a_still_thing_gives_one_view(tmp_path, turning):
    frames = (replace(turning[0], stamp=n / 5) for n in range(1, 100))
    with Perception(tmp_path) as robot:
        robot.observe(turning[0])
        assert robot.teach_views("kettle", frames, time_limit=0.5).view_count == 1
        assert next(frames).stamp == 0.8
        for limit, code in (
            (-1, ErrorCode.INVALID),
            (float("nan"), ErrorCode.INVALID),
            (1e9, ErrorCode.LIMIT),
        ):
            with pytest.raises(RequestError) as refusal:
                robot.teach_views("kettle", frames, time_limit=limit)
            assert refusal.value.code is code


def test_a_new_id_is_followed_but_not_one_that_was_in_sight_beside_it(held):
    collector = ViewCollector(1)
    for stamp, (views, followed) in enumerate(
        [({1: held[0], 2: held[1]}, 1), ({2: held[1]}, 0), ({3: held[1]}, 3)]
    ):
        collector.add(ObjectsInSight(stamp / 10, views))
        assert collector.object_id == followed
    assert collector.views == held


def test_a_blurred_view_is_dropped_also_if_it_comes_first(held):
    blurred = replace(held[1], crop=replace(held[1].crop, image=cv2.blur(held[1].crop.image, (7, 1))))
    for order in ([held[0], held[0], blurred], [blurred, held[0], held[0]]):
        collector = ViewCollector(1)
        for view in order:
            collector.add(ObjectsInSight(0.0, {1: view}))
        assert collector.views == held[:1]


def test_only_cut_off_views_are_a_refusal_that_says_so(held):
    collector = ViewCollector(1)
    collector.add(ObjectsInSight(0.0, {1: replace(held[0], truncated=True)}))
    with pytest.raises(RequestError, match="cut off"):
        collector.result()


@pytest.mark.slow
def test_real_hands_give_several_views_of_sponge_and_none_of_sleeve(data, tmp_path):
    video = list(LabelledFrames(data / "videos" / "hands"))
    frames = [replace(labelled.frame, stamp=n / 10) for n, labelled in enumerate(video)]
    with Perception(tmp_path) as robot:
        objects, on_sponges = robot.observe(frames[0]).objects, video[0].labels.ravel() > 0
        sponges = [item for item in objects if on_sponges[item.view.indices].mean() > 0.5]
        lifted = max(sponges, key=lambda item: item.view.crop.left)
        taught = robot.teach_views("sponge", frames[1:], object_id=lifted.id)
        views = [robot.get_view(view_id) for view_id in taught.view_ids]
    assert len(views) >= 4
    for view in views:
        red, green, blue = view.colors.T.astype(int)
        assert ((green > blue + 30) & (red > 120)).mean() > 0.75  # Yellow. The sleeve is dark red.
