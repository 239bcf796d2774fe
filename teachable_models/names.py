"""The list of names that suggestions come from."""

from __future__ import annotations

import codecs
import re
import unicodedata
from pathlib import Path
from typing import NamedTuple

from teachable_models.interface import MAX_TEXT_LENGTH

HOUSEHOLD_NAMES = Path(__file__).with_name("household_names.txt")
MAX_NAMES = 5000
"""Each new one takes a CPU about 0.1 s, once."""
_LINE = re.compile(r"(?P<text>[^|\0]+?)( ?\| ?(?P<size>\d+([.,]\d+)?) ?cm)?( ?\| ?(?P<common>common))?")


class Name(NamedTuple):
    """A kind of thing. `size` is its usual longest side in metres, or 0 for any."""

    text: str
    size: float = 0.0
    common: bool = False


def read_names(path: str | Path = "") -> list[Name]:
    """Read lines such as `mug` or `mug | 12 cm | common`. A line that begins with # is a comment."""
    path = Path(path).expanduser() if path else HOUSEHOLD_NAMES
    data = path.read_bytes()
    try:
        text = data.decode(
            "utf-16" if data[:2] in (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE) else "utf-8-sig"
        )
    except UnicodeError as error:
        raise ValueError(f"{path} is not UTF-8 text. Save it as that, with one name a line.") from error
    lines = (" ".join(line.split()) for line in unicodedata.normalize("NFC", text).splitlines())
    parsed = (_parsed(line, path) for line in lines if line and not line.startswith("#"))
    names = list({name.text: name for name in parsed}.values())
    if not 0 < len(names) <= MAX_NAMES:
        raise ValueError(f"{path} has {len(names)} names. Give 1 to {MAX_NAMES}, one a line.")
    return names


def _parsed(line: str, path: Path) -> Name:
    if not (parts := _LINE.fullmatch(line)) or len(parts["text"]) > MAX_TEXT_LENGTH:
        raise ValueError(
            f"{path}: cannot read {line[:60]!r}. Give lines such as `mug` or `mug | 12 cm | common`."
        )
    return Name(parts["text"], float((parts["size"] or "0").replace(",", ".")) / 100, bool(parts["common"]))
