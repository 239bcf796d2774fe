"""What the page stores and shows is what the user meant, while frames play and replies come a second late."""

import json
import re
from dataclasses import replace

import cv2
import numpy as np
import pytest
from scipy.spatial.transform import Rotation

expect = pytest.importorskip("playwright.sync_api").expect
pytestmark = pytest.mark.slow

PHONE = {"viewport": {"width": 360, "height": 720}, "has_touch": True, "is_mobile": True}


@pytest.fixture(scope="module")
def shoot(simulation):
    camera = simulation.SimulatedCamera(320, 240)
    return lambda seed, *things: camera.render(
        simulation.make_room("kitchen", seed, things), simulation.facing_table()
    )


def posed(shot, turn=0):
    """With `turn`, the fixed frame's z is that many degrees from up."""
    pose = np.eye(4)
    pose[:3] = (
        Rotation.from_euler("x", turn, degrees=True).as_matrix()
        @ np.c_[shot.pose.rotation, shot.pose.position]
    )
    return replace(shot.frame, pose=pose)


def teach_all(console, shot, **other_names):
    for item in console.robot.find_objects():
        name = shot.names[int(np.median(shot.labels.ravel()[item.view.indices]))]
        if label := other_names.get(name, name):
            console.robot.teach(label, object_id=item.id)
    console.feed.note_lessons()


@pytest.mark.parametrize("mistake", [True, False])
def test_an_overruled_name_is_a_mistake_or_another_things(start_console, user, table, shoot, mistake):
    console, later = start_console(table.frame), shoot(1, "mug", "kettle", "cereal box")
    teach_all(console, table, kettle="shoe")
    console.camera.frame = later.frame
    user = user(console.link)
    expect(user.tag("shoe")).to_contain_text(re.compile(r"shoe\d+%"))
    user.page.wait_for_timeout(600)
    user.tap(later, "kettle")
    expect(user.page.get_by_text("Is this “shoe”?")).to_be_visible()
    console.camera.frame = table.frame
    user.enter("teapot")
    expect(user.page.get_by_alt_text("A lesson")).to_have_js_property("naturalWidth", 224)
    user.button("Yes, that is “teapot” too" if mistake else "No, “shoe” is another thing").click()
    expect(user.toast).to_contain_text("1 came from “shoe”" if mistake else "“teapot” has 1 view.")
    expect(user.tag("teapot" if mistake else "shoe")).to_be_visible()
    assert ("shoe" in console.robot.list_categories()) != mistake


def test_a_question_follows_another_tab_and_a_restart(start_console, user, table, shoot):
    console = start_console(table.frame)
    one = user(console.link + "#questions")
    expect(one.page.get_by_role("button", name="Open the question")).to_have_count(2)
    shown = int(one.page.locator(".question input[type=checkbox]").get_attribute("value"))
    view = console.feed.sightings.by_id()[shown].view
    console.robot.teach("jug", replace(view, colors=np.clip(view.colors * [1, 0.8, 0.8], 0, 255), crop=None))
    console.robot.set_parameters({"objects.known_threshold": 1})
    asked = console.robot.ask
    console.robot.ask = lambda view: replace(asked(view), confidence=0.89)
    console.feed.note_lessons()
    expect(one.button("It is jug")).to_contain_text("89%")

    console.call("rename", label="jug", new_label="pitcher", merge=False)
    one.button("It is jug").click()
    expect(one.toast).to_contain_text("That name is no longer there")
    expect(one.button("It is pitcher")).to_be_visible()
    assert list(console.robot.list_categories()) == ["pitcher"]

    console.robot.ask = asked
    console.call("answer", sightings=[shown], label="pitcher")
    expect(one.page.get_by_text("This has been answered meanwhile")).to_be_visible()
    expect(one.page.locator(".question input[type=checkbox]")).to_have_attribute("value", str(shown))
    console.call("undo", change_id=console.call("labels")["history"]["undo"]["id"])
    console.call("forget", label="pitcher")
    expect(one.page.get_by_text("What is this?")).to_be_visible()

    console.serving.close()
    other = start_console(shoot(0, "book").frame, name="another run")
    other.serving.close()
    other.access, other.port = console.access, console.port
    other.serve()
    expect(one.page.get_by_text("This has been answered meanwhile")).to_be_visible()
    one.page.get_by_role("combobox").fill("glass")
    one.page.keyboard.press("Enter")
    expect(one.button("Teach")).to_be_disabled()
    late = json.dumps({"sightings": [shown], "label": "glass"}).encode()
    assert b"answered or skipped already" in other.request("api/answer", late)[1]
    assert other.robot.list_categories() == {}


