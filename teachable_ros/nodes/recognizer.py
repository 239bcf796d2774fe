"""`recognizer_node`: names the objects in sight, and offers the object services."""

from __future__ import annotations

import os
import time
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from rclpy.serialization import deserialize_message
from teachable_perception import msg, srv
from visualization_msgs.msg import MarkerArray

from codebook_learner.learner import warm_up
from context_learner import ContextModel
from object_views import shapes
from teachable_core.errors import ErrorCode, RequestError
from teachable_core.memory.exchange import back_up, serve_import_requests
from teachable_core.objects.recognizer import Recognizer
from teachable_core.results import Imported, Taught
from teachable_ros.console.transfer import Transfers
from teachable_ros.conversion.displays import object_markers, to_detections, to_detections_2d, vision
from teachable_ros.conversion.messages import from_message, publish, to_message
from teachable_ros.conversion.objects import (
    codebook_from,
    pose_of,
    requested_view,
    sight_from,
)
from teachable_ros.nodes.finding import Finding
from teachable_ros.nodes.teach_views import TeachViewsServer
from teachable_ros.runtime import topics
from teachable_ros.runtime.clients import RemoteModels
from teachable_ros.runtime.node import ManagedNode, Reply

_MATCHING_SHARE = 0.2  # Of the time between two frames.
_LONGEST_BUDGET = 0.1  # Seconds.
_WORK_PERIOD, _WORK_SLICE = 0.005, 0.005  # Seconds. A frame or request waits for one slice at most.
_NO_MODELS = (
    "models is true, but models_node is not ready, so the answers are without them. Its first start takes "
    "minutes. If it has ended, as it does without the weights, its log says why. models:=true starts it."
)


