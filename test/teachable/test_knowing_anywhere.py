"""Other light, photographs, groups, and views that the robot keeps by itself."""

import shutil
from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from benchmarks.knowing_anywhere import LIGHTS, relit
from object_views import View
from teachable import Perception, RequestError
from teachable.cli import main
from teachable.readers import ReadError, read_view
from teachable.readers.groups import read_groups
from teachable_core.objects.watching import PER_LABEL

THINGS = "mug", "kettle", "cereal box"


@pytest.fixture
def robot(tmp_path):
    with Perception(tmp_path / "memory") as perception:
        yield perception


@pytest.fixture(scope="module")
def shoot(simulation):
    camera = simulation.SimulatedCamera(320, 240)
    return lambda room, pose=None: camera.render(room, pose or simulation.facing_table())


@pytest.fixture(scope="module")
def table(simulation, shoot):
    return shoot(simulation.make_room("kitchen", 0, things=THINGS))


@pytest.fixture(scope="module")
def photographs(simulation, shoot):
    """Each thing by itself in another room, with its true mask."""
    shots = {name: shoot(simulation.make_room("office", 1, things=[]).placing(name, 0)) for name in THINGS}
    return {
        name: (shot.color[50:180, 90:230], shot.labels[50:180, 90:230] == shot.names.index(name))
        for name, shot in shots.items()
    }


def views_of(shot, frame=None):
    return {
        name: View.from_mask(frame or shot.frame, shot.labels == shot.names.index(name)) for name in THINGS
    }


@pytest.mark.parametrize("light", LIGHTS)
def test_a_lesson_holds_in_other_light_also_after_a_restart(tmp_path, table, light):
    with Perception(tmp_path) as robot:
        for name, view in views_of(table).items():
            robot.teach(name, view)
    frame = replace(table.frame, colors=relit(table.color, LIGHTS[light], np.random.default_rng(0)))
    with Perception(tmp_path) as robot:
        assert all(robot.get_view(info.view_id).white is not None for info in robot.list_views())
        answers = [robot.ask(view) for view in views_of(table, frame).values()]
    assert [answer.label for answer in answers] == list(THINGS)
    assert min(answer.confidence for answer in answers) > 0.95


def test_the_depth_camera_knows_what_was_taught_from_photographs(tmp_path, photographs, table, capsys):
    for name, (picture, _) in photographs.items():
        (folder := tmp_path / "photos" / name).mkdir(parents=True)
        exif = Image.Exif()
        exif[0x0112] = 6
        Image.fromarray(np.rot90(picture)).resize((1300, 1400)).save(folder / "IMG 1.JPG", exif=exif)
    options = ["--memory-dir", str(tmp_path / "memory"), "--picture", str(tmp_path / "cut.png")]
    assert main(["teach-folder", str(tmp_path / "photos"), *options]) == 0
    assert "shows what was cut out" in capsys.readouterr().err
    with Image.open(tmp_path / "cut.png") as sheet:
        assert sheet.size == (480, 160)
    (tmp_path / "photos/mug/broken.jpg").write_text("no picture")
    assert main(["teach-folder", str(tmp_path / "photos"), *options]) == 1
    with Perception(tmp_path / "memory") as robot:
        assert [robot.ask(view).label for view in views_of(table).values()] == list(THINGS)
        assert len(robot.list_changes()) == 1


@pytest.mark.parametrize("way", ["found", "crop", "alpha", "mask"])
def test_a_photograph_is_cut_by_its_alpha_channel_its_mask_or_what_stands_out(tmp_path, photographs, way):
    picture, mask = photographs["kettle"]
    mask = mask if way in ("found", "crop") else mask & (np.arange(mask.shape[1]) < 70)
    path = tmp_path / ("a_crop.png" if way == "crop" else "a.png")
    Image.fromarray(np.dstack([picture, np.uint8(255 * mask)]) if way == "alpha" else picture).save(path)
    if way == "mask":
        Image.fromarray(mask).save(tmp_path / "a_MASK.png")
    cut = read_view(path).indices
    assert 2 * mask.ravel()[cut].sum() / (len(cut) + mask.sum()) > (
        0.999 if way in ("alpha", "mask") else 0.85
    )


