"""Subcommands that are modules with `add_arguments(parser)` and `run(args)`."""

from __future__ import annotations

import argparse
import importlib
from collections.abc import Mapping
from typing import Any


def add_subcommands(parser: argparse.ArgumentParser, package: str, summaries: Mapping[str, str]) -> None:
    """Offer modules of `package`, or of another by their full names.

    Parsing puts the innermost chosen one's `run` in `args.run_command`.
    """
    commands = parser.add_subparsers(required=True, metavar="COMMAND", parser_class=_LazyParser)
    for name, summary in summaries.items():
        module = name if "." in name else f"{package}.{name.replace('-', '_')}"
        commands.add_parser(name.rpartition(".")[2], help=summary, module=module)


class _LazyParser(argparse.ArgumentParser):
    """Imports its command only once that is chosen, so that no command waits for another's libraries."""

    def __init__(self, *, module: str = "", **keywords: Any) -> None:
        super().__init__(**keywords)
        self._module = module

    def parse_known_args(self, *args: Any, **keywords: Any) -> Any:
        if self._module:
            command = importlib.import_module(self._module)
            self._module, self.description = "", command.__doc__
            self.set_defaults(run_command=getattr(command, "run", None))
            command.add_arguments(self)
        return super().parse_known_args(*args, **keywords)
