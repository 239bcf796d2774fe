"""The console and a browser on two hosts: network namespaces that are joined to nothing but each other."""

import re
import shlex
import shutil
import subprocess
import sys
from contextlib import ExitStack

import pytest

playwright = pytest.importorskip("playwright.sync_api")
expect = playwright.expect
pytestmark = pytest.mark.slow

ROBOT, LAPTOP = "192.0.2.1", "192.0.2.2"


@pytest.fixture
def hosts():
    """The prefixes that run a command on the robot and on the laptop."""
    new_user = ["unshare", "--map-root-user"]
    if not all(map(shutil.which, ("chromium", "ip", "nsenter"))) or subprocess.call(
        [*new_user, "--net", "true"]
    ):
        pytest.skip("needs chromium, ip, nsenter and user namespaces")

    def new_host(*unshare):
        command = [*unshare, "--net", "sh", "-c", "echo; exec cat"]
        holder = stack.enter_context(subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE))
        holder.stdout.readline()
        return holder.pid, ["nsenter", f"--target={holder.pid}", "--user", "--net", "--preserve-credentials"]

    with ExitStack() as stack:
        _, robot = new_host(*new_user)
        pid, laptop = new_host(*robot, "unshare")
        ip(robot, f"link add wire type veth peer name wire netns {pid}")
        for host, address in ((robot, ROBOT), (laptop, LAPTOP)):
            ip(host, f"address add {address}/24 dev wire")
            ip(host, "link set wire up")
        yield robot, laptop


def ip(host, words):
    subprocess.run([*host, "ip", *words.split()], check=True)


def test_a_browser_on_another_host_needs_the_token_once_and_outlasts_a_restart(hosts, tmp_path):
    robot, laptop = hosts
    chromium = tmp_path / "chromium"
    chromium.write_text(f'#!/bin/sh\nexec {shlex.join(laptop)} chromium --no-proxy-server "$@"\n')
    chromium.chmod(0o700)
    command = [*robot, sys.executable, "-u", "-m", "teachable", "console", "--host", ROBOT]

    def start_console():
        arguments = [*command, "--memory-dir", tmp_path / "memory"]
        console = stack.enter_context(subprocess.Popen(arguments, stdout=subprocess.PIPE, text=True))
        stack.callback(console.terminate)
        return console, next(found[0] for line in console.stdout if (found := re.search(r"https:\S+", line)))

    expect.set_options(timeout=60_000)
    with ExitStack() as stack, playwright.sync_playwright() as driver:
        console, link = start_console()
        page = driver.chromium.launch(executable_path=chromium).new_page(ignore_https_errors=True)
        assert page.goto(link.partition("?")[0]).status in (401, 403)
        page.goto(link)
        expect(page.locator(".tag").first).to_be_visible()
        assert "token" not in page.url

        console.terminate()
        console.wait()
        expect(page.get_by_role("alert")).to_contain_text("No connection")
        assert start_console()[1] == link
        expect(page.get_by_text("No connection")).to_be_hidden()
        page.locator(".in-sight li button").first.click()
        page.get_by_role("combobox").fill("mug")
        page.keyboard.press("Enter")
        expect(page.locator(".toast")).to_contain_text("“mug” has 1 view.")
