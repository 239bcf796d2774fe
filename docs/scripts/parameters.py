"""Writes the parameter file and the reference page from the settings. Run it in the repository's root."""

from __future__ import annotations

import json
from dataclasses import fields
from pathlib import Path

from teachable_core.config.settings import PARAMETERS, Parameter
from teachable_ros.camera.presets import LaunchArguments

_PAGE_HEAD = """\
# Parameters

<!-- Written by `python docs/scripts/parameters.py`. -->

Copy [config/perception.yaml](../config/perception.yaml), change it, and pass it as `params_file:=` to the
launch file, as `--settings` to the `teachable` command, or to `Settings.load` in Python. One file serves all
four nodes: `views.*` is for `views_node`, `objects.*` for `codebook_node` and `recognizer_node`, and
`contexts.*` for `context_node`. A mistyped name or value stops the start, with the nearest right one in the
message.

Those marked live can be set while running, until the next start: with `ros2 param set` on each node that has
them, or with `Perception.set_parameters`. A bad value is refused, and changes nothing.

| Parameter | Default | Live | Meaning |
|---|---|---|---|
"""

_LAUNCH_HEAD = """
## Launch arguments

One that is left out leaves `params_file` in force.

| Argument | Meaning |
|---|---|
"""

_FILE_HEAD = """\
# Every parameter with its default. Copy this file, and remove the `#` from the lines that you change.
/**:
  ros__parameters:
"""


def reference_page() -> str:
    rows = (
        f"| `{p.name}` | `{json.dumps(p.default)}` | {'yes' * p.live} | {_meaning(p)} |\n"
        for p in PARAMETERS.values()
    )
    arguments = (f"| `{one.name}` | {one.metadata['description']} |\n" for one in fields(LaunchArguments))
    return _PAGE_HEAD + "".join(rows) + _LAUNCH_HEAD + "".join(arguments)


def parameter_file() -> str:
    """ROS refuses a file without a parameter, so one of them is not commented out."""
    entries = (
        f"    # {_meaning(p)}\n    {'' if p.name == 'autostart' else '# '}{p.name}: {json.dumps(p.default)}\n"
        for p in PARAMETERS.values()
    )
    return _FILE_HEAD + "\n".join(entries)


def _meaning(parameter: Parameter) -> str:
    choices = ", ".join(f"`{choice}`" for choice in parameter.choices)
    return f"{parameter.description} One of {choices}." if choices else parameter.description


FILES = {"docs/parameters.md": reference_page, "config/perception.yaml": parameter_file}

if __name__ == "__main__":
    for path, render in FILES.items():
        Path(path).write_text(render(), encoding="utf-8")
