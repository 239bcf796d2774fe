"""The console beside a recognizer with which it shares no folder."""

import asyncio
import json
import shutil
import subprocess
import sys
import urllib.error
import urllib.request
from concurrent.futures import ThreadPoolExecutor

import aiohttp
import numpy as np
import pytest
from diagnostic_msgs.msg import DiagnosticStatus

from object_views import View
from teachable import Perception
from teachable_ros.console.transfer import PIECE

pytestmark = pytest.mark.slow


def request(graph, body=None):
    def send():
        opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        try:
            with opener.open(graph.console_link("api/lessons"), body) as response:
                return response.read()
        except urllib.error.HTTPError as error:
            return error.read()

    with ThreadPoolExecutor(1) as thread:
        reply = thread.submit(send)
        graph.wait_for(reply.done, "the console")
    return reply.result()


def test_lessons_go_up_and_down_as_bytes(graph, tmp_path, monkeypatch):
    if not shutil.which("unshare") or subprocess.run(["unshare", "-m", "true"]).returncode:
        pytest.skip("needs the right to make a mount namespace")
    with Perception(tmp_path / "source") as source:
        source.teach("noise", [View(np.random.default_rng(seed).random((5000, 3))) for seed in range(20)])
        source.export_lessons(tmp_path / "export")
    assert (tmp_path / "export").stat().st_size > 2 * PIECE

    (own := tmp_path / "own").mkdir()
    apart = """unshare -m sh -c 'mount -t tmpfs tmpfs "$TMPDIR" && exec "$@"' sh"""
    (python := tmp_path / "python").write_text(f'#!/bin/sh\nexec {apart} "{sys.executable}" "$@"')
    python.chmod(0o700)
    with monkeypatch.context() as patch:  # Each node gets an empty folder of its own under this name.
        patch.setenv("TMPDIR", str(own))
        patch.setattr(sys, "executable", str(python))
        graph.start("recognizer_node", "console_node", console_port=0)

    graph.wait_for(lambda: b"is not running" not in request(graph), "the nodes to find each other")
    assert json.loads(request(graph, (tmp_path / "export").read_bytes()))["message"] == "Added 20 views."
    assert request(graph, b"junk" * 999).startswith(b"The file is not a file of lessons")
    (tmp_path / "download").write_bytes(request(graph))
    with Perception(tmp_path / "third") as third:
        assert third.import_lessons(tmp_path / "download").added == 20


def test_models_that_are_wanted_and_missing_are_an_error_that_the_console_shows(graph):
    graph.start("recognizer_node", "console_node", console_port=0, models=True)
    status = graph.diagnostics["recognizer_node"]
    assert status.level == DiagnosticStatus.ERROR and "models_node is not ready" in status.message

    async def problems():
        async with (
            aiohttp.ClientSession() as session,
            session.ws_connect(graph.console_link("api/socket")) as socket,
        ):
            while True:
                parts = (await socket.receive_json(timeout=30)).get("health", {}).get("parts", ())
                if found := [part["problem"] for part in parts if part["name"] == "recognizer_node"]:
                    return found

    assert "models_node is not ready" in asyncio.run(problems())[0]
