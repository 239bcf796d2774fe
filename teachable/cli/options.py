"""Options that several commands share."""

from __future__ import annotations

import argparse
import math
from contextlib import suppress
from dataclasses import fields
from pathlib import Path
from typing import Any

from teachable.readers.files import ReadOptions
from teachable_core.config.settings import Settings
from teachable_core.memory.folder import DEFAULT_NAMESPACE, LESSONS_FILE, memory_folder


def add_memory_options(parser: argparse.ArgumentParser) -> None:
    # With no defaults, a subcommand's parser keeps what was given before its name.
    group = parser.add_argument_group("memory and settings", argument_default=argparse.SUPPRESS)
    group.add_argument("--memory-dir", metavar="FOLDER", help="the memory (default: that of the nodes)")
    group.add_argument(
        "--namespace", help=f"ROS namespace of the default memory (default: {DEFAULT_NAMESPACE})"
    )
    group.add_argument("--settings", type=Path, metavar="FILE", help="a YAML file of the nodes' parameters")


def add_topic_option(parser: argparse._ActionsContainer) -> None:
    parser.add_argument("--topic", help="the cloud or depth topic of a bag (default: found by itself)")


def add_read_options(parser: argparse.ArgumentParser, *, rate: bool = True) -> None:
    """Add the flags of `ReadOptions`, all but --rate for a command that has its own."""
    group = parser.add_argument_group("what a recording does not say")
    add_topic_option(group)
    if rate:
        group.add_argument(
            "--rate", type=_above_zero, metavar="HZ", help="frames a second of files with no time"
        )
    group.add_argument("--camera", type=Path, metavar="FILE", help="the intrinsics of depth images")
    group.add_argument(
        "--depth-scale",
        type=_above_zero,
        metavar="UNIT",
        help="metres a unit of depth or clouds, such as 0.0001",
    )
    group.add_argument(
        "--fixed-frame", "--base-frame", metavar="FRAME", help="the TF frame of a bag's poses, with z up"
    )
    group.add_argument("--sensor-frame", metavar="FRAME", help="the TF frame of the sensor of a bag's clouds")
    for name, meaning in (("viewpoint", "the sensor's position"), ("up", "the direction of up")):
        group.add_argument(
            f"--{name}", type=float, nargs=3, metavar=("X", "Y", "Z"), help=f"{meaning} in the frames' axes"
        )


def read_options(args: argparse.Namespace) -> dict[str, Any]:
    """The keywords of `read_frames` and `read_named_frames` that `add_read_options` has parsed."""
    return {field.name: getattr(args, field.name, None) for field in fields(ReadOptions)}


def add_rate_option(parser: argparse.ArgumentParser, default: float) -> None:
    parser.add_argument(
        "--rate",
        type=_above_zero,
        default=default,
        metavar="HZ",
        help=f"frames a second of files that carry no time (default: {default:g})",
    )


def _above_zero(text: str) -> float:
    with suppress(ValueError):
        if 0 < float(text) < math.inf:
            return float(text)
    raise argparse.ArgumentTypeError(f"takes a number above 0, not {text!r}")


def positive(text: str) -> int:
    if not text.isdecimal() or not int(text):
        raise argparse.ArgumentTypeError(f"takes a whole number from 1 up, not {text!r}")
    return int(text)


def memory_and_settings(args: argparse.Namespace, *, existing: bool = False) -> tuple[Path, Settings]:
    """The memory's folder is --memory-dir, else the settings' `memory_dir`, else the namespace's default."""
    settings = Settings.load(args.settings) if "settings" in args else Settings()
    given = getattr(args, "memory_dir", "") or settings.nodes.memory_dir
    folder = memory_folder(given, getattr(args, "namespace", DEFAULT_NAMESPACE))
    if existing and not (folder / LESSONS_FILE).exists():  # Or a mistyped folder would pass for an empty one.
        raise ValueError(
            f"there is no memory in {folder}. Teach something, or check --memory-dir and --namespace"
        )
    return folder, settings
