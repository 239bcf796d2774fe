"""What the memory keeps of a lesson, and which categories there are."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from object_views import View
from teachable_core.config.limits import clean_label
from teachable_core.errors import ErrorCode, RequestError, suggestion


class Lesson(NamedTuple):
    """A stored view with its label. Lessons are numbered in the order in which they came to this memory."""

    number: int
    label: str
    view_id: int
    view: View


class Place(NamedTuple):
    """The centre of an object, in metres in the coordinate frame of that name."""

    frame: str
    position: tuple[float, ...]


class Origin(NamedTuple):
    """When, by which memory's robot and where a view was taught. Format 1 kept none of it."""

    time: float | None
    robot: str | None
    place: Place | None


class ViewRow(NamedTuple):
    """A row of `views`. It goes from one memory to another as it is."""

    view_id: int
    rounded_id: int | None
    time: float | None
    robot: str | None
    place: str | None
    arrays: bytes


class Labelling(NamedTuple):
    """What was last said about a view. Of two, the one with the greater `rank` stands.

    Attributes:
        label: None for a forgotten view, and empty for a thing to ignore.
        position: In the order of teaching.
        clock: When the view was last taught, corrected or forgotten, or that was undone.
        rename_clock: When its category was renamed since. So a rename brings back no forgotten view, and
            takes back no correction, that its robot had not heard of.
        corrected: 1 for a correction, which outweighs the earlier lessons that look the same.
    """

    label: str | None
    position: int
    clock: int
    rename_clock: int
    corrected: int

    @property
    def rank(self) -> tuple[int, int, bool, str, int]:
        return self.clock, self.rename_clock, self.label is None, self.label or "", self.position


class Group(NamedTuple):
    """A kind of thing. Its members are labels, taught or not, and other groups."""

    name: str
    members: tuple[str, ...]


@dataclass(frozen=True)
class CategoryTable:
    """The categories of one memory, by their permanent ids.

    Attributes:
        memory_id: Names the memory that the ids belong to.
        labels: The label of each category that exists.
        view_counts: How many views each has.
        successors: For a category that was merged away, the one that holds its views now.
        last_lesson: Number of the newest stored view.
    """

    memory_id: str = ""
    labels: Mapping[int, str] = field(default_factory=dict)
    view_counts: Mapping[int, int] = field(default_factory=dict)
    successors: Mapping[int, int] = field(default_factory=dict)
    last_lesson: int = 0
    groups: tuple[Group, ...] = ()

    @cached_property
    def ids(self) -> dict[str, int]:
        return {label: category for category, label in self.labels.items()}

    def counts_by_label(self) -> dict[str, int]:
        return {label: self.view_counts[category] for label, category in sorted(self.ids.items())}

    def knows(self, name: str) -> bool:
        """Tell whether a name as a user typed it is a label or a group."""
        return bool(name) and ((name := clean_label(name)) in self.ids or name in self.within)

    def members(self, name: str) -> set[str]:
        """Return a label as a user typed it, with all that is in the group of that name."""
        return {name := clean_label(name), *self.within.get(name, ())}

    def id_of(self, label: str) -> int:
        """Return the id of a label as a user typed it, or refuse it as never taught."""
        label = clean_label(label)
        if label not in self.ids:
            hint = suggestion(label, [*self.ids, *self.within]) or " Teach it first."
            raise RequestError(ErrorCode.UNKNOWN_LABEL, f"{label!r} has not been taught.{hint}")
        return self.ids[label]

    @cached_property
    def within(self) -> dict[str, set[str]]:
        """All that is in each group, at any depth."""
        members, within = dict(self.groups), {}
        for name in members:
            within[name], waiting = set[str](), [name]
            while waiting:
                new = set(members.get(waiting.pop(), ())) - within[name]
                within[name] |= new
                waiting += new
        return within

    def ids_of(self, name: str) -> set[int]:
        """Return the id of a label, or those of a group's taught members."""
        if (name := clean_label(name)) not in self.within:
            return {self.id_of(name)}
        if ids := {self.ids[label] for label in (name, *self.within[name]) if label in self.ids}:
            return ids
        raise RequestError(
            ErrorCode.UNKNOWN_LABEL, f"No member of {name!r} has been taught. Teach one first."
        )

    def groups_of(self, probabilities: Mapping[str, float], least: float) -> tuple[str, ...]:
        """Return the groups whose labels together have the probability `least`."""
        shares = {
            name: sum(p for label, p in probabilities.items() if label in inside)
            for name, inside in self.within.items()
        }
        return tuple(name for name, share in shares.items() if share >= least)
