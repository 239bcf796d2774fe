"""What all readers share: their error, folder listings, text files, options and optional libraries."""

from __future__ import annotations

import csv
import importlib
import json
import math
import re
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from types import ModuleType
from typing import Any

import yaml

YAML_SUFFIXES = (".yaml", ".yml")
OPEN3D_SYSTEM_PACKAGES = "libusb-1.0-0 libegl1 libgl1 libgomp1"

_NUMBER = re.compile(r"[-+]?\d*[.,]?\d*(e[-+]?\d+)?", re.IGNORECASE)


class ReadError(ValueError):
    """A file cannot be used. The message starts with its path."""

    def __init__(self, path: Path, problem: str) -> None:
        super().__init__(path, problem)

    def __str__(self) -> str:
        return "{}: {}".format(*self.args)


@contextmanager
def blaming(path: Path) -> Iterator[None]:
    """Name `path` in any ValueError that does not name a file yet."""
    try:
        yield
    except ReadError:
        raise
    except ValueError as error:
        raise ReadError(path, str(error)) from error


def natural_order(name: str) -> tuple[list[str | int], str]:
    """A sort key that puts "frame2" before "frame10"."""
    parts = re.split(r"(\d+)", name.casefold())
    return [int(part) if index % 2 else part for index, part in enumerate(parts)], name


def entries(folder: Path) -> list[Path]:
    """What is in a folder, in natural order, without hidden files such as macOS's "._" copies."""
    visible = (path for path in folder.iterdir() if not path.name.startswith("."))
    return sorted(visible, key=lambda path: natural_order(path.name))


def read_text(path: Path, errors: str = "strict") -> str:
    content = path.read_bytes()
    try:
        return content.decode(json.detect_encoding(content), errors)
    except UnicodeDecodeError as error:
        raise ReadError(path, f"is not UTF-8 text ({error.reason}); save it as UTF-8") from None


def read_mapping(path: Path, example: str) -> dict[Any, Any]:
    """Read a JSON object, or the first document of a YAML file."""
    is_yaml = path.suffix.lower() in YAML_SUFFIXES
    content = re.sub(r"\A%YAML:", "#", read_text(path, "replace"))  # As OpenCV begins it.
    try:
        mapping = next(yaml.load_all(content, yaml.BaseLoader), None) if is_yaml else json.loads(content)
    except (ValueError, RecursionError, yaml.YAMLError) as error:
        kind = "YAML" if is_yaml else "JSON"
        raise ReadError(path, f"not {kind} ({error}); it should look like {example}") from error
    if not isinstance(mapping, dict):
        raise ReadError(path, f"should be one {'mapping' if is_yaml else 'JSON object'}, such as {example}")
    return mapping


def read_rows(path: Path, columns: str) -> list[list[Any]]:
    """Read a table as TUM, NumPy or a spreadsheet writes it. All `columns` but "filename" are numbers.

    A heading that names the columns gives their order. Titles and comments are skipped.
    """
    names, rows, lines = columns.split(), [], read_text(path, "replace").splitlines()
    start = next((at for at, line in enumerate(lines) if re.match(r"""[\s,;"']*[-+]?\.?\d""", line)), None)
    if start is None:
        raise ReadError(path, f"lists nothing; each line should be {columns!r}")
    splits = {each: _cells(lines[start], each) for each in ";\t ,"}
    fitting = (
        each for each, cells in splits.items() if len(cells) >= len(names) and _NUMBER.fullmatch(cells[0])
    )
    delimiter = next(fitting, " ")
    headings = (_cells(line.lower().replace("#", ""), delimiter) for line in lines[:start])
    order = next((heading for heading in headings if {*names} <= {*heading}), names)
    for number, line in enumerate(lines[start:], start + 1):
        if (cells := _cells(line, delimiter)) not in ([], order):
            try:
                row = dict(zip(order, cells, strict=len(order) == len(names)))
                rows.append(
                    [row[key] if key == "filename" else float(row[key].replace(",", ".")) for key in names]
                )
            except (ValueError, KeyError):
                raise ReadError(path, f"line {number} should be {columns!r}, and is {line[:80]!r}") from None
    return rows


def _cells(line: str, delimiter: str) -> list[str]:
    line = line.partition("#")[0].replace("\t", " " if delimiter == " " else "\t").replace("\0", "")[:10_000]
    cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])
    return [text for cell in cells if (text := cell.strip(" \xa0,'"))]


def require(module: str, purpose: str, package: str = "") -> ModuleType:
    """Import `module`, or raise an ImportError that says how to get it."""
    package = package or module.partition(".")[0]
    try:
        return importlib.import_module(module)
    except ModuleNotFoundError as error:
        raise ImportError(
            f"{purpose} needs {package} ({error}). Install it with: {sys.executable} -m pip install {package}"
            "\nBeside a ROS installation, follow docs/install.md instead, which keeps its NumPy."
        ) from error
    except (ImportError, OSError) as error:
        if package != "open3d":
            raise
        raise ImportError(
            f"{purpose} needs open3d, which does not load ({error}). "
            f"Install its system libraries with: sudo apt install {OPEN3D_SYSTEM_PACKAGES}"
        ) from error


@dataclass(frozen=True)
class ReadOptions:
    """All are optional.

    Attributes:
        topic: The cloud or depth topic of a bag that has several equally good ones.
        rate: Frames a second of files that carry no time.
        camera: The file with the intrinsics of depth images, if it is not beside them.
        depth_scale: The unit of depth and clouds: 0.001, or 1000, for millimetres.
        fixed_frame: The frame of a bag's TF, with z up, in which poses are given.
        sensor_frame: The frame of a bag's TF at which the sensor of its clouds is.
        viewpoint: (3,) position of the sensor in the clouds' axes, in metres.
        up: (3,) direction opposite to gravity in the frames' axes.
    """

    topic: str | None = None
    rate: float | None = None
    camera: str | Path | None = None
    depth_scale: float | None = None
    fixed_frame: str | None = None
    sensor_frame: str | None = None
    viewpoint: Sequence[float] | None = None
    up: Sequence[float] | None = None

    def __post_init__(self) -> None:
        for name, value in (("rate", self.rate), ("depth_scale", self.depth_scale)):
            if value is not None and not 0 < value < math.inf:
                raise ValueError(f"{name} must be a number above 0, got {value!r}")
