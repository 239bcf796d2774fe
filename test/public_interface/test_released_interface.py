"""A program written against the last release keeps working. `released.json` changes only at a release."""

import json
import runpy
from pathlib import Path
from types import SimpleNamespace

import pytest

ROOT = Path(__file__).parents[2]
surface = SimpleNamespace(**runpy.run_path(str(Path(__file__).with_name("surface.py"))))
RELEASED = json.loads(surface.RECORD.read_text())


def test_python_names_and_signatures(simulation):
    assert surface.broken(RELEASED["python"], surface.python_names()) == []


def test_messages_and_services():
    assert surface.broken(RELEASED["types"], surface.interface_types(ROOT)) == []


def test_commands_and_their_flags():
    assert surface.broken(RELEASED["commands"], surface.commands()) == []


def test_launch_arguments():
    assert surface.broken(RELEASED["launch"], surface.launch_arguments(ROOT)) == []


def test_ros_executables_and_their_flags():
    pytest.importorskip("rclpy")
    assert surface.broken(RELEASED["ros commands"], surface.ros_commands(ROOT)) == []


@pytest.mark.parametrize(
    ("today", "holds"),
    [
        (lambda label, view=None, *, seed=0: None, True),
        (lambda label="", view=None, seed=0, more=1: None, True),
        (lambda name, view=None, *, seed=0: None, False),
        (lambda label, more=1, view=None, *, seed=0: None, False),
        (lambda label, view, *, seed=0: None, False),
        (lambda label, view=None: None, False),
        (lambda label, view=None, *, seed=0, more: None, False),
    ],
    ids=["same", "additions", "renamed", "moved", "now required", "removed", "new and required"],
)
def test_only_a_change_that_a_caller_could_notice_counts(today, holds):
    released = surface.signature(lambda label, view=None, *, seed=0: None)
    assert (surface.broken({"f": released}, {"f": surface.signature(today)}) == []) == holds


def test_a_message_may_gain_a_constant_but_no_field(tmp_path):
    def facts(text):
        (tmp_path / "msg").mkdir(exist_ok=True)
        (tmp_path / "msg/Thing.msg").write_text(text)
        return surface.interface_types(tmp_path)

    released = facts("uint8 A=1\nuint8[<=1] kind")
    assert not surface.broken(released, facts("uint8 A=1\nuint8 B=2\nuint8[<=1]  kind  # Explained."))
    assert surface.broken(released, facts("uint8 A=1\nuint8[<=1] kind\nbool more"))
    assert surface.broken(released, facts("uint8 A=2\nuint8[<=1] kind"))
    assert surface.broken(released, {}) == ["Thing.msg is gone"]
