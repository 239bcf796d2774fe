import itertools

import numpy as np
import pytest

from object_views import Frame
from teachable import Perception
from teachable_core.results import ContextState

ROOMS = ("kitchen", "office", "workshop")


def teach_all(perception, shot):
    objects = perception.observe(shot.frame).objects
    for name, box in zip(shot.names, shot.boxes, strict=True):
        nearest = min(objects, key=lambda item: np.linalg.norm(item.box.center - box.center))
        perception.teach(name, object_id=nearest.id)


@pytest.fixture
def camera(simulation):
    return simulation.SimulatedCamera(320, 240)


@pytest.mark.slow
def test_contexts_are_learned_on_the_move(tmp_path, simulation, camera):
    """The camera never stops: it drives past three tables, with an empty corridor after each."""
    stamps = (tick / 5 for tick in itertools.count(1))
    corridor = simulation.make_room("corridor", 0)
    rooms = {kind: simulation.make_room(kind, 0) for kind in ROOMS}
    with Perception(tmp_path) as perception:

        def drive(room, path):
            return [
                perception.observe(camera.render(room, pose, next(stamps)).frame).context for pose in path
            ]

        for room in rooms.values():
            teach_all(perception, camera.render(room, simulation.facing_table(), next(stamps)))
        perception.reset_scene()
        for _ in range(2):
            last_lap = {}
            for kind, room in rooms.items():
                last_lap[kind] = drive(room, simulation.drive_past(16, length=0.8))
                outside = drive(corridor, simulation.down_corridor(10))[-1]
                assert (outside.state, outside.id) == (ContextState.NOTHING_KNOWN, 0)

    from_two_seconds_on = [{context.id for context in contexts[9:]} for contexts in last_lap.values()]
    assert [len(ids) for ids in from_two_seconds_on] == [1, 1, 1]
    assert len(set.union(*from_two_seconds_on) - {0}) == 3


def test_what_is_held_up_is_taught_by_a_bare_request_and_enters_no_scene(tmp_path, simulation, camera):
    pose, kitchen = simulation.facing_table(), simulation.make_room("kitchen", 0, things=["mug", "kettle"])
    with Perception(tmp_path) as perception:
        teach_all(perception, camera.render(kitchen, pose))
        showing = kitchen.holding(simulation.thing("drill"), pose)
        perception.observe(camera.render(showing, pose, 0.1).frame)
        perception.teach("drill")
        scenes = [perception.observe(camera.render(showing, pose, tick / 4).frame) for tick in range(1, 9)]
    assert [item.label for item in scenes[-1].objects if not item.supported] == ["drill"]
    assert all("drill" not in scene.context.objects for scene in scenes)


def test_when_time_jumps_back_tracks_reset_and_lessons_stay(tmp_path, simulation, camera):
    room, pose = simulation.make_room("kitchen", 0, things=["mug", "kettle"]), simulation.facing_table()
    with Perception(tmp_path) as perception:
        teach_all(perception, camera.render(room, pose, 100.0))
        before, after = (perception.observe(camera.render(room, pose, t).frame).objects for t in (100.1, 3.0))
    assert not {item.id for item in before} & {item.id for item in after}
    assert sorted(item.label for item in after) == ["kettle", "mug"]


def test_an_empty_frame_is_an_empty_scene(tmp_path):
    with Perception(tmp_path) as perception:
        scene = perception.observe(Frame(np.empty((0, 3))))
    assert (scene.objects, scene.context.state) == ([], ContextState.NOTHING_KNOWN)


def test_the_same_calls_give_the_same_answers(tmp_path, dome):
    def answers(folder):
        with Perception(folder) as perception:
            for kind in range(6):
                perception.teach(f"kind {kind % 4}", dome(kind))
            return [perception.ask(dome(kind, noise=1)) for kind in range(8)]

    assert answers(tmp_path / "one") == answers(tmp_path / "two")
