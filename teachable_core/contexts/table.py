"""What the contexts and the object map tell each other."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field

from teachable_core.errors import ErrorCode, RequestError
from teachable_core.results import ContextInfo


@dataclass(frozen=True)
class ContextTable:
    """The contexts of one memory.

    Attributes:
        contexts: By id, the finest first.
        successors: For each id that a context once had, the context that stands for it now.
    """

    contexts: Mapping[int, ContextInfo] = field(default_factory=dict)
    successors: Mapping[int, int] = field(default_factory=dict)

    def resolve(self, context_id: int) -> int:
        """Return the id that a context has now; 0 if there is none."""
        context_id = self.successors.get(context_id, context_id)
        return context_id if context_id in self.contexts else 0

    def get(self, context_id: int) -> ContextInfo:
        """Return the context of an id as a user gave it, or refuse it."""
        if not self.resolve(context_id):
            raise RequestError(
                ErrorCode.UNKNOWN_ID, f"There is no context {context_id!r}. Give an id from list_contexts."
            )
        return self.contexts[self.resolve(context_id)]

    def listed(self, context_id: int = 0) -> list[ContextInfo]:
        """Return all contexts, or the one of an id."""
        return [self.get(context_id)] if context_id else list(self.contexts.values())

    def above(self, context: ContextInfo) -> list[ContextInfo]:
        """Return its parent, that one's parent, and so on."""
        parent = self.contexts.get(context.parent_id)
        return [parent, *self.above(parent)] if parent else []

    def is_part_of(self, context_id: int, whole_id: int) -> bool:
        """Whether a context is another, lies below it, or was given the same name."""
        if not (self.resolve(context_id) and self.resolve(whole_id)):
            return False
        context, whole = self.get(context_id), self.get(whole_id)
        return any(
            part.id == whole.id or (part.named and whole.named and part.name == whole.name)
            for part in (context, *self.above(context))
        )


@dataclass(frozen=True)
class Surroundings:
    """What the map adds to a scene.

    Attributes:
        memory_id: Names the memory that the category ids belong to.
        nearby: The categories that are remembered near the camera.
        homes: The context of each category to which a person gave a home.
    """

    memory_id: str = ""
    nearby: frozenset[int] = frozenset()
    homes: Mapping[int, int] = field(default_factory=dict)
