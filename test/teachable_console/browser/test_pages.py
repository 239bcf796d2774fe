"""The console in a real browser, without ROS."""

import re
from dataclasses import replace

import numpy as np
import pytest

from object_views import Frame
from teachable_console.server.access import Access
from teachable_core.results import ViewInfo

expect = pytest.importorskip("playwright.sync_api").expect
pytestmark = pytest.mark.slow

PHONE = {"viewport": {"width": 360, "height": 720}, "has_touch": True, "is_mobile": True}
MARKUP = "<img src=x onerror=alert(1)> a/b #1 100%"


def place_of(page, shot, name, corner=np.median):
    """Returns where a simulated thing is on the screen."""
    expect(page.locator(".picture")).to_be_visible()
    box = page.locator(".picture").bounding_box()
    (rows, columns) = np.nonzero(shot.labels == shot.names.index(name))
    scale = box["width"] / shot.labels.shape[1]
    return box["x"] + scale * corner(columns), box["y"] + scale * corner(rows)


def give_name(page, name):
    page.get_by_role("combobox").fill(name)
    page.keyboard.press("Enter")


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


def test_teach_correct_and_undo_while_another_browser_follows(start_console, open_page, table):
    console = start_console(table.frame)
    page, other = open_page(console.link), open_page(console.link + "#things")
    expect(other.get_by_text("Nothing has been taught yet")).to_be_visible()

    page.mouse.click(*place_of(page, table, "kettle"))
    expect(page.get_by_text("Held still")).to_be_visible()
    give_name(page, "kettle")
    expect(page.get_by_alt_text("The stored view")).to_have_js_property("naturalWidth", 224)
    expect(page.locator(".tag", has_text="kettle")).to_be_visible()
    expect(other.locator(".cards strong")).to_have_text(["kettle"])

    page.mouse.click(*place_of(page, table, "mug"))
    give_name(page, "Kettel")
    button(page, "Keep “Kettel”").click()
    expect(other.locator(".cards strong")).to_have_text(["Kettel", "kettle"])
    button(page.locator(".toast"), "Undo").click()
    expect(other.locator(".cards strong")).to_have_text(["kettle"])

    page.mouse.click(*place_of(page, table, "cereal box"))
    button(page, "Ignore this").click()
    expect(page.locator(".in-sight li")).to_have_count(2)
    button(page, "Confirm kettle").click()
    expect(page.locator(".toast")).to_contain_text("“kettle” has 1 view.")


def test_a_dragged_box_cuts_out_what_was_not_found(start_console, open_page, table):
    console = start_console(table.frame)
    console.robot.set_parameters({"views.min_size": 0.3})
    page = open_page(console.link + "#health")
    expect(page.get_by_role("heading", name="No object is found")).to_be_visible()
    page.get_by_role("link", name="Live").click()
    page.mouse.move(*place_of(page, table, "mug", lambda values: values.min() - 2))
    page.mouse.down()
    page.mouse.move(*place_of(page, table, "mug", lambda values: values.max() + 3), steps=2)
    page.mouse.up()
    page.get_by_role("combobox").fill("mug")
    button(page, "Teach from all sides").click()
    expect(page.get_by_text("1 view kept")).to_be_visible()
    button(page, "Finish").click()
    expect(page.locator(".tag", has_text="mug")).to_be_visible()


def test_by_keyboard_alone(start_console, open_page, table):
    console = start_console(table.frame)
    page = open_page(console.link)
    expect(page.locator(".in-sight li")).to_have_count(3)
    page.keyboard.press(" ")
    expect(button(page, "Play")).to_be_visible()
    for number, keys in (("1", [*"orange"]), ("2", [*"or", "ArrowDown"])):
        page.keyboard.press(number)
        expect(page.get_by_role("combobox")).to_be_focused()
        for key in [*keys, "Enter"]:
            page.keyboard.press(key)
        expect(page.locator(".tag", has_text="orange")).to_have_count(int(number))
        expect(page.locator(".naming")).to_have_count(0)
    expect(page.locator("button.undo")).to_be_enabled()
    page.keyboard.press("u")
    expect(page.locator(".tag", has_text="orange")).to_have_count(1)

    shown = page.locator(".picture").get_attribute("data-picture")
    page.keyboard.press(".")
    expect(page.locator(".picture")).not_to_have_attribute("data-picture", shown)
    page.keyboard.press("t")
    expect(page.locator(".cards strong")).to_have_text(["orange"])


def test_things_are_renamed_merged_moved_deleted_and_carried(start_console, open_page, dome):
    console, second = start_console(), start_console(name="second")
    for label, kind in (("mug", 1), ("mug", 2), ("cup", 3), (MARKUP, 4)):
        console.robot.teach(label, dome(kind))
    page = open_page(console.link + "#things")
    expect(page.locator(".cards a", has_text="cup")).to_contain_text("Needs another side")
    with page.expect_download() as download:
        button(page, "Download").click()

    page.get_by_role("searchbox").fill("onerror")
    expect(page.locator(".cards strong")).to_have_text([MARKUP])
    page.locator(".cards a").click()
    button(page, "Rename").click()
    give_name(page, "vase")
    expect(page.get_by_role("heading", name="vase", exact=True)).to_be_visible()
    button(page, "Merge").click()
    give_name(page, "mug")
    expect(button(page, "Edit a view of mug")).to_have_count(3)
    button(page, "Edit a view of mug").first.click()
    give_name(page, "cup")
    expect(button(page, "Edit a view of mug")).to_have_count(2)
    button(page, "Delete").click()
    expect(page.locator(".toast")).to_contain_text("Deleted 2 views.")
    assert console.robot.list_categories() == {"cup": 2}

    page.goto(second.link + "#things")
    page.locator("input[type=file]:not([multiple])").set_input_files(download.value.path())
    expect(page.locator(".cards strong")).to_have_text([MARKUP, "cup", "mug"])


