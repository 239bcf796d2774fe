"""The console's part of the pretrained models, with the real ones."""

from dataclasses import replace

import numpy as np
import pytest

from teachable_core.config.settings import Settings

expect = pytest.importorskip("playwright.sync_api").expect
pytestmark = pytest.mark.slow


def test_a_thing_never_taught_is_found_by_words_and_named_in_one_tap(
    start_console, open_page, models, simulation
):
    room = simulation.make_room(things=["mug", "apple", "book"])
    shot = simulation.SimulatedCamera().render(room, simulation.facing_table())
    console = start_console(
        replace(shot.frame, pose=shot.pose.matrix), settings=Settings.from_parameters({"models": True})
    )
    page = open_page(console.link + "#places")

    def search(text):
        page.get_by_role("searchbox").fill(text)
        page.keyboard.press("Enter")

    expect(page.locator(".map")).to_be_visible()
    search("a mug")
    expect(page.get_by_role("list", name="Where it is")).to_contain_text("Not taught")

    page.get_by_role("link", name="Live").click()
    page.get_by_role("button", name="Pause").click()
    search("a bicycle")
    expect(page.get_by_text("Nothing in sight fits.")).to_be_visible()
    search("a mug")
    page.locator(".in-sight .found button").first.click()
    suggested = page.get_by_role("group", name="Suggested names")
    expect(suggested.get_by_role("button")).to_have_count(3)
    assert console.robot.list_categories() == {}
    suggested.get_by_role("button", name="mug", exact=True).click()
    expect(page.locator(".tag", has_text="mug")).to_be_visible()
    (mug,) = console.robot.find_objects("mug")
    assert np.median(shot.labels.ravel()[mug.view.indices]) == shot.names.index("mug")

    page.get_by_role("link", name="Questions").click()
    expect(suggested.get_by_role("button")).to_have_count(3)
