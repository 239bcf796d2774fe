"""What a user may choose about learning objects."""

from dataclasses import dataclass
from typing import Annotated, Literal

MIN_WORDS = 16
MAX_WORDS = 1024


@dataclass(frozen=True)
class ObjectSettings:
    """Settings of the codebook and the recognizer."""

    method: Annotated[
        Literal["default", "paper"],
        "Ours, or that of Oliveira et al. behind a duplicate filter and a release gate.",
    ] = "default"
    max_words: Annotated[int, "Most visual words that the codebook keeps, over all cues."] = 224
    known_threshold: Annotated[
        float, "An object is known from this probability, 0 to 1, of being a taught one."
    ] = 0.5

    def __post_init__(self) -> None:
        if self.method not in ("default", "paper"):
            raise ValueError(f"method must be 'default' or 'paper', not {self.method!r}")
        if not isinstance(self.max_words, int) or not MIN_WORDS <= self.max_words <= MAX_WORDS:
            raise ValueError(
                f"max_words must be a whole number from {MIN_WORDS} to {MAX_WORDS}, not {self.max_words!r}"
            )
        if not isinstance(self.known_threshold, int | float) or not 0 <= self.known_threshold <= 1:
            raise ValueError(f"known_threshold must be from 0 to 1, not {self.known_threshold!r}")
