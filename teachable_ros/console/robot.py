"""The console's `Robot`, over the nodes' services."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any, get_type_hints

import numpy as np

from object_views import View
from teachable_console.robot import Robot
from teachable_core.models import ModelClient, wait
from teachable_core.results import (
    ChangeInfo,
    ContextInfo,
    Imported,
    LabelReview,
    MapOverview,
    RecognizedObject,
)
from teachable_core.seeing.finder import cut_out
from teachable_ros.console.transfer import RemoteFile
from teachable_ros.conversion.messages import from_message
from teachable_ros.conversion.objects import view_from
from teachable_ros.runtime.clients import Services

OFFERS = {
    "views_node": ["pick"],
    "recognizer_node": [
        *("ask", "teach", "ignore", "correct", "forget", "rename", "undo", "redo", "suggest", "search"),
        *("list_categories", "list_views", "export_lessons", "import_lessons", "internal/transfer"),
        "set_group",
    ],
    "context_node": ["list_contexts", "name_context", "correct_context", "merge_contexts"],
    "map_node": ["locate", "misplaced", "set_home", "clear_map"],
}
_RESULT_FIELDS = {
    **{"forget": "view_count", "undo": "undone", "redo": "redone", "suggest": "suggestions"},
    **{"list_views": "views", "list_contexts": "contexts", "name_context": "id"},
    **{"misplaced": "entries", "clear_map": "entry_count", "correct_context": "id", "merge_contexts": "id"},
}
"""The field of a reply that its method returns. The other methods return the whole reply, or nothing."""
_REPLY_SECONDS, _TRANSFER_SECONDS = 30.0, 600.0


class RemoteRobot:
    """A method of `Robot` that is not written out here calls the service of its name with its arguments."""

    def __init__(self, services: Services, models: ModelClient, pick: Callable[[float, Any], Any]) -> None:
        self._services, self._models, self._pick = services, models, pick

    def __getattr__(self, name: str) -> Any:
        method = getattr(Robot, name)

        def call(*arguments: Any, **keywords: Any) -> Any:
            fields = inspect.signature(method).bind(None, *arguments, **keywords).arguments
            reply = self._call(name, **fields)
            kind, field = get_type_hints(method)["return"], _RESULT_FIELDS.get(name)
            return (
                None if kind is type(None) else from_message(kind, getattr(reply, field) if field else reply)
            )

        return call

    def pick(self, *, point: Sequence[float] | None = None, **others: Any) -> RecognizedObject:
        """The object has no name yet."""
        reply = self._pick(_REPLY_SECONDS, {"point": None if point is None else {"point": point}, **others})
        return RecognizedObject.unknown(reply.object_id, view_from(reply.view[0]))

    def cut_out(self, picture: np.ndarray) -> View:
        return wait(cut_out(picture, self._models))

    def list_groups(self) -> dict[str, tuple[str, ...]]:
        return {group.name: tuple(group.members) for group in self._call("list_categories").groups}

    def get_map(self) -> MapOverview:
        return from_message(MapOverview, self._call("locate"))

    def get_context(self, id: int) -> ContextInfo:
        return from_message(ContextInfo, self._call("list_contexts", id=id).contexts[0])

    def search(self, text: str, *, on_map: bool = False) -> list[Any]:
        reply = self._call("search", text=text, on_map=on_map)
        return reply.entries if on_map else reply.objects

    def list_changes(self, *, undone: bool = False) -> list[ChangeInfo]:
        reply = self._call("undo", dry_run=True)
        return from_message(list[ChangeInfo], reply.undone_changes if undone else reply.changes)

    def list_categories(self) -> dict[str, int]:
        reply = self._call("list_categories")
        return dict(zip(reply.labels, reply.view_counts, strict=True))

    def review_labels(self, labels: Sequence[str]) -> list[LabelReview]:
        return from_message(list[LabelReview], self._call("list_categories", review=labels).reviews)

    def get_view(self, view_id: int) -> View:
        return view_from(self._call("list_views", view_id=view_id or 2**63).view[0])

    def export_lessons(self, path: Path) -> int:
        with self._remote_file().standing_for(path) as remote:
            count: int = self._call("export_lessons", path=remote.path).view_count
            remote.fetch(path)
        return count

    def import_lessons(self, path: Path) -> Imported:
        with self._remote_file().standing_for(path) as remote:
            remote.send(path)
            return from_message(Imported, self._call("import_lessons", path=remote.path))

    def _remote_file(self) -> RemoteFile:
        return RemoteFile(partial(self._services.call_and_wait, "internal/transfer", _REPLY_SECONDS))

    def _call(self, name: str, /, **fields: Any) -> Any:
        timeout = _TRANSFER_SECONDS if "path" in fields else _REPLY_SECONDS
        if isinstance(fields.get("view"), list):
            fields["views"] = fields.pop("view")
        return self._services.call_and_wait(name, timeout, fields)
