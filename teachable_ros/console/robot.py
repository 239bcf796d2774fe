"""The console's `Robot`, over the nodes' services."""

from __future__ import annotations

import time
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
from geometry_msgs.msg import PointStamped
from std_msgs.msg import Header
from teachable_perception import msg

from object_views import View
from teachable.errors import ErrorCode, RequestError
from teachable.memory.exchange import Imported
from teachable.places.results import MapEntry, MisplacedEntry
from teachable.pretrained.requests import size_of
from teachable.results import (
    ChangeInfo,
    ContextInfo,
    LabelProbability,
    LabelReview,
    Recognition,
    RecognizedObject,
    Taught,
    TaughtViews,
    ViewInfo,
)
from teachable_console.feed import Feed
from teachable_ros.console.replies import context_info_from, labels_from, result_from
from teachable_ros.console.services import Services
from teachable_ros.conversion.crops import crop_from, crop_message
from teachable_ros.conversion.frames import point_message
from teachable_ros.conversion.places import entry_from, misplaced_from
from teachable_ros.conversion.views import view_from, view_message

OFFERS = {
    "views_node": ["pick"],
    "recognizer_node": [
        *("ask_view", "teach_all", "correct", "forget", "rename", "list_changes", "undo_change"),
        *("list_categories", "list_views", "get_view", "review_labels", "export_lessons", "import_lessons"),
        *("search", "search_map"),
    ],
    "context_node": ["list_contexts", "name_context"],
    "map_node": ["locate", "misplaced", "set_home"],
    "models_node": ["embed_crops", "suggest_names"],
}
_TRANSFER_SECONDS = 600.0
_PICK_SECONDS = 5.0  # For a picked thing to show on `objects`.


class RemoteRobot:
    """Each method is as in `Perception`."""

    def __init__(self, services: Services, feed: Feed) -> None:
        self._call, self._feed = services.call, feed

    def pick(
        self,
        *,
        pixel: Sequence[float] | None = None,
        box: Sequence[float] | None = None,
        point: Sequence[float] | None = None,
    ) -> RecognizedObject:
        points = [PointStamped(point=point_message(np.array(point)))] if point else []
        pixel, box = list(map(float, pixel or ())), list(map(float, box or ()))
        object_id = self._call("pick", pixel=pixel, box=box, point=points).object_id
        deadline = time.monotonic() + _PICK_SECONDS
        while time.monotonic() < deadline:
            if (snapshot := self._feed.newest) and object_id in snapshot.views:
                ignored = RecognizedObject(
                    object_id, "", False, "", 0, 0, "", 0, 0, snapshot.views[object_id]
                )
                return next((item for item in snapshot.objects if item.id == object_id), ignored)
            time.sleep(0.02)
        raise RequestError(ErrorCode.STALE_INPUT, "It was cut out, but is no longer in sight.")

    def ask(self, view: View) -> Recognition:
        reply = self._call("ask_view", view=view_message(0, view.thinned(), Header()))
        return result_from(Recognition, reply, alternatives=labels_from(reply.alternatives))

    def teach_all(self, label: str, views: Sequence[View], *, ignore: bool = False) -> TaughtViews:
        messages = [view_message(0, view.thinned(), Header()) for view in views]
        crops = [crop_message(0, view.crop) if view.crop else msg.ObjectCrop() for view in views]
        reply = self._call("teach_all", label=label, ignore=ignore, views=messages, crops=crops)
        return TaughtViews(label, tuple(reply.view_ids), reply.view_count, tuple(reply.warnings))

    def correct(self, label: str, *, view_id: int) -> Taught:
        reply = self._call("correct", label=label, view_id=view_id)
        return Taught(label, 0, reply.view_id, reply.view_count, reply.previous_label, "")

    def forget(self, label: str = "", *, view_id: int = 0) -> int:
        return self._call("forget", label=label, view_id=view_id).view_count

    def rename(self, label: str, new_label: str, *, merge: bool = False) -> None:
        self._call("rename", label=label, new_label=new_label, merge=merge)

    def list_changes(self) -> list[ChangeInfo]:
        return [result_from(ChangeInfo, change) for change in self._call("list_changes").changes]

    def undo_change(self, id: int) -> str:
        return self._call("undo_change", id=id).undone

    def list_categories(self) -> dict[str, int]:
        reply = self._call("list_categories")
        return dict(zip(reply.labels, reply.view_counts, strict=True))

    def list_views(self) -> list[ViewInfo]:
        return [result_from(ViewInfo, info) for info in self._call("list_views").views]

    def get_view(self, view_id: int) -> View:
        reply = self._call("get_view", view_id=view_id)
        return replace(view_from(reply.view), crop=crop_from(reply.crop[0]) if reply.crop else None)

    def review_labels(self, labels: Sequence[str]) -> list[LabelReview]:
        reviews = self._call("review_labels", labels=labels).reviews
        return [result_from(LabelReview, each, confused_with=tuple(each.confused_with)) for each in reviews]

    def export_lessons(self, path: Path) -> int:
        return self._call("export_lessons", _TRANSFER_SECONDS, path=str(path)).view_count

    def import_lessons(self, path: Path) -> Imported:
        return result_from(Imported, self._call("import_lessons", _TRANSFER_SECONDS, path=str(path)))

    def list_contexts(self) -> list[ContextInfo]:
        return [context_info_from(info) for info in self._call("list_contexts").contexts]

    def name_context(self, name: str, id: int) -> int:
        return self._call("name_context", name=name, id=id).id

    def locate(self) -> list[MapEntry]:
        return [entry_from(entry) for entry in self._call("locate").entries]

    def misplaced(self) -> list[MisplacedEntry]:
        return [misplaced_from(entry) for entry in self._call("misplaced").entries]

    def set_home(self, label: str, context_id: int, position: Sequence[float]) -> None:
        self._call(
            "set_home", label=label, context_id=context_id, position=[point_message(np.array(position))]
        )

    def suggest(self, view: View) -> list[LabelProbability]:
        """The service `suggest` takes no crop, and the view may no longer be in sight."""
        if view.crop is None or view.crop.image is None:
            return []
        embedded = self._call("embed_crops", crops=[crop_message(0, view.crop)])
        reply = self._call(
            "suggest_names", model_id=embedded.model_id, embedding=embedded.embeddings, size=size_of(view)
        )
        return list(labels_from(reply.suggestions))

    def search(self, text: str) -> list[RecognizedObject]:
        found, snapshot = self._call("search", text=text).objects, self._feed.newest
        shown = {item.id: item for item in snapshot.objects} if snapshot else {}
        return [shown[item.id] for item in found if item.id in shown]

    def search_map(self, text: str) -> list[MapEntry]:
        return [entry_from(entry) for entry in self._call("search_map", text=text).entries]
