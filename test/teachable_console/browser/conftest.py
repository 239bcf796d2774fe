import shutil
from contextlib import ExitStack

import pytest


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

    def open_page(url, **options):
        page = pages.enter_context(browser.new_context(**options)).new_page()
        page.set_default_timeout(40_000)
        page.on("pageerror", faults.append)
        page.on("console", lambda message: "Content Security" in message.text and faults.append(message.text))
        page.goto(url)
        return page

    with ExitStack() as pages:
        yield open_page
    assert faults == []
