"""What the pipeline answers. The fields are those of the ROS messages and replies."""

from __future__ import annotations

from collections.abc import Callable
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
        warnings: That the view looks like another label's, or that the label nearly equals another.
    """

    label: str
    object_id: int
    view_id: int
    view_count: int
    previous_label: str
    stored_as: str
    changed: bool = True
    warnings: tuple[str, ...] = ()

    @property
    def message(self) -> str:
        count = _count_sentence(self.label, self.view_count)
        if not self.changed:
            return f"That view was stored already, so nothing changed. {count}"
        moved = [f"That view was moved from {self.stored_as!r}."] * (self.stored_as not in ("", self.label))
        return " ".join([*moved, count, *self.warnings])


@dataclass(frozen=True)
class TaughtViews:
    """Several lessons that are one step of `undo`. The fields are as in `Taught`."""

    label: str
    view_ids: tuple[int, ...]
    view_count: int
    warnings: tuple[str, ...] = ()

    @property
    def message(self) -> str:
        return " ".join([_count_sentence(self.label, self.view_count), *self.warnings])


def _count_sentence(label: str, count: int) -> str:
    if not label:
        return "What looks like this is ignored from now on."
    return f"{label!r} has {count} view{'s' * (count != 1)}."


@dataclass(frozen=True)
class ViewInfo:
    """A stored view. `label` is empty for a thing to ignore. `time` is in seconds since 1970, or 0."""

    view_id: int
    label: str
    time: float


@dataclass(frozen=True)
class LabelReview:
    """How well a label is taught.

    Attributes:
        needs_another_side: Its views are all nearly the same.
        confused_with: The labels that some of its views would be taken for, had they not been taught.
    """

    label: str
    view_count: int
    needs_another_side: bool
    confused_with: tuple[str, ...]


@dataclass(frozen=True)
class ChangeInfo:
    """A change that `undo` can take back. No other gets its `id`. `time` is in seconds since 1970, or 0."""

    id: int
    description: str
    time: float


@dataclass(frozen=True)
class Recognition:
    """The answer to `ask`. `label` is empty unless `known`. A thing to ignore has a `confidence` alone."""

    object_id: int
    view_id: int
    label: str
    known: bool
    best_guess: str
    confidence: float
    alternatives: tuple[LabelProbability, ...]

    @property
    def ignored(self) -> bool:
        return not self.best_guess and self.confidence > 0


ContextState = State


class ContextMatch(NamedTuple):
    id: int
    name: str
    probability: float


NO_CONTEXT = ContextMatch(0, "", 0.0)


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
    """The kind of place of a scene. `id` is 0 for none, and `ancestors` go from general to specific.

    `sure` is the most specific of this context and its ancestors whose probability is 0.9 or more.
    """

    state: ContextState
    id: int = 0
    name: str = ""
    probability: float = 0.0
    ancestors: tuple[ContextInfo, ...] = ()
    alternatives: tuple[ContextMatch, ...] = ()
    objects: tuple[str, ...] = ()
    expected: tuple[LabelProbability, ...] = ()
    out_of_place: tuple[LabelProbability, ...] = ()
    sure: ContextMatch = NO_CONTEXT


@dataclass(frozen=True)
class Scene:
    """What one frame showed."""

    objects: list[RecognizedObject]
    context: Context
    _explain: Callable[[], str] = field(default=str, repr=False, compare=False)

    @property
    def why_empty(self) -> str:
        """The cause and the remedy if there is no object. That takes as long as several frames."""
        return "" if self.objects else self._explain()
