"""Parts that several replies have. The page's `types.d.ts` describes them."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Any

from teachable.results import LabelProbability

Reply = dict[str, Any]

_MOST_GUESSES, _LEAST_PROBABILITY = 3, 0.1


def outcome(message: str, warnings: Sequence[str] = (), view_id: int = 0) -> Reply:
    return {"message": message, "warnings": warnings, "view_id": view_id, "undo": None}


def guesses(ranked: Iterable[LabelProbability], least: float = _LEAST_PROBABILITY) -> list[Reply]:
    likely = [{"label": label, "probability": float(p)} for label, p in ranked if p >= least]
    return likely[:_MOST_GUESSES]


def counted(count: int, noun: str) -> str:
    return f"{count} {noun}{'s' * (count != 1)}"
