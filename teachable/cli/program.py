"""Picks the subcommand, and turns whatever stops it into one line and an exit status."""

from __future__ import annotations

import argparse
import importlib
import io
import logging
import os
import signal
import sys
from collections.abc import Mapping, Sequence
from typing import Any

COMMANDS = {
    "run.run": "Find and name the objects in a recording.",
    "objects.teach": "Store views of an object under a label.",
    "objects.teach_folder": "Teach a folder that has a subfolder of views for each label.",
    "objects.ask": "Tell what an object is.",
    "run.locate": "Tell where things were last seen, and which are misplaced.",
    "console.console": "Teach by pointing, in a browser.",
    "setup.doctor": "Look at a recording or a live camera, and tell what to change.",
    "memory.memory": "List, change, export or import what has been taught.",
    "memory.report": "Write one HTML page of what a memory holds.",
    "setup.models": "Download the pretrained models, and prepare them for this computer.",
    "program.evaluate": "Measure segmentation, recognition or contexts on a data set.",
}
EVALUATIONS = {
    "segmentation.segmentation": "How well objects are cut out of labelled frames.",
    "frames.naming": "How often things in labelled frames are found and named, after a few lessons.",
    "videos.holding": "How well things are cut out of the hands that hold them.",
    "videos.moving": "How well things are found and named while the camera moves.",
    "videos.locating": "How well the object map finds things again.",
    "frames.pointing": "How well things are cut out by a click or a box.",
    "frames.words": "How well the pretrained models suggest names, and find things by words.",
    "frames.kinds": "How well a new object is known by its kind, after one of that kind was taught.",
    "objects.command.objects": "How well objects are learned from a folder of labelled views.",
    "contexts.command.contexts": "How well contexts are learned from a file of scenes.",
}


def main(argv: Sequence[str] | None = None) -> int:
    """Run the command, and return 0, or 1 after an error. Wrong usage exits with 2."""
    logging.basicConfig(format="teachable: %(message)s")
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # Not every locale can print every label.
    try:
        args = _parser().parse_args(argv)
        args.run_command(args)
        sys.stdout.flush()
    except KeyboardInterrupt:
        return 128 + signal.SIGINT
    except BrokenPipeError:  # As under `| head`. Python flushes once more at exit, which must not fail.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 128 + signal.SIGPIPE
    except (ValueError, OSError, ImportError) as error:
        print(f"teachable: error: {_one_line(error)}", file=sys.stderr)
        return 1
    return 0


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="teachable", description="Teach objects and recognise them in RGB-D recordings, with no ROS."
    )
    add_subcommands(parser, "teachable.cli", COMMANDS)
    return parser


def _one_line(error: Exception) -> str:
    if isinstance(error, OSError) and error.filename:
        return f"{error.filename}: {error.strerror}"
    return " ".join(line.strip() for line in str(error).splitlines())


def add_subcommands(parser: argparse.ArgumentParser, package: str, commands: Mapping[str, str]) -> None:
    """Offer functions of `package`, given as "module.function". Each has a `function_arguments` beside it.

    Parsing puts the innermost chosen one in `args.run_command`.
    """
    choices = parser.add_subparsers(required=True, metavar="COMMAND", parser_class=_LazyParser)
    for path, summary in commands.items():
        choices.add_parser(path.rpartition(".")[2].replace("_", "-"), help=summary, path=f"{package}.{path}")


class _LazyParser(argparse.ArgumentParser):
    """Imports its command only once that is chosen, so that no command waits for another's libraries."""

    def __init__(self, *, path: str = "", **keywords: Any) -> None:
        super().__init__(**keywords)
        self._module, _, self._function = path.rpartition(".")

    def parse_known_args(self, *args: Any, **keywords: Any) -> Any:
        if self._module:
            names = vars(importlib.import_module(self._module))
            command = names.get(self._function)
            self._module, self.description = "", command and command.__doc__
            self.set_defaults(run_command=command)
            names[f"{self._function}_arguments"](self)
        return super().parse_known_args(*args, **keywords)


def evaluate_arguments(parser: argparse.ArgumentParser) -> None:
    add_subcommands(parser, "teachable.evaluation", EVALUATIONS)
