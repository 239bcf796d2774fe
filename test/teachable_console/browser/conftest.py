import shutil
from contextlib import ExitStack

import numpy as np
import pytest

DELAY = """{
  const fetchNow = fetch;
  const wait = () => new Promise((resolve) => setTimeout(resolve, 1000));
  window.fetch = (url, options) => fetchNow(url, options).finally(() => url.startsWith("api/") && wait());
}"""


@pytest.fixture(scope="module")
def browser():
    playwright = pytest.importorskip("playwright.sync_api")
    if not (chromium := shutil.which("chromium")):
        pytest.skip("needs chromium")
    playwright.expect.set_options(timeout=40_000)
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=chromium)


@pytest.fixture
def open_page(browser):
    """Opens an address in a new browser. An error in a script fails the test, as does a request elsewhere."""
    faults = []

    def open_page(url, delayed=False, **options):
        page = pages.enter_context(browser.new_context(**options)).new_page()
        page.set_default_timeout(40_000)
        page.on("pageerror", faults.append)
        page.on("console", lambda message: "Content Security" in message.text and faults.append(message.text))
        if delayed:
            page.add_init_script(DELAY)
        page.goto(url)
        return page

    with ExitStack() as pages:
        yield open_page
    assert faults == []


@pytest.fixture
def user(browser, open_page):
    """Makes a `User` of a page whose replies come a second late."""
    return lambda url, **options: User(open_page(url, delayed=True, **options))


class User:
    def __init__(self, page):
        self.page, self.toast, self.undo = page, page.locator(".toast"), page.locator("button.undo")

    def button(self, name):
        return self.page.get_by_role("button", name=name, exact=True)

    def tag(self, text):
        return self.page.locator(".tag", has_text=text)

    def go_to(self, name):
        self.page.get_by_role("navigation").get_by_role("link", name=name).click()

    def on_screen(self, shot, u, v):
        self.page.locator(".picture").wait_for()
        box = self.page.locator(".picture").bounding_box()
        scale = box["width"] / shot.labels.shape[1]
        return box["x"] + scale * u, box["y"] + scale * v

    def tap(self, shot, name):
        v, u = np.median(np.argwhere(shot.labels == shot.names.index(name)), axis=0)
        self.page.mouse.click(*self.on_screen(shot, u, v))

    def enter(self, text):
        self.page.keyboard.type(text)
        self.page.keyboard.press("Enter")
