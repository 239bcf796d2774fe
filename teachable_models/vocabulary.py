"""Names and descriptions, compared with pictures in SigLIP's space."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

import numpy as np

from teachable_models.cache import cached_folder, digest
from teachable_models.names import Name
from teachable_models.siglip import Siglip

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

    def suggest(self, picture: np.ndarray, size: float) -> list[tuple[str, float]]:
        """Return the likeliest names for a picture's embedding, given that it shows one of them."""
        log_odds = SHARPNESS * self._embeddings @ picture + self._priors
        if size > 0:
            ratios = np.log(size / self._sizes)
            misfits = np.minimum((ratios / np.where(ratios > 0, LARGER, SMALLER)) ** 2 / 2, WRONG_SIZE)
            log_odds -= np.nan_to_num(misfits, nan=ANY_SIZE)
        odds = np.exp(log_odds - log_odds.max())
        return [(self.names[i].text, float(odds[i] / odds.sum())) for i in np.argsort(-odds)[:SUGGESTIONS]]

    def match(self, text: str, pictures: np.ndarray) -> list[int]:
        """Return the rows of (N, D) `pictures` that fit a description, best first.

        A cosine alone says little, since a blurred picture is far from every text. So the names compete.
        """
        own = SHARPNESS * pictures @ self._siglip.embed_text(prompt(text)) + COMMON
        log_odds = own - np.logaddexp.reduce(SHARPNESS * pictures @ self._embeddings.T + self._priors, axis=1)
        return [int(row) for row in np.argsort(-log_odds) if log_odds[row] > LEAST_LOG_ODDS]
