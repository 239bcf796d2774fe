"""What the learner tells about a context and about a scene."""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple


class LabelProbability(NamedTuple):
    label: str
    probability: float


class ContextProbability(NamedTuple):
    id: int
    probability: float


NOT_SURE = ContextProbability(0, 0.0)


@dataclass(frozen=True)
class Context:
    """One hidden unit: a kind of place, or a group of them.

    Attributes:
        id: Above 0, and never given to another context.
        layer: 0 is the finest.
        parent: The more general context that holds this one, if there is one.
        name: `given_name`, or else the labels of `named_after`.
        given_name: What a user called it; empty if nobody did.
        objects: The most telling objects first, each with the probability of seeing it here.
        scenes: How many remembered scenes belong to it.
        named_after: Up to three telling labels. One is replaced only when another is twice as telling.
        anonymous: As `objects`, for the labels that the learner was told are anonymous.
    """

    id: int
    layer: int
    parent: int | None
    name: str
    given_name: str
    objects: tuple[LabelProbability, ...]
    scenes: int
    named_after: tuple[str, ...] = ()
    anonymous: tuple[LabelProbability, ...] = ()


@dataclass(frozen=True)
class Inference:
    """The context of one scene.

    Attributes:
        id: The likeliest of the finest contexts; 0 if no object of the scene has been learned.
        name: Its name.
        probability: That it is active. Two contexts can be, so this and `others` may add up to more than 1.
        ancestors: The contexts above it, from general to specific.
        others: Other likely contexts, likeliest first.
        expected: The ten likeliest objects that were not seen, likeliest first.
        out_of_place: Objects that were seen but belong elsewhere, each with its probability here.
        sure: The most specific of `id` and `ancestors` whose probability is 0.9 or more; id 0 if none is.
        because: Up to three of the objects that speak most for it.
        new_place: The probability of a place that has not been seen. The published machines give 0.
    """

    id: int = 0
    name: str = ""
    probability: float = 0.0
    ancestors: tuple[int, ...] = ()
    others: tuple[ContextProbability, ...] = ()
    expected: tuple[LabelProbability, ...] = ()
    out_of_place: tuple[LabelProbability, ...] = ()
    sure: ContextProbability = NOT_SURE
    because: tuple[str, ...] = ()
    new_place: float = 0.0
