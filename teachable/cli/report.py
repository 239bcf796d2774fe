"""Write one HTML page of what a memory holds. This works while the nodes run."""

from __future__ import annotations

import argparse
from pathlib import Path

from teachable.cli.options import add_memory_options, memory_and_settings
from teachable.report import write_report


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "path", nargs="?", type=Path, default="report.html", metavar="FILE", help="default: report.html"
    )
    add_memory_options(parser)


def run(args: argparse.Namespace) -> None:
    if args.path.suffix.lower() not in (".html", ".htm"):
        raise ValueError(f"the page's name must end in .html, unlike {args.path}. The memory is --memory-dir")
    folder, settings = memory_and_settings(args, existing=True)
    write_report(folder, args.path, settings)
    print(f"Wrote {args.path.absolute().as_uri()}")
