"""Options that several commands share."""

from __future__ import annotations

import argparse
import math
from contextlib import suppress
from pathlib import Path

from teachable.config.settings import Settings
from teachable.memory import DEFAULT_NAMESPACE, LESSONS_FILE, memory_folder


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


def add_rate_option(parser: argparse.ArgumentParser, default: float) -> None:
    parser.add_argument(
        "--rate",
        type=_rate,
        default=default,
        metavar="HZ",
        help=f"frames a second of files that carry no time (default: {default:g})",
    )


def _rate(text: str) -> float:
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
