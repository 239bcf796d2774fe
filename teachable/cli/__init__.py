"""The `teachable` command. Each subcommand is a module with `add_arguments(parser)` and `run(args)`."""

from teachable.cli.program import main

__all__ = ["main"]
