"""Picks the subcommand, and turns whatever stops it into one line and an exit status."""

from __future__ import annotations

import argparse
import io
import logging
import os
import signal
import sys
from collections.abc import Sequence

from teachable.cli.subcommands import add_subcommands

COMMANDS = {
    "run": "Find and name the objects in a recording.",
    "teach": "Store views of an object under a label.",
    "teach-folder": "Teach a folder that has a subfolder of views for each label.",
    "ask": "Tell what an object is.",
    "locate": "Tell where things were last seen, and which are misplaced.",
    "teachable_console.console": "Teach by pointing, in a browser.",
    "doctor": "Look at a recording or a live camera, and tell what to change.",
    "memory": "List, change, export or import what has been taught.",
    "report": "Write one HTML page of what a memory holds.",
    "models": "Download the pretrained models, and prepare them for this computer.",
    "evaluate": "Measure segmentation, recognition or contexts on a data set.",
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
