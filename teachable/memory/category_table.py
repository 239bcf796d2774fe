"""Which categories there are."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property

from teachable.errors import ErrorCode, RequestError, suggestion
from teachable.memory.labels import clean_label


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

    @cached_property
    def ids(self) -> dict[str, int]:
        return {label: category for category, label in self.labels.items()}

    def counts_by_label(self) -> dict[str, int]:
        return {label: self.view_counts[category] for label, category in sorted(self.ids.items())}

    def id_of(self, label: str) -> int:
        """Return the id of a label as a user typed it, or refuse it as never taught."""
        label = clean_label(label)
        if label not in self.ids:
            hint = suggestion(label, self.ids) or " Teach it first."
            raise RequestError(ErrorCode.UNKNOWN_LABEL, f"{label!r} has not been taught.{hint}")
        return self.ids[label]
