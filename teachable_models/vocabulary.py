"""The names that suggestions come from, and descriptions, compared with pictures in SigLIP's space."""

from __future__ import annotations

import codecs
import re
import unicodedata
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from teachable_models.embedders import Siglip
from teachable_models.weights import cached_folder, digest

HOUSEHOLD_NAMES = Path(__file__).with_name("household_names.txt")
MAX_TEXT_LENGTH = 200
"""Characters of a description or a name. SigLIP reads no more than about that."""
MAX_NAMES = 5000
"""Each new one takes a CPU about 0.1 s, once."""
_LINE = re.compile(r"(?P<text>[^|\0]+?)( ?\| ?(?P<size>\d+([.,]\d+)?) ?cm)?( ?\| ?(?P<common>common))?")
SUGGESTIONS = 5
SHARPNESS = 117.0
"""Log odds for each unit of cosine: the temperature that SigLIP learned."""
COMMON = 3.0
"""Log odds in favour of a name that is marked as common."""
LARGER, SMALLER = 0.3, 0.45
"""Deviations of the logarithm of a thing's size from its name's. It looks smaller where part is hidden."""
WRONG_SIZE, ANY_SIZE = 5.0, 1.0
"""The most log odds that a size counts against a name, since toys exist; and those of a name without one."""
LEAST_LOG_ODDS = -3.5
"""A description fits a thing from these log odds, as one more common name against all the others."""
Progress = Callable[[Sequence[str], str], Iterable[str]]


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


def prompt(text: str) -> str:
    words = text.replace("_", " ").lower().split()
    has_article = words[:1] in (["a"], ["an"], ["the"], ["my"], ["some"], ["something"])
    return " ".join(["a photo of" if has_article else "a photo of a", *words])


class Vocabulary:
    """A list of names with their embeddings, which are cached on disk."""

    def __init__(self, names: Sequence[Name], siglip: Siglip, progress: Progress) -> None:
        self.names, self._siglip = names, siglip
        prompts = [prompt(name.text) for name in names]

        def save(folder: Path) -> None:
            np.save(
                folder / "names.npy", [siglip.embed_text(p) for p in progress(prompts, "Reading the names")]
            )

        folder = cached_folder(f"names-{digest(siglip.weights.id, prompts)}", save)
        self._embeddings = np.load(folder / "names.npy")
        self._sizes = np.array([name.size or np.nan for name in names])
        self._priors = COMMON * np.array([name.common for name in names])

    def suggest(self, picture: np.ndarray, size: float, count: int = SUGGESTIONS) -> list[tuple[str, float]]:
        """Return the likeliest names for a picture's embedding, given that it shows one of them."""
        log_odds = SHARPNESS * self._embeddings @ picture + self._priors
        if size > 0:
            ratios = np.log(size / self._sizes)
            misfits = np.minimum((ratios / np.where(ratios > 0, LARGER, SMALLER)) ** 2 / 2, WRONG_SIZE)
            log_odds -= np.nan_to_num(misfits, nan=ANY_SIZE)
        odds = np.exp(log_odds - log_odds.max())
        return [(self.names[i].text, float(odds[i] / odds.sum())) for i in np.argsort(-odds)[:count]]

    def match(self, text: str, pictures: np.ndarray) -> list[int]:
        """Return the rows of (N, D) `pictures` that fit a description, best first.

        A cosine alone says little, since a blurred picture is far from every text. So the names compete.
        """
        own = SHARPNESS * pictures @ self._siglip.embed_text(prompt(text)) + COMMON
        log_odds = own - np.logaddexp.reduce(SHARPNESS * pictures @ self._embeddings.T + self._priors, axis=1)
        return [int(row) for row in np.argsort(-log_odds) if log_odds[row] > LEAST_LOG_ODDS]
