"""What the memory keeps of a lesson."""

from __future__ import annotations

from typing import NamedTuple

from object_views import View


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
    checksum: int | None
    arrays: bytes


class Labelling(NamedTuple):
    """What was last said about a view. Of two, the one with the greater `rank` stands.

    Attributes:
        label: None for a forgotten view, and empty for a thing to ignore.
        position: In the order of teaching, in which a later lesson outweighs one that looks the same.
        clock: When the view was last taught, corrected or forgotten, or that was undone.
        rename_clock: When its category was renamed since. So a rename brings back no forgotten view, and
            takes back no correction, that its robot had not heard of.
    """

    label: str | None
    position: int
    clock: int
    rename_clock: int

    @property
    def rank(self) -> tuple[int, int, bool, str, int]:
        return self.clock, self.rename_clock, self.label is None, self.label or "", self.position
