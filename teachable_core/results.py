"""What the pipeline answers. The fields are those of the ROS messages and replies."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from codebook_learner import Answer
from context_learner.results import LabelProbability
from context_learner.scenes import State
from object_views import Box, Surface, View
from teachable_core.errors import ErrorCode, RequestError

ContextState = State


@dataclass(frozen=True)
class NamedObject:
    """An object in sight. `label` is empty unless `known`; `appearance_*` is without the context's prior.

    Attributes:
        box: Round the whole thing, as estimated, in the axes of its camera's points.
        groups: Those of its label, or without one those that it is sure to be in.
        kind_id: Shared by untaught things that look alike and keep being seen; else 0.
        shape: "cylinder" if the upright one in its box fits it better, or else "box".
        surface_id: Of what it stands on; 0 if it is held, or if that is not in sight.
    """

    id: int
    box: Box = field(repr=False, compare=False)
    supported: bool
    truncated: bool
    label: str
    known: bool
    best_guess: str
    confidence: float
    category_id: int
    appearance_label: str
    appearance_confidence: float
    appearance_category_id: int
    groups: tuple[str, ...] = field(default=(), kw_only=True)
    shape: str = field(default="box", kw_only=True)
    surface_id: int = field(default=0, kw_only=True)
    kind_id: int = field(default=0, kw_only=True)
    camera: str = field(default="", kw_only=True)


@dataclass(frozen=True)
class RecognizedObject(NamedObject):
    """An object in sight, with its points, colours and mask in `view`, and its `surface`."""

    view: View = field(repr=False, compare=False)
    surface: Surface | None = field(default=None, repr=False, compare=False)

    def moved(self, pose: np.ndarray | None) -> RecognizedObject:
        """Return it in the frame that a (4, 4) pose leads to, if there is one."""
        surface = self.surface and self.surface.moved(pose)
        return replace(self, box=self.box.moved(pose), view=self.view.moved(pose), surface=surface)

    @classmethod
    def unknown(cls, object_id: int, view: View) -> RecognizedObject:
        box = view.box or Box(np.zeros(3), np.eye(3), np.zeros(3))
        return cls(object_id, box, view.supported, view.truncated, "", False, "", 0.0, 0, "", 0.0, 0, view)


@dataclass(frozen=True)
class Taught:
    """Stored lessons that are one step of `undo`.

    Attributes:
        view_ids: Of each view that was given. `view_id` is the first.
        view_count: Of the label.
        previous_label: What a corrected view had been taken for.
        stored_as: The label that the first view was stored under before, if it was.
        changed: False if the memory said so already, as for a retry.
        warnings: That a view looks like another label's, or that the label nearly equals another.
        lesson_ids: The stored views that gave it `previous_label`. They have moved if that was a `mistake`.
    """

    label: str
    object_id: int
    view_ids: tuple[int, ...]
    view_count: int
    previous_label: str = ""
    stored_as: str = ""
    changed: bool = True
    warnings: tuple[str, ...] = ()
    lesson_ids: tuple[int, ...] = ()
    mistake: bool = False

    @property
    def view_id(self) -> int:
        return self.view_ids[0]

    @property
    def message(self) -> str:
        count = f"{self.label!r} has {counted(self.view_count, 'view')}."
        count = count if self.label else "What looks like this is ignored from now on."
        if not self.changed:
            return f"That view was stored already, so nothing changed. {count}"
        moved = [f"That view was moved from {self.stored_as!r}."] * (self.stored_as not in ("", self.label))
        if self.lesson_ids:
            lessons = f"{counted(len(self.lesson_ids), 'view')} taught as {self.previous_label!r}"
            advice = (
                f"Its name came from {lessons}. To move those too, repeat with `mistake` and `instead_of`."
            )
            moved = [f"Moved {lessons}."] if self.mistake else [*moved, advice]
        return " ".join([count, *moved, *self.warnings])


def counted(count: int, noun: str, plural: str = "") -> str:
    return f"{count} {noun if count == 1 else plural or noun + 's'}"


@dataclass(frozen=True)
class Imported:
    """Numbers of views.

    Attributes:
        conflicts: Kept as they are here, though the other memory says otherwise.
        relabelled: Their labels were changed there later than here.
        forgotten: By a sync.
        left_out: Forgotten here later than they were taught there.
        damaged: Left out, as they are damaged there.
    """

    added: int = 0
    already_stored: int = 0
    conflicts: int = 0
    relabelled: int = 0
    forgotten: int = 0
    left_out: int = 0
    damaged: int = 0

    @property
    def message(self) -> str:
        remedy = ["An import with `restore` brings forgotten views back."] * bool(self.left_out)
        return " ".join([self.summary, *self.warnings, *remedy])

    @property
    def summary(self) -> str:
        """What was taken over."""
        others = _sentences(
            (self.already_stored, "It had {} already."),
            (self.relabelled, "Relabelled {}."),
            (self.forgotten, "Forgot {}."),
        )
        return " ".join([f"Added {counted(self.added, 'view')}.", *others])

    @property
    def warnings(self) -> list[str]:
        """What was not."""
        return _sentences(
            (self.conflicts, "The file disagrees about {}, which did not change."),
            (self.left_out, "Left out {} forgotten here since."),
            (self.damaged, "Left out {} with damage in the file."),
        )


def _sentences(*counts: tuple[int, str]) -> list[str]:
    return [sentence.format(counted(count, "view")) for count, sentence in counts if count]


@dataclass(frozen=True)
class ViewInfo:
    """A stored view. `label` is empty for a thing to ignore. `time` is in seconds since 1970, or 0."""

    view_id: int
    label: str
    time: float
    self_taught: bool = False


@dataclass(frozen=True)
class LabelReview:
    """How well a label is taught.

    Attributes:
        needs_another_side: Its views are all nearly the same.
        confused_with: The labels that some of its views would be taken for, had they not been taught.
        confusion_rates: For each of those, the share of the views that were looked at.
    """

    label: str
    view_count: int
    needs_another_side: bool
    confused_with: tuple[str, ...]
    confusion_rates: tuple[float, ...] = ()

    @property
    def sentence(self) -> str:
        """Empty if nothing is amiss."""
        pairs = zip(self.confused_with, self.confusion_rates, strict=True)
        confused = [f"Taken for {label!r} in {rate:.0%} of its views." for label, rate in pairs]
        return " ".join(confused + ["Needs another side."] * self.needs_another_side)


@dataclass(frozen=True)
class ChangeInfo:
    """A change that `undo` can take back. No other gets its `id`. `time` is in seconds since 1970, or 0."""

    id: int
    description: str
    time: float


@dataclass(frozen=True)
class Recognition(Answer[str]):
    """The `Answer` to `ask`, with empty texts for None. A thing to ignore has a `confidence` alone.

    `lesson_ids` are the stored views that gave it `best_guess`, with those that were taught along with them.
    """

    best_guess: str
    object_id: int = 0
    view_id: int = 0
    lesson_ids: tuple[int, ...] = ()
    groups: tuple[str, ...] = ()

    @property
    def label(self) -> str:
        return super().label or ""

    @property
    def ignored(self) -> bool:
        return not self.best_guess and self.confidence > 0


class ContextMatch(NamedTuple):
    id: int
    name: str
    probability: float


NO_CONTEXT = ContextMatch(0, "", 0.0)


@dataclass(frozen=True)
class ContextInfo:
    """One learned context. Layer 0 is the finest, and `parent_id` is 0 at the top.

    Attributes:
        objects: Taught labels, and a detector's; the most telling first.
        untaught: Likewise, its anonymous kinds, whose ids are `kind_ids`, and its furniture.
        suggestion: A name such as "kitchen", from its furniture; or empty.
    """

    id: int
    name: str
    named: bool
    layer: int
    parent_id: int
    scenes: int
    objects: tuple[LabelProbability, ...]
    untaught: tuple[str, ...] = ()
    kind_ids: tuple[int, ...] = ()
    suggestion: str = ""


@dataclass(frozen=True)
class LikelyContext:
    """A context in which to look for a thing.

    Attributes:
        probability: That such a thing is there; 1 if a person made it its home.
        places: (3,) positions on the map: its homes there, and the middle of the things on each surface.
    """

    id: int
    name: str
    probability: float
    places: list[np.ndarray] = field(default_factory=list, compare=False)


@dataclass(frozen=True)
class Context:
    """The kind of place of a scene. `id` is 0 for none, and `ancestors` go from general to specific.

    Attributes:
        objects: The scene's taught labels, and a detector's.
        sure: The most specific of this context and its ancestors whose probability is 0.9 or more.
        untaught: The scene's anonymous kinds, such as "small red thing", and its furniture.
        because: Those of `objects` and `untaught` that speak most for this context.
        new_place: The probability of a place that has not been seen.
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
    untaught: tuple[str, ...] = ()
    because: tuple[str, ...] = ()
    new_place: float = 0.0


