"""`doctor` and `models`, which help to set a robot up."""

from __future__ import annotations

import argparse
import importlib
import shutil
import sys
import textwrap
from collections.abc import Iterator
from pathlib import Path

from teachable.cli.options import add_read_options, positive, read_options
from teachable.cli.output import shown
from teachable.doctor import Finding, examine_recording
from teachable_core.config.settings import Settings
from teachable_core.progress import progress
from teachable_core.results import counted
from teachable_models.models import Models, check_installed
from teachable_models.vocabulary import read_names
from teachable_models.weights import DINOV2, SAM, SIGLIP, Weights

_INDENT = 20


def doctor_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("path", nargs="?", type=Path, metavar="PATH", help="a recording (default: live)")
    parser.add_argument(
        "--settings", type=Path, metavar="FILE", help="the nodes' parameters (default: those of views_node)"
    )
    parser.add_argument("--namespace", help="live: the views_node to follow, if several run")
    parser.add_argument("--seconds", type=positive, default=4, help="how long to listen or read (default: 4)")
    add_read_options(parser)


def doctor(args: argparse.Namespace) -> None:
    """Look at a recording, or at the running ROS graph for a few seconds, and tell what to change."""
    settings = Settings.load(args.settings) if args.settings else None
    if args.path:
        views = (settings or Settings()).views
        findings = examine_recording(args.path, read_options(args), views, args.seconds)
    else:
        findings = _examine_graph(args, settings)
    problems = 0
    for finding in findings:
        problems += finding.is_problem
        print(_line(finding), flush=True)
    print(f"\n{counted(problems, 'thing') if problems else 'Nothing'} to change.")


def _examine_graph(args: argparse.Namespace, settings: Settings | None) -> Iterator[Finding]:
    if given := [name for name, value in read_options(args).items() if value and name != "topic"]:
        flag = "--" + given[0].replace("_", "-")
        raise ValueError(f"{flag} is for a recording. Give its path, or for a live camera --settings")
    try:
        live = importlib.import_module("teachable_ros.doctor.graph")  # This package works without ROS.
    except ImportError as error:
        raise ImportError(
            f"looking at a live camera needs ROS 2 and this package's workspace ({error}). "
            "Source both, or give the path of a recording"
        ) from error
    return live.examine_graph(args.topic, args.namespace, settings, args.seconds)


def _line(finding: Finding) -> str:
    line = f"{'CHANGE' if finding.is_problem else 'ok':<8}{finding.subject:<12}".ljust(_INDENT)
    line += shown(finding.text)
    if not sys.stdout.isatty():
        return line
    width = max(60, shutil.get_terminal_size().columns)
    return textwrap.fill(
        line, width, subsequent_indent=" " * _INDENT, break_long_words=False, break_on_hyphens=False
    )


def models_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "action",
        choices=("download", "prepare"),
        help="download: fetch 1.1 GB, then prepare. prepare: convert weights that are here already",
    )
    parser.add_argument(
        "--to",
        "--models-dir",
        metavar="FOLDER",
        help="the folder of the weights (default: the setting models_dir, else the hub's cache)",
    )
    parser.add_argument("--settings", type=Path, metavar="FILE", help="a YAML file of the nodes' parameters")


def models(args: argparse.Namespace) -> None:
    """Download the pretrained models, and prepare them, so that this computer needs no network later."""
    check_installed()
    settings = (Settings.load(args.settings) if args.settings else Settings()).nodes
    folder, names = args.to or settings.models_dir, read_names(settings.models_names)
    if args.action == "download":
        for name in (DINOV2, SIGLIP, SAM):
            print(f"{name}: {Weights.download(name, Path(folder).expanduser() if folder else None).folder}")
    Models(folder, names, progress).warm_up()
    print("The models are ready." + (f" Set models_dir to {Path(folder).absolute()}." if args.to else ""))