def test_a_cancelled_box_leaves_nothing(start_console, user, table):
    console = start_console(table.frame)
    console.robot.set_parameters({"views.min_size": 0.3})
    user, (rows, columns) = user(console.link), np.nonzero(table.labels == table.names.index("mug"))
    expect(user.page.get_by_text("Things appear here")).to_be_hidden()
    expect(user.page.locator(".in-sight li")).to_have_count(0)
    user.page.mouse.move(*user.on_screen(table, columns.min() - 2, rows.min() - 2))
    user.page.mouse.down()
    user.page.mouse.move(*user.on_screen(table, columns.max() + 3, rows.max() + 3), steps=2)
    user.page.mouse.up()
    expect(user.page.get_by_text("What is this?")).to_be_visible()
    user.page.keyboard.press("Escape")
    assert console.robot.observe(table.frame).objects == []


def test_no_slip_costs_a_lesson(start_console, user, table):
    console = start_console(table.frame)
    teach_all(console, table, mug="")
    user = user(console.link)
    expect(user.undo).to_be_enabled()
    user.tap(table, "mug")
    user.enter("cup")
    expect(user.toast).to_contain_text("“cup” has 1 view.")
    assert len(console.robot.list_categories()) == 3 and "places" not in user.page.url

    for _ in range(25):  # Held down for as long as two replies take.
        user.page.keyboard.down("u")
        user.page.wait_for_timeout(100)
    user.page.keyboard.up("u")
    assert len(console.robot.list_categories()) == 2
    user.page.keyboard.press("r")
    expect(user.toast).to_contain_text("Redid teaching “cup”.")
    user.undo.dblclick()
    expect(user.toast).to_contain_text("Undid teaching “cup”.")
    user.button("Redo teaching “cup”").click()
    expect(user.tag("cup")).to_be_visible()

    user.tap(table, "kettle")
    user.button("Teach from all sides").click()
    expect(user.page.get_by_text("1 view kept")).to_be_visible()
    user.tap(table, "mug")
    for _ in range(2):
        user.page.keyboard.press("Escape")
    user.button("Finish").click()
    expect(user.toast).to_contain_text("“kettle” has")

    user.page.goto(console.link + "#things/cup")
    user.button("Delete").dblclick()
    expect(user.page.locator(".cards strong")).to_have_count(2)
    expect(user.toast).to_contain_text("Deleted 1 view.")


def test_homes_names_and_removals_are_steps_of_one_history(start_console, user, simulation):
    room = (
        simulation.make_room(things=[]).placing("mug", -0.25).placing("mug", 0.25).placing("kettle", 0, 0.2)
    )
    first = simulation.SimulatedCamera(320, 240).render(room, simulation.facing_table())
    console = start_console(posed(first, turn=115))
    teach_all(console, first)
    user = user(console.link + "#places")
    page, canvas = user.page, user.page.locator(".map canvas")
    expect(page.locator(".places .count")).to_contain_text("a place with ")
    expect(page.get_by_text("Nothing that is usually here")).to_be_visible()
    user.button("Name this place").click()
    user.enter("kitchen")
    expect(canvas).to_contain_text("kitchen")
    places = console.call("places")
    at = [entry["at"] for entry in places["entries"]]
    truth = [thing.box.center[:2] for thing in first.room.things]
    np.testing.assert_allclose(np.ptp(at, axis=0), np.ptp(truth, axis=0), atol=0.06)
    assert places["robot"][0][1] < min(y for _, y in at) - 0.4

    page.get_by_role("searchbox").fill("the mugs")
    rows = page.get_by_role("list", name="Where it is").get_by_role("listitem")
    expect(rows.first.get_by_alt_text("As it was last seen")).to_have_js_property("naturalWidth", 224)
    rows.first.get_by_role("button", name="It belongs here").click()
    misplaced = page.get_by_role("list", name="Misplaced things")
    misplaced.get_by_role("button", name="It belongs here").click()
    expect(page.get_by_text("Nothing is out of place.")).to_be_visible()
    expect(canvas).to_contain_text("Home of mug")

    page.get_by_role("searchbox").fill("kettle")
    user.button("Its home…").click()
    user.button("Choose a spot on the map").click()
    canvas.click(position={"x": 30, "y": 40})
    expect(misplaced).to_contain_text("It belongs")
    misplaced.get_by_role("button", name="Its home…").click()
    user.button("Clear").click()
    expect(page.get_by_text("Nothing is out of place.")).to_be_visible()
    user.button("Its home…").click()
    user.button("Anywhere in kitchen").click()
    expect(user.undo).to_have_text("Undo giving “kettle” a home")

    console.call("pause", paused=True)
    expect(page.get_by_text("The camera is paused")).to_be_visible()
    console.robot.observe(first.frame)  # Without a pose, nothing is in sight.
    expect(rows).to_contain_text(re.compile(r"Seen [2-9] seconds ago"))
    user.button("Remove").click()
    expect(page.get_by_text("has not seen “kettle” anywhere")).to_be_visible()

    steps = ["removing “kettle” from the map", "giving “kettle” a home", "clearing a home of “kettle”"]
    steps += ["giving “kettle” a home", *["giving “mug” a home"] * 2, "naming a place “kitchen”"]
    for step in steps:
        expect(user.undo).to_have_text(f"Undo {step}")
        with page.expect_response("**/api/undo"):
            user.undo.click()
        page.wait_for_timeout(1200)
    expect(user.undo).to_contain_text("Undo teaching")
    known = console.robot.get_map()
    assert (known.homes, len(known.entries), console.robot.list_contexts()[0].named) == ([], 3, False)

    page.get_by_role("searchbox").fill("")
    size = canvas.bounding_box()
    (x, y) = np.array([entry["at"] for entry in console.call("places")["entries"]]).T
    scale = 0.85 * min(size["width"] / (np.ptp(x) + 0.7), size["height"] / (np.ptp(y) + 0.7))
    right, up = (scale * (values[0] - (values.min() + values.max()) / 2) for values in (x, y))
    canvas.click(position={"x": size["width"] / 2 + right, "y": size["height"] / 2 - up})
    expect(rows).to_have_count(1)


