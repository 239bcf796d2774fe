"""The `teachable` command, with one module for each subcommand."""

from teachable.cli.program import main

__all__ = ["main"]
