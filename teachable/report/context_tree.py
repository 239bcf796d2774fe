"""A memory's contexts, nested from general to specific."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

from context_learner import ContextSettings
from teachable.memory.category_table import CategoryTable
from teachable.recognition.stored_contexts import StoredContexts
from teachable.results import ContextInfo


class ContextNode(NamedTuple):
    context: ContextInfo
    children: list[ContextNode]


def read_contexts(folder: Path, table: CategoryTable, settings: ContextSettings) -> list[ContextInfo]:
    """The stored contexts under today's labels, also those that changed while `context_node` was down."""
    with closing(StoredContexts(folder, settings, read_only=True)) as stored:
        stored.follow(table)
        return stored.list_contexts()


def context_tree(contexts: Sequence[ContextInfo]) -> list[ContextNode]:
    """The contexts that have no parent, with those below them; on each level the most seen comes first."""
    nodes = {context.id: ContextNode(context, []) for context in contexts}
    roots: list[ContextNode] = []
    for node in sorted(nodes.values(), key=lambda node: -node.context.scenes):
        parent = nodes.get(node.context.parent_id)
        (parent.children if parent else roots).append(node)
    return roots