def test_a_thousand_labels_need_only_the_elements_in_view(start_console, open_page, dome):
    console = start_console()
    view = dome(1)
    console.robot.list_views = lambda **_: [ViewInfo(n + 1, f"thing {n // 10:03}", 0) for n in range(10_000)]
    console.robot.get_view = lambda view_id: view
    page = open_page(console.link + "#things")
    expect(page.get_by_text("1,000 things, 10,000 views")).to_be_visible()
    page.keyboard.press("End")
    expect(page.get_by_text("thing 999")).to_be_in_viewport()
    assert page.locator(".cards li").count() < 60


def test_on_a_phone_from_questions_to_places(start_console, open_page, table):
    pose = table.pose.matrix
    console = start_console(replace(table.frame, pose=pose))
    page = open_page(console.link + "#questions", **PHONE)
    for label, waiting in (("one", 2), (MARKUP, 1), ("three", 0)):
        expect(page.get_by_role("button", name="Open the question")).to_have_count(waiting)
        give_name(page, label)
        expect(page.locator(".toast")).to_contain_text(label)
    expect(page.get_by_text("No questions")).to_be_visible()
    button(page, "Close the message").tap()

    page.get_by_role("link", name="Places").tap()
    button(page, "Name this place").tap()
    console.call("pause", paused=True)
    page.get_by_role("textbox").fill("kitchen")
    button(page, "Save").tap()
    expect(page.locator(".tree strong, .places .count")).to_have_text(["kitchen"] * 2)
    console.call("pause", paused=False)
    page.get_by_role("searchbox").fill("three")
    expect(page.get_by_role("list", name="Where it is")).to_contain_text("In sight")

    console.robot.set_home("one", position=(9, 9, 0))
    misplaced = page.get_by_role("list", name="Misplaced things")
    expect(misplaced).to_contain_text("It belongs at x 9.00")
    button(misplaced, "It belongs here").click()
    expect(page.get_by_text("Nothing is out of place.")).to_be_visible()

    for name in ("Live", "Things", "Questions", "Places", "Health"):
        page.get_by_role("navigation").get_by_role("link", name=name).tap()
        expect(page.get_by_role("heading", name=name, exact=True)).to_be_attached()
        assert page.evaluate("document.documentElement.scrollWidth") == 360
        controls = re.findall(r"- (?:button|link|\w+box)\b(.*)", page.locator("body").aria_snapshot())
        assert controls and all(control.startswith(' "') for control in controls), "A control has no name."


def test_it_says_what_is_wrong_and_reconnects(start_console, open_page, table, tmp_path):
    console = start_console(table.frame, host="robot.invalid")
    page = open_page(f"https://127.0.0.1:{console.port}/{console.query}#health", ignore_https_errors=True)
    expect(page.get_by_text("Everything works")).to_be_visible()
    expect(page.get_by_text(re.compile(r"^\d+ words$"))).to_be_visible()
    assert "token" not in page.url

    console.serving.close()
    expect(page.get_by_role("alert")).to_contain_text("No connection")
    first, console.access = console.access, Access("robot.invalid", tmp_path)
    console.serve()
    expect(page.get_by_role("alert")).to_contain_text("Open the new link")
    console.serving.close()
    console.access, console.camera.frame = first, Frame(np.zeros((24, 32, 3)))
    console.serve()
    expect(page.get_by_role("heading", name="No object is found")).to_be_visible()


def test_untaught_places_are_shown_corrected_and_merged(start_console, open_page, simulation, table):
    console = start_console(table.frame)
    page = open_page(console.link + "#places")
    here, rows = page.locator(".places .count"), page.locator(".tree .entry")
    expect(here).to_contain_text("a place with")
    expect(rows.locator("img")).to_have_count(3)
    button(page, "Name this place").click()
    page.get_by_role("textbox").fill("kitchen")
    button(page, "Save").click()
    expect(here).to_have_text("kitchen")

    room = simulation.make_room("office", 0)
    console.camera.frame = simulation.SimulatedCamera(320, 240).render(room, simulation.facing_table()).frame
    expect(here).to_contain_text("a place with")
    button(page, "It is somewhere else").click()
    page.get_by_role("textbox").fill(MARKUP)
    button(page, "Save").click()
    expect(here).to_have_text(MARKUP)

    button(page, f"Merge {MARKUP} with another").click()
    page.get_by_role("dialog").get_by_role("button", name="kitchen").click()
    expect(here).to_have_text("kitchen")
    expect(page.locator(".tree strong")).to_have_text(["kitchen"])
