"""Where the id of a context leads once the context is gone."""

from __future__ import annotations

from collections.abc import Container, Mapping


def resolve(context_id: int, present: Container[int], heirs: Mapping[int, int]) -> int:
    """Follow an id from heir to heir until it is that of a present context; 0 if it leads to none."""
    for _ in range(len(heirs) + 1):
        if context_id in present:
            return context_id
        if context_id not in heirs:
            break
        context_id = heirs[context_id]
    return 0
