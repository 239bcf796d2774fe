"""What a view is taken for."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, Generic, NamedTuple, TypeVar

Label = TypeVar("Label", str, int)


class Alternative(NamedTuple):
    """Another label that a view may have."""

    label: Any
    probability: float


@dataclass(frozen=True)
class Answer(Generic[Label]):
    """What a view shows. Inside the classifier, labels are category ids.

    Attributes:
        best_guess: The likeliest label; None if nothing comparable has been taught.
        known: Whether the learner stands by its best guess.
        confidence: Probability that the best guess is right, allowing for objects never taught.
        alternatives: The next likeliest labels, best first. In a tie, they begin with the best guess.
    """

    best_guess: Label | None
    known: bool
    confidence: float
    alternatives: tuple[Alternative, ...] = ()

    @property
    def label(self) -> Label | None:
        """The best guess if it is known, else None."""
        return self.best_guess if self.known else None

    @property
    def tied(self) -> bool:
        """Whether another label is about as likely as the best guess."""
        return any(other.label == self.best_guess for other in self.alternatives)

    @property
    def ranked(self) -> list[Alternative]:
        """The best guess, and then the other labels."""
        if self.tied or self.best_guess in (None, ""):
            return list(self.alternatives)
        return [Alternative(self.best_guess, self.confidence), *self.alternatives]