def test_heic_is_read(tmp_path):
    view = read_view(shutil.copy(Path(__file__).with_name("red_disc.heic"), tmp_path / "IMG_1.HEIC"))
    np.testing.assert_allclose(
        [len(view), *np.median(view.colors, axis=0)], [np.pi * 20**2, 200, 30, 30], rtol=0.15
    )


@pytest.mark.parametrize(
    "picture", [np.zeros((50, 50)), np.zeros((2, 2, 3)), np.zeros((50, 50, 4), np.uint8)]
)
def test_what_is_no_photograph_of_a_thing_is_refused(robot, picture):
    with pytest.raises(RequestError, match="picture"):
        robot.cut_out(picture)


def test_a_groups_name_works_as_a_label_and_follows_its_members(robot, table):
    robot.set_groups({"crockery": ["mug", "plate"], "kitchenware": ["crockery", "kettle"]})
    frame = replace(table.frame, pose=np.eye(4))
    masks = [table.labels == table.names.index(name) for name in THINGS]
    for name, view in views_of(table).items():
        robot.teach(name, view)
    for step in range(6):
        objects = robot.observe(replace(frame, stamp=step / 5), masks=masks).objects
    groups = {item.label: item.groups for item in objects}
    assert groups == {"mug": ("crockery", "kitchenware"), "kettle": ("kitchenware",), "cereal box": ()}
    robot.rename("mug", "cup")
    assert {item.label for item in robot.find_objects("kitchenware")} == {"cup", "kettle"}
    assert [entry.label for entry in robot.locate("crockery")] == ["cup"]
    robot.set_home("kitchenware", position=(9, 9, 9))
    assert {entry.label for entry in robot.misplaced()} == {"cup", "kettle"}
    robot.undo()
    for name, members in (("kettle", ["mug"]), ("crockery", ["kitchenware"]), ("drink", "cola")):
        with pytest.raises(RequestError, match="group"):
            robot.set_group(name, members)
    robot.set_group("kitchenware", [])
    with Perception(robot.memory_dir, read_only=True) as reader:
        assert reader.list_groups() == {"crockery": ("mug", "plate")}


def test_of_two_members_that_cannot_be_told_apart_it_says_the_group(robot, dome):
    robot.set_group("drink", ["cola", "lemonade"])
    for number, label in enumerate(["cola", "lemonade"]):
        robot.teach(label, dome(1, number))
    assert (robot.ask(dome(1, 2)).label, robot.ask(dome(1, 2)).groups) == ("", ("drink",))
    assert robot.ask(dome(2)).groups == ()


@pytest.mark.parametrize(
    ("name", "text", "encoding"),
    [
        ("a.YML", "drink: [café, 7]", "utf-8"),
        ("a.csv", "Our things;;\r\n Category;Weight;Name\r\ndrink;0,5;café\r\n;;\r\ndrink;1;7", "utf-8-sig"),
        ("a.txt", "object\tgroup\ncafé\tdrink\n7\tdrink", "utf-16"),
    ],
)
def test_a_teams_list_loads(tmp_path, name, text, encoding, capsys):
    (tmp_path / name).write_bytes(text.encode(encoding))
    assert main(["memory", "groups", str(tmp_path / name), "--memory-dir", str(tmp_path / "memory")]) == 0
    assert capsys.readouterr().out == "drink: café, 7\n"


def test_a_category_that_is_spelt_in_two_ways_loses_no_object(tmp_path):
    (path := tmp_path / "a.csv").write_text("name,class\ncola,thé\nmilk,the\u0301", "utf-8")
    assert read_groups(path) == {"thé": ["cola", "milk"]}
    path.write_text("name,class\ncola,drink\nmilk,Drink")
    with pytest.raises(ReadError, match="'drink' and 'Drink'"):
        read_groups(path)


