"""The console in a real browser, beside the nodes."""

import shutil
import threading
from contextlib import contextmanager
from dataclasses import replace

import cv2
import numpy as np
import pytest

from teachable_ros.camera.output import as_cloud, as_images, of_camera, pose_messages

playwright = pytest.importorskip("playwright.sync_api")
expect = playwright.expect
pytestmark = pytest.mark.slow


@pytest.fixture
def page():
    if not (chromium := shutil.which("chromium")):
        pytest.skip("needs chromium")
    expect.set_options(timeout=60_000)
    with playwright.sync_playwright() as driver:
        page, faults = driver.chromium.launch(executable_path=chromium).new_page(), []
        page.set_default_timeout(60_000)
        page.on("pageerror", faults.append)
        yield page
    assert faults == []


@contextmanager
def filming(graph, messages):
    """Sends frames while the test waits for the browser."""
    done = threading.Event()
    graph.look_at(messages)
    camera = threading.Thread(target=graph.wait_for, args=(done.is_set, "the browser", 600))
    camera.start()
    try:
        yield
    finally:
        done.set()
        camera.join()


def test_every_page_works_with_the_nodes(graph, page, kitchen):
    def button(name):
        return page.get_by_role("button", name=name, exact=True)

    def go_to(name):
        page.get_by_role("navigation").get_by_role("link", name=name).click()

    def give_name(name):
        page.get_by_role("combobox").fill(name)
        page.keyboard.press("Enter")
        expect(page.locator(".toast")).to_contain_text(name)

    def on_screen(name, corner):
        box = page.locator(".picture").bounding_box()
        (rows, columns) = np.nonzero(kitchen.labels == kitchen.names.index(name))
        return box["x"] + corner(columns) * box["width"] / 320, box["y"] + corner(rows) * box["width"] / 320

    pose = kitchen.pose.matrix
    messages = pose_messages(replace(kitchen.frame, pose=pose), "map", {}) | as_cloud(kitchen.frame)
    graph.frame_period = 0.25
    graph.start("all_nodes", output_frame="map", **{"views.min_size": 0.16})  # Too large for the mug.
    graph.start("map_node", "console_node", console_port=0)
    page.goto(graph.console_link())
    expect(page.locator(".no-picture")).to_contain_text("is the camera driver running?")
    go_to("Things")

    with filming(graph, messages):
        go_to("Questions")
        expect(page.get_by_role("button", name="Open the question")).to_have_count(1)
        give_name("tasse à café")
        go_to("Live")
        expect(page.locator(".tag", has_text="tasse à café")).to_be_visible()

        page.mouse.move(*on_screen("mug", lambda values: values.min() - 2))
        page.mouse.down()
        page.mouse.move(*on_screen("mug", lambda values: values.max() + 3), steps=2)
        page.mouse.up()
        expect(button("Teach from all sides")).to_be_visible()
        give_name("mug")
        expect(page.get_by_alt_text("The stored view")).to_have_js_property("naturalWidth", 224)
        expect(page.locator(".tag", has_text="mug")).to_be_visible()

        go_to("Places")
        page.get_by_role("searchbox").fill("tasse")
        page.get_by_role("list", name="Where it is").get_by_role("button", name="It belongs here").click()
        expect(page.locator(".toast")).to_contain_text("has a new home")
        button("Name this place").click()
        page.get_by_role("textbox").fill("kitchen")
        page.keyboard.press("Enter")
        expect(page.locator(".tree strong")).to_have_text("kitchen")
        go_to("Health")
        expect(page.get_by_role("img", name="Words in each version")).to_be_visible()

    graph.show()
    assert (
        graph.call("list_views", view_id=graph.call("list_views", label="mug").views[0].view_id).view[0].crop
    )
    graph.wait_for(
        lambda: graph.node.count_subscribers(graph.node.resolve_topic_name("points")) == 1,
        "the console to leave the camera",
    )

    go_to("Things")
    with page.expect_download() as download:
        button("Download").click()
    graph.call("forget", label="mug")
    expect(page.locator(".cards a")).to_contain_text(["Needs another side"])
    expect(page.locator(".cards strong")).to_have_text(["tasse à café"])
    page.locator("input[type=file]:not([multiple])").set_input_files(download.value.path())
    expect(page.locator(".toast")).to_contain_text("Left out 1 view forgotten here")
    graph.call("undo")
    page.locator(".cards a", has_text="mug").click()
    button("Edit a view of mug").click()
    give_name("cup")
    page.locator(".toast").get_by_role("button", name="Undo").click()
    expect(page.locator(".toast")).to_contain_text("Undid")
    expect(page.get_by_role("heading", name="mug", exact=True)).to_be_visible()
    button("Rename").click()
    give_name("beaker")
    button("Delete").click()
    expect(page.locator(".cards strong")).to_have_text(["tasse à café"])

    assert graph.stop("all_nodes") == [0]
    go_to("Health")
    expect(page.locator(".parts")).to_contain_text("recognizer_node does not report")
    assert graph.stop("console_node") == [0]


def test_on_images_models_node_finds_a_thing_by_words_and_suggests_its_name(graph, page, kitchen, models):
    graph.frame_period = 1.0
    graph.start("recognizer_node", "views_node", models_timeout_s=120.0, input_timeout_s=60.0, input="images")
    graph.start("models_node", "console_node", console_port=0, input="images")
    page.goto(graph.console_link())
    with filming(graph, as_images(kitchen)):
        expect(page.locator(".in-sight li")).to_have_count(3)
        page.get_by_role("searchbox").fill("a mug")
        page.keyboard.press("Enter")
        page.locator(".in-sight .found button").first.click()
        page.get_by_role("group", name="Suggested names").get_by_role(
            "button", name="mug", exact=True
        ).click()
        expect(page.locator(".in-sight .found")).to_contain_text("mug")

        cv2.imwrite(str(photograph := graph.folder / "table.png"), kitchen.color[..., ::-1])
        page.locator("input[multiple]").set_input_files(photograph)
        expect(page.get_by_alt_text("What was cut out")).to_be_visible()


def test_the_page_switches_between_two_cameras_and_teaches_from_either(graph, page, kitchen, simulation):
    room = simulation.make_room(things=["toolbox"])
    wrist = simulation.SimulatedCamera(240, 240).render(room, simulation.facing_table())
    graph.frame_period = 0.25
    graph.spawn("views_node_wrist", input="images")
    graph.start("all_nodes", "console_node", camera_name="head", console_port=0)
    with filming(graph, as_cloud(kitchen.frame) | of_camera("wrist", as_images(wrist))):
        page.goto(graph.console_link())
        in_sight, cameras = page.locator(".in-sight li"), page.get_by_role("group", name="Camera")
        expect(cameras.get_by_role("button", name="head")).to_have_attribute("aria-pressed", "true")
        expect(in_sight).to_have_count(3)
        cameras.get_by_role("button", name="wrist").click()
        expect(in_sight).to_have_count(1)
        page.locator(".picture").click()
        page.get_by_role("combobox").fill("toolbox")
        page.keyboard.press("Enter")
        expect(page.locator(".toast")).to_contain_text("toolbox")
    assert graph.call("find_objects", label="toolbox", timeout=5.0).objects[0].camera == "wrist"
