"""Download the pretrained models, and prepare them for this computer, so that it needs no network later."""

from __future__ import annotations

import argparse
from pathlib import Path

from teachable.config.settings import Settings
from teachable.terminal.progress import progress
from teachable_models.models import Models, check_installed
from teachable_models.names import read_names
from teachable_models.weights import DINOV2, SAM, SIGLIP, Weights


def add_arguments(parser: argparse.ArgumentParser) -> None:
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


def run(args: argparse.Namespace) -> None:
    check_installed()
    settings = (Settings.load(args.settings) if args.settings else Settings()).nodes
    folder, names = args.to or settings.models_dir, read_names(settings.models_names)
    if args.action == "download":
        for name in (DINOV2, SIGLIP, SAM):
            print(f"{name}: {Weights.download(name, Path(folder).expanduser() if folder else None).folder}")
    Models(folder, names, progress).warm_up()
    print("The models are ready." + (f" Set models_dir to {Path(folder).absolute()}." if args.to else ""))
