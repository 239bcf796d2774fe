"""Surfaces, whole shapes and several cameras, through `Perception`."""

import json
import threading
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image

from teachable import ErrorCode, Perception, RequestError
from teachable.cli.program import main
from teachable_core.places.obstacles import Obstacle, PlannerScene


class Rig:
    """Simulated cameras with poses, and a clock."""

    def __init__(self, simulation, folder):
        self.simulation, self.camera, self.stamp = simulation, simulation.SimulatedCamera(480, 360), 100.0
        self.robot = Perception(folder)
        self.room = simulation.make_room("kitchen", 0, things=["mug", "kettle", "milk bottle"])
        self.head, self.wrist = simulation.facing_table(), simulation.facing_table(70, 0.6, 1.2)

    def show(self, pose=None, room=None, times=1, camera="", posed=True, clock=0.0):
        pose = pose or self.head
        for _ in range(times):
            self.stamp += 0.1
            self.shot = self.camera.render(room or self.room, pose, self.stamp + clock)
            frame = replace(self.shot.frame, pose=pose.matrix if posed else None, frame_id=camera or "eye")
            scene = self.robot.observe(frame, camera=camera)
        return scene

    def item(self, scene, name):
        center = self.shot.boxes[self.shot.names.index(name)].center
        return min(scene.objects, key=lambda item: np.linalg.norm(item.box.center - center))

    def teach(self, *names, **how):
        scene = self.show(**how)
        for name in names:
            self.robot.teach(name, object_id=self.item(scene, name).id)

    def truth(self, name):
        return self.room.things[self.room.names.index(name)].box


@pytest.fixture
def rig(simulation, tmp_path):
    made = Rig(simulation, tmp_path)
    yield made
    made.robot.close()


def refusal(call, *arguments, **keywords):
    with pytest.raises(RequestError) as caught:
        call(*arguments, **keywords)
    return caught.value


def test_round_things_get_their_far_side_and_hold_still(rig):
    scenes = [rig.show() for _ in range(12)]
    for name, shape in (("kettle", "box"), ("milk bottle", "cylinder")):
        items, truth = [rig.item(scene, name) for scene in scenes], rig.truth(name)
        box = items[0].box.moved(rig.head.matrix)
        assert items[0].shape == shape and abs(box.size / truth.size - 1).max() < 0.1
        assert np.linalg.norm(box.center - truth.center) < 0.008
        assert np.ptp([item.box.corners() for item in items], axis=0).max() < 1e-6
    assert sorted(entry.shape for entry in rig.robot.locate()).count("cylinder") >= 1


def test_a_box_does_not_flip_while_the_camera_goes_round_it(rig):
    room = rig.simulation.make_room(things=[]).placing("toolbox", yaw=80)
    poses = rig.simulation.orbit(15, -35, 35)
    axes = [pose.rotation @ rig.show(pose, room).objects[0].box.axes[:, 0] for pose in poses]
    assert min(axes[0] @ axis for axis in axes) > 0.99


@pytest.mark.parametrize("source", ["lesson", "sighting"])
def test_a_box_seen_from_the_front_is_as_deep_as_it_was_from_elsewhere(rig, source):
    room = rig.room = rig.simulation.make_room(things=[]).placing("cereal box")
    level = [rig.simulation.facing_table(azimuth, 0.7, 0.9) for azimuth in range(40, -1, -5)]
    assert rig.show(level[-1], camera="other").objects[0].box.size[1] < 0.04
    if source == "lesson":
        rig.teach("cereal box", pose=level[0])
        rig.show(room=room.without("cereal box"), times=25)
        rig.teach("cereal box", pose=level[-1])
    else:
        for pose in level:
            rig.show(pose)
    box = rig.show(level[-1], times=3).objects[0].box.moved(level[-1].matrix)
    assert (
        abs(box.size[1] - 0.055) < 0.008
        and np.linalg.norm(box.center - rig.truth("cereal box").center) < 0.008
    )


