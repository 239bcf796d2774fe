"""Measure segmentation, recognition or contexts on a data set. No memory is read or written."""

from __future__ import annotations

import argparse
import importlib

EVALUATIONS = ("segmentation", "objects", "contexts")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    evaluations = parser.add_subparsers(required=True, metavar="WHAT")
    for name in EVALUATIONS:
        module = importlib.import_module(f"teachable.evaluation.{name}")
        summary = (module.__doc__ or "").partition("\n")[0]
        subparser = evaluations.add_parser(name, help=summary, description=module.__doc__)
        subparser.set_defaults(evaluation=module.run)
        module.add_arguments(subparser)


def run(args: argparse.Namespace) -> None:
    args.evaluation(args)
