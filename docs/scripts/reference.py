"""Write docs/reference.md from the docstrings of the public Python interface.

Usage: python docs/scripts/reference.py
"""

from __future__ import annotations

import dataclasses
import enum
import importlib
import inspect
import re
import sys
import textwrap
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from typing import Any

PAGE = Path(__file__).parents[1] / "reference.md"
PACKAGES = (
    "teachable",
    "object_views",
    "object_views.layouts",
    "codebook_learner",
    "context_learner",
    "object_map",
    "teachable.readers",
    "teachable.drawing",
    "teachable.report",
    "teachable.simulation",
)
RESULTS = "teachable_core.results"
"""What `Perception` returns. The fields are public, but not the place from which the types are imported."""
HEAD = """# Python reference

Generated from the docstrings by `./run python docs/scripts/reference.py`. [Python interface](python.md) has
examples, and [Parameters](parameters.md) explains the settings."""


def reference() -> str:
    blocks, listed = [HEAD, " · ".join(f"[`{p}`](#{p.replace('.', '')})" for p in PACKAGES)], set()
    for module in map(importlib.import_module, (*PACKAGES, RESULTS)):
        blocks += [f"## {module.__name__}", _markdown(module.__doc__)]
        own = [name for name, value in vars(module).items() if getattr(value, "__module__", "") == RESULTS]
        for name in getattr(module, "__all__", own):
            if callable(value := getattr(module, name)) and value not in listed and name[0] != "_":
                listed.add(value)
                blocks += [f"### {name}", *_describe(name, value)]
    return "\n\n".join(filter(None, blocks)) + "\n"


def _describe(name: str, value: Any) -> Iterator[str]:
    is_enum = isinstance(value, enum.EnumMeta)
    if is_enum:
        yield ", ".join(f"`{each.name}`" for each in value)
    elif inspect.isclass(value) and issubclass(value, Exception):
        yield f"A kind of `{value.__base__.__name__}`."
    else:
        yield f"```text\n{_call(name, value)}\n```"
    if not (value.__doc__ or "").startswith((f"{name}(", "An enumeration")):  # Python makes those up.
        yield _markdown(value.__doc__)
    if is_enum or not inspect.isclass(value):
        return
    ours = [
        base
        for base in reversed(value.__mro__)
        if base.__module__.split(".")[0] not in sys.stdlib_module_names
    ]
    for key, member in {key: member for base in ours for key, member in vars(base).items()}.items():
        if key.startswith("_"):
            continue
        if isinstance(member, property | cached_property):
            yield _item(f"{name}.{key}", member.__doc__)
        elif isinstance(member, classmethod | staticmethod) or inspect.isfunction(member):
            yield _item(_call(f"{name}.{key}", getattr(value, key)), getattr(value, key).__doc__)


def _item(title: str, docstring: str | None) -> str:
    return f"- `{title}`" + ("\\\n" + textwrap.indent(_markdown(docstring), "  ") if docstring else "")


def _call(name: str, function: Any) -> str:
    """The signature. Types are shown where the source's own text is at hand, which no version changes."""
    signature = inspect.signature(function)
    parameters = [
        each.replace(annotation=_type(each.annotation), default=_default(each.default))
        for each in signature.parameters.values()
        if each.name != "self"
    ]
    result = signature.empty if inspect.isclass(function) else _type(signature.return_annotation)
    return name + str(signature.replace(parameters=parameters, return_annotation=result))


class _Source(str):
    __repr__ = str.__str__


def _type(annotation: Any) -> Any:
    text = getattr(annotation, "__forward_arg__", annotation)
    is_plain = isinstance(text, str) and not text.startswith("Annotated")
    return _Source(text) if is_plain else inspect.Parameter.empty


def _default(value: Any) -> Any:
    if dataclasses.is_dataclass(value) or re.search("^<(?!class)|\n", repr(value)):
        return _Source("...")
    return value


def _markdown(docstring: str | None) -> str:
    """Make lists of Google-style sections, and code blocks of doctests."""

    def as_list(section: re.Match[str]) -> str:
        entries = re.sub(r"(?m)^    (\*{0,2}\w+(?:, \w+)*): ", r"- `\1`: ", section[2])
        return f"{section[1]}:\n\n" + re.sub(r"(?m)^    ", "- ", re.sub(r"\n {8}", " ", entries))

    text = re.sub(r"(?m)^(\w+):\n((?:    .*\n?)+)", as_list, inspect.cleandoc(docstring or ""))
    return re.sub(r"(?m)^>>> (?:.+\n)*.+", r"```text\n\g<0>\n```", text)


if __name__ == "__main__":
    PAGE.write_text(reference(), encoding="utf-8")