@pytest.mark.parametrize(
    ("name", "text"), [("a.yaml", "cola: drink"), ("a.csv", "cola,drink"), ("a.csv", "name,class\ncola")]
)
def test_an_ambiguous_list_is_refused(tmp_path, name, text):
    (tmp_path / name).write_text(text)
    with pytest.raises(ReadError, match=r"should have|needs"):
        read_groups(tmp_path / name)


@pytest.fixture(scope="module")
def turning(simulation):
    """Makes shots of a thing that turns on the table, by 4° a frame. No other test draws from its noise."""
    room, camera = simulation.make_room(things=[]), simulation.SimulatedCamera(320, 240)
    return cache(
        lambda name, step: camera.render(room.placing(name, 0, 0, 4 * step), simulation.facing_table())
    )


def watch(robot, shots, stamps=None):
    for number, shot in enumerate(shots):
        frame = replace(shot.frame, stamp=stamps[number] if stamps else number / 10)
        objects = robot.observe(frame, masks=[shot.labels == len(shot.names) - 1]).objects
        if not number:
            robot.teach("it", object_id=objects[0].id)
    return [info.view_id for info in robot.list_views(self_taught=True) if info.self_taught]


@pytest.mark.parametrize("end", ["undo", "forget", "correct"])
def test_a_watched_thing_teaches_its_other_sides_until_its_lesson_goes(tmp_path, turning, end):
    shots = [turning("cereal box", step) for step in range(23)]
    side = View.from_mask(shots[-1].frame, shots[-1].labels == len(shots[-1].names) - 1)
    with Perception(tmp_path / "with gaps") as robot:
        assert watch(robot, shots, [number / 2 for number in range(23)]) == []
        by_the_lesson = robot.ask(side).confidence
    with Perception(tmp_path) as robot:
        assert 0 < len(kept := watch(robot, shots)) <= PER_LABEL
        assert (robot.list_categories(), len(robot.list_changes())) == ({"it": 1}, 1)
    with Perception(tmp_path) as robot:
        (lesson,) = robot.list_views()
        with_them = robot.ask(side)
        assert with_them.lesson_ids == (lesson.view_id,) and robot.get_view(kept[0]).crop
        {"undo": robot.undo, "forget": lambda: robot.forget("it")}.get(
            end, lambda: robot.correct("other", view_id=lesson.view_id)
        )()
        assert not any(info.self_taught for info in robot.list_views(self_taught=True))
        assert by_the_lesson < 0.95 and with_them.confidence > 0.99
        assert robot.ask(side).confidence == pytest.approx(by_the_lesson * (end == "correct"), abs=0.005)
        assert not robot._recognizer.database.rows("SELECT 1 FROM states WHERE name LIKE 'self%'")


@pytest.mark.parametrize("swap", ["at once", "in a pause", "out of sight"])
@pytest.mark.parametrize(
    ("first", "second"), [("cereal box", "book"), ("milk bottle", "spray bottle"), ("mug", "paint can")]
)
def test_a_swap_never_teaches_the_wrong_name(robot, turning, first, second, swap):
    shots = [turning(first, 0)] * 2 + [turning(second, step) for step in range(12)]
    stamps = [number / 10 + (swap == "in a pause") * (number > 1) for number in range(len(shots))]
    if swap == "out of sight":
        shots[1] = replace(shots[1], labels=0 * shots[1].labels - 1)
    assert watch(robot, shots, stamps) == []


@pytest.mark.parametrize("hidden", [False, True])
def test_a_twin_that_may_have_been_swapped_in_teaches_nothing(robot, turning, hidden):
    shots = [turning("cereal box", step) for step in range(23)]
    shots[1] = replace(shots[1], labels=0 * shots[1].labels - 1) if hidden else shots[1]
    assert watch(robot, shots, [number / 10 + (number > 0 and not hidden) for number in range(23)]) == []
