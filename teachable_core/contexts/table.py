"""What the contexts and the object map tell each other."""

from __future__ import annotations

import secrets
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field

import numpy as np

from teachable_core.errors import ErrorCode, RequestError
from teachable_core.memory.database import Arrays
from teachable_core.results import ContextInfo


@dataclass(frozen=True)
class ContextTable:
    """The contexts of one memory.

    Attributes:
        contexts: By id, the finest first.
        successors: For each id that a context once had, the context that stands for it now.
        marks: Of `ContextMarks`, by id.
    """

    contexts: Mapping[int, ContextInfo] = field(default_factory=dict)
    successors: Mapping[int, int] = field(default_factory=dict)
    marks: Mapping[int, int] = field(default_factory=dict)

    def key_of(self, context_id: int) -> int:
        """Return the number by which another file refers to a context; 0 if there is no such context."""
        return self.marks[context_id] << 32 | context_id if context_id in self.marks else 0

    def id_of(self, key: int) -> int:
        """Return the id that the context of a key has now; 0 if it is gone, or was never one of these."""
        context_id = key % 2**32
        return self.resolve(context_id) if self.key_of(context_id) == key else 0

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


class ContextMarks:
    """Gives each id a random mark, by which the map knows its context from another that has the id later."""

    def __init__(self, state: Arrays | None) -> None:
        self._marks: dict[int, int] = dict(state["marks"].tolist()) if state else {}
        self._forgotten: dict[int, int] = dict(state["forgotten"].tolist()) if state else {}
        self._unmarked = not state  # Maps of format 2 refer to the plain ids of the contexts so far.

    def of(self, contexts: Collection[int], former: Collection[int]) -> dict[int, int]:
        """Return the marks of these ids, but none for a context that has gone with its objects."""
        for key in {*contexts, *former} - self._marks.keys():
            self._marks[key] = 0 if self._unmarked else secrets.randbits(32)
        self._unmarked = False
        self._forgotten = {key: was for key, was in self._forgotten.items() if was not in contexts}
        return {key: mark for key, mark in self._marks.items() if key not in self._forgotten}

    def before_forgetting(self, resolve: Callable[[int], int]) -> None:
        """The id of a context that goes then leads to some other, which must not become anything's home."""
        self._forgotten = {key: resolve(key) for key in self._marks} | self._forgotten

    def state(self) -> Arrays:
        pairs = {"marks": self._marks, "forgotten": self._forgotten}
        return {name: np.array(list(each.items()), np.int64) for name, each in pairs.items()}


@dataclass(frozen=True)
class Surroundings:
    """What the map adds to a scene.

    Attributes:
        memory_id: Names the memory that the category ids belong to.
        nearby: The categories that are remembered near the camera.
        homes: The categories to which a person gave a home, once for each.
        home_contexts: The context of each of those.
    """

    memory_id: str = ""
    nearby: frozenset[int] = frozenset()
    homes: tuple[int, ...] = ()
    home_contexts: tuple[int, ...] = ()
