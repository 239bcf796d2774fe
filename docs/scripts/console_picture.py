"""Make docs/pictures/console.jpg: the console on the simulated camera, on a laptop and on a phone.

It needs Playwright and `chromium`.
"""

from __future__ import annotations

import base64
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from playwright.sync_api import Browser, expect, sync_playwright

PICTURE = Path(__file__).parents[1] / "pictures" / "console.jpg"
NAMES = {1: "cereal box", 2: "apple", 3: "bowl", 4: "kettle", 5: "milk"}
LAYOUT = """<body style="margin: 0; padding: 28px; display: flex; gap: 28px; background: #dfe3f2">
<style>img { height: 640px; border-radius: 14px; box-shadow: 0 6px 24px #1b214040 }</style>"""


def take(browser: Browser, url: str) -> None:
    laptop = browser.new_page(viewport={"width": 1100, "height": 640}, device_scale_factor=1.5)
    laptop.goto(url)
    laptop.get_by_role("button", name="Pause").click()
    for number, name in NAMES.items():
        laptop.locator(".outline").nth(number - 1).click()
        laptop.get_by_role("combobox").fill(name)
        laptop.get_by_role("button", name="Teach", exact=True).click()
        expect(laptop.locator(".tag", has_text=name)).to_be_visible()
    laptop.mouse.move(0, 0)
    expect(laptop.get_by_alt_text("The stored view")).to_have_js_property("complete", True)
    shots = [laptop.screenshot()]

    phone = browser.new_page(
        viewport={"width": 360, "height": 640}, device_scale_factor=1.5, color_scheme="dark"
    )
    phone.goto(url)
    phone.locator(".outline").nth(len(NAMES)).click()
    phone.get_by_role("combobox").fill("mug")
    shots.append(phone.screenshot())

    both = browser.new_page(viewport={"width": 1544, "height": 696}, device_scale_factor=1.25)
    images = (f'<img src="data:image/png;base64,{base64.b64encode(shot).decode()}">' for shot in shots)
    both.set_content(LAYOUT + "".join(images))
    both.screenshot(path=PICTURE, quality=85)


def main() -> None:
    expect.set_options(timeout=60_000)
    with tempfile.TemporaryDirectory() as memory, sync_playwright() as driver:
        command = [sys.executable, "-m", "teachable", "console", "--port", "0", "--memory-dir", memory]
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as console:
            try:
                url = next(link[0] for line in console.stdout or () if (link := re.search(r"http\S+", line)))
                take(driver.chromium.launch(executable_path=shutil.which("chromium")), url)
            finally:
                console.terminate()


if __name__ == "__main__":
    main()