def test_it_speaks_to_people(start_console, user, table):
    console, label = start_console(table.frame), "茶碗\u3000大 it's"
    teach_all(console, table, mug=label)
    user = user(console.link + "#things/kettle", viewport={"width": 1280, "height": 720})
    user.button("Rename").click()
    user.enter("the big stainless steel kettle")
    expect(user.undo).to_have_text("Undo renaming “kettle” to “the big stainless steel kettle”")
    assert user.undo.locator("span").evaluate("(text) => text.scrollHeight <= text.clientHeight + 1")
    expect(user.page.get_by_role("heading", name="the big stainless steel kettle")).to_be_visible()
    user.undo.click()
    expect(user.page.get_by_role("heading", name="kettle", exact=True)).to_be_visible()

    console.robot.forget(label)  # The page is not told.
    user.undo.click()
    expect(user.toast).to_have_text("Something else was changed meanwhile. Look again.")
    console.feed.note_lessons()
    expect(user.undo).to_have_text(f"Undo deleting “{label}”")
    user.go_to("Live")
    user.toast.wait_for(state="hidden", timeout=2000)


def test_on_a_phone_nothing_covers_what_is_needed(start_console, user, table):
    console = start_console(table.frame)
    user = user(console.link, **PHONE)
    expect(user.page.locator(".tag")).to_have_count(3)
    on_top = """(tag) => {
        const { x, y } = tag.getBoundingClientRect();
        return tag.contains(document.elementFromPoint(x + 9, y + 9));
    }"""
    assert not any(tag.evaluate(on_top) for tag in user.page.locator(".tag").all())
    user.go_to("Questions")
    user.page.get_by_role("combobox").fill("mug")
    user.button("Teach").tap()
    toast, field = user.toast.bounding_box(), user.page.get_by_role("combobox").bounding_box()
    assert toast["y"] + toast["height"] < field["y"]


def test_photographs_are_shown_cut_out_taught_as_one_step_and_put_into_a_group(
    start_console, user, table, tmp_path
):
    console, paths = start_console(table.frame), [tmp_path / f"{number}.png" for number in range(3)]
    for number, path in enumerate(paths):
        cv2.imwrite(
            str(path), cv2.circle(np.full((90, 90, 3), 200, np.uint8), (45, 45), 20 + number, (0, 0, 200), -1)
        )
    paths[2].write_text("no picture")
    user = user(console.link + "#things")
    user.page.locator("input[multiple]").set_input_files(paths)
    expect(user.page.get_by_alt_text("What was cut out")).to_have_count(2)
    expect(user.page.get_by_text("2.png: That cannot be used: not an image")).to_be_visible()
    user.page.get_by_role("combobox").fill("ball")
    user.button("Teach").click()
    expect(user.undo).to_have_text("Undo teaching “ball” from 2 views")
    user.page.locator(".cards a").click()
    user.button("Groups").click()
    user.page.get_by_label("New group").fill("toy")
    user.button("Add").click()
    expect(user.undo).to_have_text("Undo putting “ball” into “toy”")
    user.page.get_by_role("link", name="All things").click()
    user.page.get_by_role("searchbox").fill("toys")
    expect(user.page.locator(".cards strong")).to_have_text(["ball"])
    assert console.robot.list_groups() == {"toy": ("ball",)}