@dataclass(frozen=True)
class Scene:
    """What one frame showed, in the axes of its points."""

    objects: list[RecognizedObject]
    context: Context
    surfaces: list[Surface] = field(default_factory=list, compare=False)
    _explain: Callable[[], str] = field(default=str, repr=False, compare=False)

    @property
    def why_empty(self) -> str:
        """The cause and the remedy if there is no object. That takes as long as several frames."""
        return "" if self.objects else self._explain()


@dataclass(frozen=True)
class MapEntry:
    """A real thing, where it was last seen.

    Attributes:
        id: Lasting, and never given to another thing. It is not an id of `Scene.objects`.
        label: Empty for an unknown thing.
        confidence: In `label`, pooled over the sightings; 1 if a person said so.
        box: In the fixed frame.
        object_id: Its id in `Scene.objects` while it is `in_sight`, or else 0.
        last_seen: The stamp of the last frame that showed it.
        sightings: Frames that showed it.
        context_id: Of the place where it stands; 0 if that is not known.
        time: When it was last seen, in seconds since 1970 whatever the stamps say; 0 if that is not known.
        last_object_id: The id that it had then; 0 after a restart.
        shape, surface_id: As of an object in sight.
    """

    id: int
    label: str
    confidence: float
    box: Box = field(compare=False)
    in_sight: bool
    object_id: int
    last_seen: float
    sightings: int
    context_id: int
    time: float = field(compare=False)
    last_object_id: int = field(compare=False)
    shape: str = field(default="box", kw_only=True)
    surface_id: int = field(default=0, kw_only=True)

    @property
    def sentence(self) -> str:
        verb = "is in sight" if self.in_sight else "was last seen"
        return f"{self.label!r} {verb} at {in_metres(self.box.center)}."