class RecognizerNode(ManagedNode):
    NAME = "recognizer_node"
    USES = ("objects", "learning", "input_timeout_s", "correct_timeout_s", "models", "models_timeout_s")

    def __init__(self) -> None:
        super().__init__()
        self._objects = self.publisher(topics.OBJECTS)
        self._tables = [*map(self.publisher, (topics.CATEGORIES, topics.KINDS, topics.SURFACE_TABLE))]
        self._markers = self.create_publisher(MarkerArray, "markers", topics.NEWEST)
        self._detections = vision and self.create_publisher(
            vision.Detection3DArray, "detections", topics.EVERY
        )
        self._detections_2d = vision and self.create_publisher(
            vision.Detection2DArray, "detections_2d", topics.EVERY
        )
        self._teach_views, self._models = TeachViewsServer(self), RemoteModels(self)
        self._finding, self._codebook_refusal = Finding(self), ""
        self._surfaces = self.publisher(topics.SURFACES)
        self._named: dict[str, msg.RecognizedObjectArray] = {}
        self._map: bytes | None = None
        self._published: list[object] = [None] * len(self._tables)
        self.serve(self._teach, self._correct, self._ignore, self._forget, self._rename)
        self.serve(self._undo, self._redo, self._set_group)
        self.serve(self._ask, self._name_surface, self._suggest, self._search)
        self.serve(
            self._list_categories, self._list_views, self._export_lessons, self._import_lessons, self._backup
        )
        self.serve_as("internal/get_lesson", self._get_lesson)
        self._transfers = Transfers()
        self.serve_as("internal/transfer", self._transfers.serve)

    def open(self) -> None:
        self._recognizer = self.own(Recognizer(self.folder, self.settings.objects, models=self._models))
        warm_up()
        shapes.warm_up()

    def apply_settings(self) -> None:
        self._recognizer.apply(self.settings)
        self._recognizer.targets.sight_timeout = self.settings.nodes.input_timeout_s

    def start(self) -> None:
        self._finding.start(self._recognizer)
        self.subscribe_by_camera(topics.OBJECT_VIEWS, lambda message: message.frame.sender, self._on_views)
        self.subscribe(topics.CODEBOOK, self._on_codebook)
        self.subscribe(topics.CONTEXT_MODEL, self._on_context_model)
        self.subscribe(topics.CHOSEN_OBJECT, lambda message: self._recognizer.targets.choose(message.data))
        self.subscribe(topics.OBJECT_MAP, self._on_map, raw=True)
        self._teach_views.start(self._recognizer)
        self._models.start()
        self.while_active.callback(self._transfers.close)
        self._background = self.every(_WORK_PERIOD, self._work)
        self.every(0.1, lambda: self.begin(self._recognizer.embeddings.catch_up) if self._models.id else None)
        self.every(0.5, self._tick)
        self.after_request()

    def after_request(self) -> None:
        tables: list[object] = [
            self._recognizer.table,
            self._recognizer.kinds.table,
            self._recognizer.surfaces.table,
        ]
        for publisher, table, published in zip(self._tables, tables, self._published, strict=True):
            if table is not published:
                publish(publisher, table)
                self._background.reset()
        self._published = tables

    def check(self) -> Mapping[str, object]:
        self.expect_input(topics.OBJECT_VIEWS, "Is views_node running, and does it get frames?")
        self.expect_node("codebook_node", topics.CODEBOOK, "no words are learned from what is seen")
        self.expect_node("context_node", topics.CONTEXT_MODEL, "contexts are not learned")
        if self.settings.nodes.models and not self._models.id:
            self.health.error("no models", _NO_MODELS)
        table, codebook = self._recognizer.table, self._recognizer.codebook
        for kind, text in {**self._recognizer.problems(), "codebook": self._codebook_refusal}.items():
            if text:
                self.health.problem(kind, text)
        return {
            "categories": len(table.labels),
            "stored views": sum(table.view_counts.values()),
            "codebook": codebook.id,
            "words": codebook.size,
            "views to encode anew": self._recognizer.backlog,
            "models": self._models.id,
            "views to embed": self._recognizer.embeddings.of_lessons.backlog,
        }

    def _on_views(self, message: msg.ObjectViewArray) -> None:
        sight, pose, cameras = sight_from(message), pose_of(message.frame), self._recognizer.targets.cameras
        budget = _MATCHING_SHARE * self._finding.admit(message) / max(len(cameras.running), 1)
        found = [
            {**vars(item), "box": item.box.moved(pose)}
            for item in self._recognizer.see(sight, min(budget, _LONGEST_BUDGET))
        ]
        frame = {"header": message.header, "camera": sight.camera}
        objects = self._named[sight.camera] = publish(
            self._objects, frame, objects=found, furniture=message.frame.furniture
        )
        self.note_processed(message.header.stamp, sight.camera)
        self.after_request()
        if self._surfaces.get_subscription_count():
            surfaces = [surface.moved(pose) for surface in self._recognizer.surfaces.in_sight(sight)]
            publish(self._surfaces, frame, surfaces=surfaces)
        if vision and self._detections.get_subscription_count():
            self._detections.publish(to_detections(objects))
        if vision and self._detections_2d.get_subscription_count():
            crops = {key: view.crop for key, view in sight.views.items() if view.crop}
            self._detections_2d.publish(to_detections_2d(objects, crops, message.frame.header))
        if self._markers.get_subscription_count():
            self._markers.publish(object_markers(*(self._named[name] for name in cameras.running)))

    def _on_map(self, serialized: bytes) -> None:
        self._map = serialized
        if self._models.id:
            entries = deserialize_message(serialized, msg.ObjectMap).entries
            self._recognizer.embeddings.link(
                {entry.object_id: entry.id for entry in entries if entry.in_sight}
            )

    def _on_codebook(self, message: msg.Codebook) -> None:
        self._codebook_refusal = ""
        try:
            self._recognizer.use_codebook(codebook_from(message))
        except RequestError as error:
            self._codebook_refusal = str(error)
        self._background.reset()

    def _on_context_model(self, message: msg.ContextModel) -> None:
        self._recognizer.use_context_model(message.memory_id, from_message(ContextModel, message))

    def _work(self) -> None:
        deadline = time.monotonic() + _WORK_SLICE
        while time.monotonic() < deadline:
            if not self._recognizer.work(idle=True):
                self._background.cancel()
                return

    def _tick(self) -> None:
        serve_import_requests(self.folder, self._recognizer.import_lessons)
        self.after_request()
        self._background.reset()  # The models may have changed.

    def _teach(self, request: srv.Teach.Request) -> Taught:
        return self._recognizer.teach(
            request.label, requested_view(request), request.object_id, request.seen_as
        )

    def _ignore(self, request: srv.Ignore.Request) -> Taught:
        return self._recognizer.ignore(requested_view(request), request.object_id, request.seen_as)

    def _correct(self, request: srv.Correct.Request) -> Taught:
        view = requested_view(request)
        return self._recognizer.correct(
            request.label,
            view,
            request.object_id,
            request.view_id,
            request.seen_as,
            request.mistake,
            request.instead_of,
        )

    def _forget(self, request: srv.Forget.Request) -> Reply:
        count = self._recognizer.forget(request.label, request.view_id)
        return {"message": "Forgotten. Undo takes that back.", "view_count": count}

    def _rename(self, request: srv.Rename.Request) -> Reply:
        self._recognizer.rename(request.label, request.new_label, request.merge)
        return {"message": f"{request.label!r} is now {request.new_label!r}."}

    def _undo(self, request: srv.Undo.Request) -> Reply:
        undone = "" if request.dry_run else self._recognizer.undo(request.id)
        return {
            "message": undone and f"Took back: {undone}.",
            "undone": undone,
            "changes": self._recognizer.list_changes(),
            "undone_changes": self._recognizer.list_changes(undone=True),
        }

    def _redo(self, request: srv.Redo.Request) -> Reply:
        redone = self._recognizer.undo(request.id, redo=True)
        return {"message": f"Made again: {redone}.", "redone": redone}

    def _set_group(self, request: srv.SetGroup.Request) -> Reply:
        self._recognizer.set_groups({request.name: request.members})
        return {}

    def _name_surface(self, request: srv.NameSurface.Request) -> Reply:
        surface_id, lasts = self._recognizer.name_surface(request.name, request.id, request.clear)
        name = "unnamed" if request.clear else repr(request.name)
        limit = (
            "" if lasts or request.clear else " With no fixed output_frame, that holds while it is in sight."
        )
        return {
            "message": f"Surface {surface_id} is now {name}.{limit}",
            "id": surface_id,
        }

    async def _ask(self, request: srv.Ask.Request) -> srv.Ask.Response:
        view = requested_view(request)
        answer = self._recognizer.ask(
            view, request.object_id, await self._recognizer.embeddings.of_view(view)
        )
        if answer.known:
            message = f"This is {answer.label!r}."
        elif answer.ignored:
            message = "This is a thing to ignore."
        elif self._recognizer.table.labels:
            message = "This object is unknown. Call teach to name it."
        else:
            message = "Nothing has been taught yet. Call teach first."
        return to_message(srv.Ask.Response, answer, message=message)

    async def _suggest(self, request: srv.Suggest.Request) -> Reply:
        object_id, names = await self._recognizer.suggest(requested_view(request), request.object_id)
        return {"message": f"It may be: {names[0].label}.", "object_id": object_id, "suggestions": names}

    async def _search(self, request: srv.Search.Request) -> Reply:
        if not request.on_map:
            return await self._finding.reply(await self._recognizer.search(request.text))
        if self._map is None:
            raise RequestError(ErrorCode.INACTIVE, "There is no object map. Launch with map:=true.")
        known = deserialize_message(self._map, msg.ObjectMap)
        found = await self._recognizer.search(request.text, lambda: known.entries)
        return {"message": f"Found {len(found)}.", "header": known.header, "entries": found}

    def _list_categories(self, request: srv.ListCategories.Request) -> Reply:
        counts = self._recognizer.list_categories()
        reviews = self._recognizer.review_labels(request.review) if request.review else []
        groups = self._recognizer.table.groups
        return {
            "labels": list(counts),
            "view_counts": list(counts.values()),
            "groups": groups,
            "reviews": reviews,
        }

    def _list_views(self, request: srv.ListViews.Request) -> Reply:
        if request.view_id:
            return {"view": self._recognizer.get_view(request.view_id)}
        return {"views": self._recognizer.list_views(request.label, request.self_taught)}

    def _export_lessons(self, request: srv.ExportLessons.Request) -> Reply:
        path = _path(request.path)
        count = self._recognizer.export_lessons(path)
        damage = self._recognizer.problems().get("damaged view", "")
        return {"message": f"Wrote {path}. {damage}".strip(), "view_count": count}

    def _import_lessons(self, request: srv.ImportLessons.Request) -> Imported:
        return self._recognizer.import_lessons(_path(request.path), request.sync, request.restore)

    def _backup(self, request: srv.Backup.Request) -> Reply:
        path = _path(request.path)
        return {"message": f"Copied the memory to {path}.", "files": back_up(self.folder, path)}

    def _get_lesson(self, request: srv.GetLesson.Request) -> Reply:
        table = self._recognizer.table
        if (lesson := self._recognizer.get_lesson(request.after)) is None:
            raise RequestError(ErrorCode.UNKNOWN_ID, f"The last lesson is {table.last_lesson}.")
        return {
            "memory_id": table.memory_id,
            "number": lesson.number,
            "view": replace(lesson.view, crop=None),
        }


def _path(text: str) -> Path:
    if not text:
        raise RequestError(ErrorCode.INVALID, "The path is empty. Give one on the host of recognizer_node.")
    return Path(os.path.expanduser(text)).absolute()  # noqa: PTH111 (`Path` raises for an unknown user.)
