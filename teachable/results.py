"""What the pipeline answers. The fields are those of the ROS messages and replies."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import NamedTuple

from context_learner.results import LabelProbability
from context_learner.scenes.follower import State
from object_views import Box, View


@dataclass(frozen=True)
class RecognizedObject:
    """An object in sight. `label` is empty unless `known`; `appearance_*` is without the context's prior."""

    id: int
    label: str
    known: bool
    best_guess: str
    confidence: float
    category_id: int
    appearance_label: str
    appearance_confidence: float
    appearance_category_id: int
    view: View = field(repr=False, compare=False)

    @property
    def box(self) -> Box:
        assert self.view.box is not None
        return self.view.box

    @property
    def supported(self) -> bool:
        return self.view.supported

    @property
    def truncated(self) -> bool:
        return self.view.truncated


@dataclass(frozen=True)
class Taught:
    """A stored lesson.

    Attributes:
        view_count: Of its label.
        previous_label: What a corrected view had been taken for.
        stored_as: The label that this very view was stored under before, if it was.
        changed: False if the memory said so already, as for a retry.
    """

    label: str
    object_id: int
    view_id: int
    view_count: int
    previous_label: str
    stored_as: str
    changed: bool = True

    @property
    def message(self) -> str:
        count = f"{self.label!r} has {self.view_count} view{'s' * (self.view_count != 1)}."
        if not self.changed:
            return f"That view was stored already, so nothing changed. {count}"
        moved = self.stored_as not in ("", self.label)
        return f"That view was moved from {self.stored_as!r}. {count}" if moved else count


@dataclass(frozen=True)
class ChangeInfo:
    """A change that `undo` can take back. No other gets its `id`. `time` is in seconds since 1970, or 0."""

    id: int
    description: str
    time: float


@dataclass(frozen=True)
class Recognition:
    """The answer to `ask`. `label` is empty unless `known`."""

    object_id: int
    view_id: int
    label: str
    known: bool
    best_guess: str
    confidence: float
    alternatives: tuple[LabelProbability, ...]


ContextState = State


class ContextMatch(NamedTuple):
    id: int
    name: str
    probability: float


@dataclass(frozen=True)
class ContextInfo:
    """One learned context. Layer 0 is the finest, and `parent_id` is 0 at the top."""

    id: int
    name: str
    named: bool
    layer: int
    parent_id: int
    scenes: int
    objects: tuple[LabelProbability, ...]


@dataclass(frozen=True)
class Context:
    """The kind of place of a scene. `id` is 0 for none, and `ancestors` go from general to specific."""

    state: ContextState
    id: int = 0
    name: str = ""
    probability: float = 0.0
    ancestors: tuple[ContextInfo, ...] = ()
    alternatives: tuple[ContextMatch, ...] = ()
    objects: tuple[str, ...] = ()
    expected: tuple[LabelProbability, ...] = ()
    out_of_place: tuple[LabelProbability, ...] = ()


@dataclass(frozen=True)
class Scene:
    """What one frame showed."""

    objects: list[RecognizedObject]
    context: Context