@dataclass(frozen=True)
class MisplacedEntry(MapEntry):
    """A thing that is not where it belongs.

    Attributes:
        belongs_in: The id of a context; 0 if none is known.
        home: (3,) position in the fixed frame to take it to, where known.
        new_here: It was taught, but had not been part of any place.
    """

    belongs_in: int
    belongs_in_name: str
    home: np.ndarray | None = field(compare=False)
    new_here: bool

    @property
    def sentence(self) -> str:
        parts = [f"in {self.belongs_in_name!r}"] if self.belongs_in else []
        parts += [] if self.home is None else [f"at {in_metres(self.home)}"]
        verdict = "is new here" if self.new_here else f"belongs {', '.join(parts) or 'elsewhere'}"
        return f"{self.label!r} at {in_metres(self.box.center)} {verdict}."


@dataclass(frozen=True, eq=False)
class HomeInfo:
    """Where a person said that things of a label belong.

    Attributes:
        context_id: 0 for none.
        position: (3,) or None. For a home on a surface, the middle of that.
        surface: The name of that surface, or empty.
    """

    label: str
    context_id: int
    position: np.ndarray | None
    surface: str = ""


class NotLocatedError(RequestError):
    """The `RequestError` of `locate` for a thing that is not on the map. `homes` tells where it belongs."""

    def __init__(self, code: ErrorCode, message: str, homes: list[HomeInfo]) -> None:
        super().__init__(code, message)
        self.homes = homes


@dataclass(frozen=True, eq=False)
class MapOverview:
    """All that a drawing of the map needs. The two positions are None while no frame with a pose comes."""

    entries: list[MapEntry]
    homes: list[HomeInfo]
    camera: np.ndarray | None
    looking_at: np.ndarray | None
    surfaces: list[Surface] = field(default_factory=list)


def in_metres(point: np.ndarray) -> str:
    return f"({', '.join(f'{round(value, 2) + 0:.2f}' for value in point.tolist())})"
