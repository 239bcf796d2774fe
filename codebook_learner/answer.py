"""What `ObjectLearner.ask` returns."""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple


class Alternative(NamedTuple):
    """Another label that a view may have."""

    label: str
    probability: float


@dataclass(frozen=True)
class Answer:
    """What a view shows.

    Attributes:
        best_guess: The likeliest label; None if nothing comparable has been taught.
        known: Whether the learner stands by its best guess.
        confidence: Probability that the best guess is right, allowing for objects never taught.
        alternatives: The next likeliest labels, best first.
    """

    best_guess: str | None
    known: bool
    confidence: float
    alternatives: tuple[Alternative, ...] = ()

    @property
    def label(self) -> str | None:
        """The best guess if it is known, else None."""
        return self.best_guess if self.known else None