def test_a_table_keeps_its_id_and_its_name_from_another_side_and_after_a_restart(rig, tmp_path):
    scene = rig.show(times=3)
    table = next(one for one in scene.surfaces if one.id == scene.objects[0].surface_id).moved(
        rig.head.matrix
    )
    assert {item.surface_id for item in scene.objects} == {table.id} and len(scene.surfaces) > 1
    assert table.normal[2] > 0.999 and abs(table.offset + 0.72) < 0.005
    assert 0.6 < table.area < 0.85 and (abs(table.outline[:, :2]) < (0.55, 0.41)).all()
    assert rig.robot.name_surface(" side table") == table.id
    rig.robot.close()
    rig.robot = Perception(tmp_path)
    assert [entry.surface_id for entry in rig.robot.locate(surface="side table")] == [table.id] * 3
    scene = rig.show(rig.simulation.facing_table(150))
    assert {(item.surface.id, item.surface.name) for item in scene.objects} == {(table.id, "side table")}
    assert "'side table'" in str(refusal(rig.robot.find_objects, surface="side tabel"))
    assert refusal(rig.robot.name_surface, "shelf", 999).code is ErrorCode.UNKNOWN_ID


def test_a_held_thing_has_no_surface_and_a_table_that_is_gone_goes(rig):
    scene = rig.show(room=rig.room.holding("drill", rig.head), times=3)
    assert rig.item(scene, "drill").surface_id == 0
    table_id = rig.item(rig.show(), "mug").surface_id
    rig.show(room=rig.simulation.make_room("corridor"), times=12)
    assert table_id not in {surface.id for surface in rig.robot.get_map().surfaces}


def test_without_poses_another_table_does_not_inherit_a_name(rig):
    rig.show(posed=False)
    rig.robot.name_surface("side table")
    assert len(rig.robot.find_objects("side table")) == 3
    rig.show(room=rig.simulation.make_room("corridor"), posed=False, times=20)
    assert not any(surface.name for surface in rig.show(posed=False).surfaces)


def test_a_surface_narrows_a_search_and_is_a_home(rig, dome):
    far = rig.simulation.facing_table(0, 1.3, 1.4)
    rig.teach("mug", "milk bottle", times=3)
    rig.robot.name_surface("table")
    rig.robot.teach("pills", dome(1))
    rig.robot.set_group("drink", ["milk bottle"])
    assert [item.label for item in rig.robot.find_objects("drink", surface="table")] == ["milk bottle"]
    for label in ("mug", "pills"):
        rig.robot.set_home(label, surface="table")
    assert rig.robot.misplaced() == [] and rig.robot.list_homes("mug")[0].surface == "table"
    error = refusal(rig.robot.locate, "pills")
    assert error.code is ErrorCode.NO_OBJECT and "belongs on 'table'" in str(error)
    assert abs(error.homes[0].position[2] - 0.72) < 0.01

    moved = rig.room.without("mug").placing("mug", 0.9, -0.2, z=0)
    floor = rig.simulation.look_at(far.position * (0, 0.6, 0.6) + (0.9, 0, 0), (0.9, -0.2, 0))
    rig.show(room=moved, times=8)
    rig.teach("mug", pose=floor, room=moved, times=4)
    assert [entry.label for entry in rig.robot.misplaced()] == ["mug"]
    assert refusal(rig.robot.find_objects, "mug", surface="table").code is ErrorCode.NO_OBJECT
    assert refusal(rig.robot.locate, "mug", surface="table").code is ErrorCode.NO_OBJECT


def test_two_cameras_with_clocks_of_their_own_share_lessons_entries_and_the_context(rig):
    rig.teach("mug", "kettle", "milk bottle", camera="head")
    scenes = [(rig.show(camera="head"), rig.show(rig.wrist, camera="wrist", clock=-50)) for _ in range(15)]
    head, wrist = ({item.id for pair in scenes for item in pair[number].objects} for number in (0, 1))
    assert len(head) == len(wrist) == 3 and not head & wrist
    assert sorted(entry.label for entry in rig.robot.locate()) == ["kettle", "milk bottle", "mug"]
    assert len(rig.robot.find_objects()) == 3 and len(rig.robot.list_contexts()) == 1
    assert scenes[-1][0].objects[0].surface_id == scenes[-1][1].objects[0].surface_id > 0
    assert rig.robot.ask().object_id in head and rig.robot.ask(object_id=min(wrist)).object_id == min(wrist)

    rig.teach("mug", pose=rig.wrist, camera="wrist", clock=-50)
    scene = rig.show(rig.wrist, camera="wrist", clock=-50, times=35)
    assert {item.camera for item in rig.robot.find_objects()} == {"wrist"} and scene.context.id
    assert rig.robot.locate("mug")[0].object_id in wrist and len(rig.robot.locate()) == 3


def test_a_jump_that_two_cameras_see_moves_the_entries_once(rig):
    shift = np.eye(4)
    for number in range(12):
        shift[0, 3] = 0.4 * (number > 4)
        for name, pose in (("head", rig.head), ("wrist", rig.wrist)):
            frame = rig.camera.render(rig.room, pose, number / 10).frame
            rig.robot.observe(replace(frame, pose=shift @ pose.matrix), camera=name)
    found = sorted(entry.box.center[0] - 0.4 for entry in rig.robot.locate())
    assert found == pytest.approx(sorted(thing.box.center[0] for thing in rig.room.things), abs=0.025)


def test_one_reply_has_box_cloud_mask_and_surface_in_one_frame(rig):
    rig.teach("kettle", camera="head")
    rig.show(rig.wrist, camera="wrist")
    for frame_id, back in (("map", np.eye(4)), ("wrist", rig.wrist.matrix), ("head", rig.head.matrix)):
        (item,) = rig.robot.find_objects("kettle", frame_id=frame_id)
        assert np.linalg.norm(item.box.moved(back).center - rig.truth("kettle").center) < 0.01
        assert (
            abs((item.view.points - item.box.center) @ item.box.axes) < item.box.size / 2 + 0.01
        ).mean() > 0.97
        assert len(item.view) == item.view.crop.mask.sum()
        assert abs(item.surface.heights(item.box.center) - item.box.size[2] / 2) < 0.005
    assert refusal(rig.robot.find_objects, frame_id="odom").code is ErrorCode.INVALID


def test_find_objects_waits_for_another_thread(rig):
    rig.teach("kettle")
    rig.show(room=rig.room.without("kettle"))
    assert refusal(rig.robot.find_objects, "kettle", timeout=0.05).code is ErrorCode.NO_OBJECT
    assert refusal(rig.robot.find_objects, "kettle", timeout=500).code is ErrorCode.LIMIT
    (camera := threading.Timer(0.1, rig.show)).start()
    assert rig.robot.find_objects("kettle", timeout=30)[0].label == "kettle"
    camera.join()


def test_the_planner_hears_of_changes_only_and_never_of_what_it_holds(rig):
    def obstacle(name, shift=0.0):
        return Obstacle("map", name, rig.truth(name).transformed(np.eye(3), (0, 0, shift)))

    scene, now = PlannerScene(), {"1": obstacle("mug"), "2": obstacle("kettle")}
    assert scene.changes(now, {}).keys() == {"1", "2"} and not scene.changes(
        now | {"1": obstacle("mug", 0.001)}, {}
    )
    scene.attach("1")
    lifted = obstacle("mug", 0.3)
    now |= {"3": obstacle("mug"), "4": lifted}
    assert not scene.changes(now, {"map": [lifted.form.center]})
    scene.detach("1")
    assert scene.changes({"4": lifted}, {}) == {"1": None, "2": None, "4": lifted}


def test_lessons_leave_as_coco_and_confusions_have_rates(rig, tmp_path, capsys, copy_of):
    rig.teach("mug", "kettle")
    rig.robot.teach("cup", [copy_of(1, 1), copy_of(2, 1), copy_of(2, 2), copy_of(2, 3)])
    rig.robot.teach("beaker", copy_of(1, 2))
    memory, folder = ["--memory-dir", str(tmp_path)], tmp_path / "coco"
    assert not main(["memory", "export", str(folder), "--format", "coco", *memory])
    coco = json.loads((folder / "annotations.json").read_text())
    names = {category["id"]: category["name"] for category in coco["categories"]}
    assert [names[one["category_id"]] for one in coco["annotations"]] == [
        "mug",
        "kettle",
        *["cup"] * 4,
        "beaker",
    ]
    crop = rig.robot.get_view(rig.robot.list_views("mug")[0].view_id).crop
    runs = coco["annotations"][0]["segmentation"]
    assert (
        np.repeat(np.arange(len(runs["counts"])) % 2, runs["counts"]).reshape(runs["size"], order="F")
        == crop.mask
    ).all()
    assert (np.array(Image.open(folder / coco["images"][0]["file_name"])) == crop.image).all()

    assert not main(["memory", "review", *memory]) and not main(["report", str(tmp_path / "r.html"), *memory])
    assert "cup (4 views): Taken for 'beaker' in 25% of its views." in capsys.readouterr().out
    assert "in 25% of its views" in (tmp_path / "r.html").read_text()
