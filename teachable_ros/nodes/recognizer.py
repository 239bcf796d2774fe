"""`recognizer_node`: names the objects in sight, and offers the object services."""

from __future__ import annotations

import os
import time
from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path

from std_msgs.msg import Header, UInt32
from teachable_perception import msg, srv
from visualization_msgs.msg import MarkerArray

from codebook_learner.learner import warm_up
from object_views import Crop, View
from teachable.errors import ErrorCode, RequestError, refusing
from teachable.memory.category_table import CategoryTable
from teachable.memory.exchange import back_up
from teachable.memory.import_requests import serve_import_requests
from teachable.memory.records import Place
from teachable.recognition.recognizer import Recognizer
from teachable.results import Recognition, Taught
from teachable_ros.conversion.crops import crop_from, crop_message
from teachable_ros.conversion.detections import detection_type, to_detections, to_detections_2d
from teachable_ros.conversion.markers import markers_message
from teachable_ros.conversion.models import codebook_from, context_model_from, table_message
from teachable_ros.conversion.recent_crops import RecentCrops
from teachable_ros.conversion.results import label_messages, object_message
from teachable_ros.conversion.sensors import seconds
from teachable_ros.conversion.views import requested_view, sight_from, view_from, view_message
from teachable_ros.pointing.teach_views import TeachViewsServer
from teachable_ros.pretrained.embedding import Embedding
from teachable_ros.runtime import qos
from teachable_ros.runtime.guarded_node import Reply
from teachable_ros.runtime.managed_node import ManagedNode

_MATCHING_SHARE = 0.2  # Of the time between two frames.
_LONGEST_BUDGET = 0.1  # Seconds.
_WORK_PERIOD, _WORK_SLICE = 0.006, 0.004  # Seconds. A frame or request waits for one slice at most.


class RecognizerNode(ManagedNode):
    NAME = "recognizer_node"
    USES = ("objects", "input_timeout_s", "correct_timeout_s", "models_timeout_s")

    def __init__(self) -> None:
        super().__init__()
        self._objects = self.create_publisher(msg.RecognizedObjectArray, "objects", qos.EVERY)
        self._tables = self.create_publisher(msg.CategoryTable, "categories", qos.LATCHED)
        self._markers = self.create_publisher(MarkerArray, "markers", qos.NEWEST)
        detections = detection_type()
        self._detections = detections and self.create_publisher(detections, "detections", qos.EVERY)
        detections = detection_type("2D")
        self._detections_2d = detections and self.create_publisher(detections, "detections_2d", qos.EVERY)
        self._teach_views = TeachViewsServer(self)
        self._embedding = Embedding(self)
        self._header = Header()
        self._frame_info = msg.FrameInfo()
        self._codebook_refusal = ""
        self._sources: dict[int, msg.ObjectView] = {}
        self._crops = RecentCrops()
        self._published_table: CategoryTable | None = None
        self.serve(self._teach, self._teach_all, self._correct, self._ignore)
        self.serve(self._ask, self._ask_view, self._find_objects)
        self.serve(
            self._list_categories, self._list_views, self._get_view, self._get_lesson, self._review_labels
        )
        self.serve(self._forget, self._rename, self._undo, self._list_changes, self._undo_change)
        self.serve(self._export_lessons, self._import_lessons, self._backup)

    def open(self) -> None:
        self._recognizer = self.own(Recognizer(self.folder, self.settings.objects))
        warm_up()

    def apply_settings(self) -> None:
        self._recognizer.apply(self.settings)
        self._recognizer.targets.sight_timeout = self.settings.nodes.input_timeout_s

    def start(self) -> None:
        self.subscribe(msg.ObjectCropArray, "object_crops", self._crops.add, qos.NEWEST, raw=True)
        self.subscribe(msg.FrameInfo, "frame_info", partial(setattr, self, "_frame_info"), qos.NEWEST)
        self.subscribe(msg.ObjectViewArray, "object_views", self._on_views, qos.NEWEST)
        self.subscribe(msg.Codebook, "codebook", self._on_codebook, qos.LATCHED)
        self.subscribe(msg.ContextModel, "context_model", self._on_context_model, qos.LATCHED)
        self.subscribe(UInt32, "chosen_object", lambda m: self._recognizer.targets.choose(m.data), qos.EVERY)
        self._teach_views.start(self._recognizer, self._views_with_crops)
        self._background = self.every(_WORK_PERIOD, self._work)
        self._embedding.start(self._recognizer, self._objects_in_sight, self._background.reset)
        self.every(0.5, self._serve_command_line)
        self.after_request()

    def after_request(self) -> None:
        if self._published_table is not self._recognizer.table:
            self._published_table = self._recognizer.table
            self._tables.publish(table_message(self._published_table))
            self._background.reset()

    def check(self) -> Mapping[str, object]:
        self.expect_input("object_views", "Is views_node running, and does it get frames?")
        self.expect_node("codebook_node", "codebook", "no words are learned from what is seen")
        self.expect_node("context_node", "context_model", "contexts are not learned")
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
            **self._embedding.facts(),
        }

    def _on_views(self, message: msg.ObjectViewArray) -> None:
        budget = min(_MATCHING_SHARE * self.health.silence, _LONGEST_BUDGET)
        sight = sight_from(message)
        if why_empty := self._frame_info.why_empty:
            sight = replace(sight, why_empty=lambda: why_empty)
        self._header, self._sources = message.header, {view.id: view for view in message.views}
        found = self._recognizer.see(sight, budget, self._details)
        items = [object_message(item, self._sources[item.id]) for item in found]
        objects = msg.RecognizedObjectArray(header=message.header, objects=items)
        self._objects.publish(objects)
        self.note_processed(message.header.stamp)
        if self._detections and self._detections.get_subscription_count():
            self._detections.publish(to_detections(objects))
        if self._detections_2d and self._detections_2d.get_subscription_count():
            header = Header(stamp=message.header.stamp, frame_id=self._frame_info.header.frame_id)
            self._detections_2d.publish(to_detections_2d(objects, self._crops.near(sight.stamp), header))
        if self._markers.get_subscription_count():
            self._markers.publish(markers_message(objects))

    def _details(self, object_id: int) -> tuple[Crop | None, Place]:
        center = self._sources[object_id].pose.position
        place = Place(self._header.frame_id, (center.x, center.y, center.z))
        return self._crops.near(seconds(self._header.stamp)).get(object_id), place

    def _objects_in_sight(self) -> tuple[Header, list[msg.RecognizedObject]]:
        found = self._recognizer.objects_in_sight()
        return self._header, [object_message(item, self._sources[item.id]) for item in found]

    def _views_with_crops(self) -> tuple[dict[int, View], float]:
        sight = self._recognizer.targets.fresh_sight()
        crops = self._crops.near(sight.stamp)
        return {key: replace(view, crop=crops.get(key)) for key, view in sight.views.items()}, sight.stamp

    def _on_codebook(self, message: msg.Codebook) -> None:
        self._codebook_refusal = ""
        try:
            self._recognizer.use_codebook(codebook_from(message))
        except RequestError as error:
            self._codebook_refusal = str(error)
        self._background.reset()

    def _on_context_model(self, message: msg.ContextModel) -> None:
        self._recognizer.use_context_model(message.memory_id, context_model_from(message))

    def _work(self) -> None:
        deadline = time.monotonic() + _WORK_SLICE
        while time.monotonic() < deadline:
            if not self._recognizer.work(idle=True):
                self._background.cancel()
                return

    def _serve_command_line(self) -> None:
        serve_import_requests(self.folder, self._recognizer.import_lessons)
        self.after_request()

    def _teach(self, request: srv.Teach.Request) -> Reply:
        return _lesson_reply(
            self._recognizer.teach(request.label, requested_view(request.cloud), request.object_id)
        )

    def _teach_all(self, request: srv.TeachAll.Request) -> Reply:
        with refusing("Give no crop, or a whole one for each view: "):
            crops = [crop_from(crop) if crop.width else None for crop in request.crops]
            pairs = list(zip(request.views, crops or [None] * len(request.views), strict=True))
        views = [replace(view_from(view), crop=crop) for view, crop in pairs]
        taught = self._recognizer.teach_all(request.label, views, request.ignore)
        return {name: getattr(taught, name) for name in ("message", "view_ids", "view_count", "warnings")}

    def _ignore(self, request: srv.Ignore.Request) -> Reply:
        taught = self._recognizer.ignore(requested_view(request.cloud), request.object_id)
        return {"message": taught.message, "view_id": taught.view_id}

    def _correct(self, request: srv.Correct.Request) -> Reply:
        view = requested_view(request.cloud)
        taught = self._recognizer.correct(request.label, view, request.object_id, request.view_id)
        return {**_lesson_reply(taught), "previous_label": taught.previous_label}

    def _forget(self, request: srv.Forget.Request) -> Reply:
        count = self._recognizer.forget(request.label, request.view_id)
        return {"message": "Forgotten. Undo takes that back.", "view_count": count}

    def _rename(self, request: srv.Rename.Request) -> Reply:
        self._recognizer.rename(request.label, request.new_label, request.merge)
        return {"message": f"{request.label!r} is now {request.new_label!r}."}

    def _undo(self, request: srv.Undo.Request) -> Reply:
        return _undo_reply(self._recognizer.undo())

    def _undo_change(self, request: srv.UndoChange.Request) -> Reply:
        return _undo_reply(self._recognizer.undo(request.id))

    def _list_changes(self, request: srv.ListChanges.Request) -> Reply:
        return {"changes": [msg.Change(**vars(change)) for change in self._recognizer.list_changes()]}

    def _export_lessons(self, request: srv.ExportLessons.Request) -> Reply:
        path = _path(request.path)
        return {"message": f"Wrote {path}.", "view_count": self._recognizer.export_lessons(path)}

    def _import_lessons(self, request: srv.ImportLessons.Request) -> Reply:
        path = _path(request.path)
        return {"message": f"Imported {path}.", **vars(self._recognizer.import_lessons(path, request.sync))}

    def _backup(self, request: srv.Backup.Request) -> Reply:
        path = _path(request.path)
        return {"message": f"Copied the memory to {path}.", "files": back_up(self.folder, path)}

    def _ask(self, request: srv.Ask.Request) -> Reply:
        return self._answer_reply(self._recognizer.ask(requested_view(request.cloud), request.object_id))

    def _ask_view(self, request: srv.AskView.Request) -> Reply:
        return self._answer_reply(self._recognizer.ask(view_from(request.view)))

    def _answer_reply(self, answer: Recognition) -> Reply:
        if answer.known:
            message = f"This is {answer.label!r}."
        elif answer.ignored:
            message = "This is a thing to ignore."
        elif self._recognizer.table.labels:
            message = "This object is unknown. Call teach to name it."
        else:
            message = "Nothing has been taught yet. Call teach first."
        confidence, alternatives = float(answer.confidence), label_messages(answer.alternatives)
        return {**vars(answer), "confidence": confidence, "alternatives": alternatives, "message": message}

    def _find_objects(self, request: srv.FindObjects.Request) -> Reply:
        found = self._recognizer.find_objects(
            request.label, request.min_confidence, seconds(request.not_before)
        )
        objects = [object_message(item, self._sources[item.id]) for item in found]
        if request.include_cloud:
            for item in objects:
                item.cloud = self._sources[item.id].cloud
        return {"message": f"Found {len(objects)}.", "header": self._header, "objects": objects}

    def _list_categories(self, request: srv.ListCategories.Request) -> Reply:
        counts = self._recognizer.list_categories()
        return {"labels": list(counts), "view_counts": list(counts.values())}

    def _list_views(self, request: srv.ListViews.Request) -> Reply:
        return {"views": [msg.ViewInfo(**vars(info)) for info in self._recognizer.list_views(request.label)]}

    def _get_view(self, request: srv.GetView.Request) -> Reply:
        view = self._recognizer.get_view(request.view_id)
        return {
            "view": view_message(0, view, Header()),
            "crop": [crop_message(0, view.crop)] if view.crop else [],
        }

    def _review_labels(self, request: srv.ReviewLabels.Request) -> Reply:
        reviews = self._recognizer.review_labels(request.labels)
        return {"reviews": [msg.LabelReview(**vars(review)) for review in reviews]}

    def _get_lesson(self, request: srv.GetLesson.Request) -> Reply:
        table = self._recognizer.table
        lesson = self._recognizer.get_lesson(request.after)
        if lesson is None:
            raise RequestError(
                ErrorCode.UNKNOWN_ID, f"The last lesson is {table.last_lesson}. Ask for an earlier one."
            )
        view = view_message(0, lesson.view, Header())
        return {**lesson._asdict(), "memory_id": table.memory_id, "view": view}


def _path(text: str) -> Path:
    if not text:
        raise RequestError(ErrorCode.INVALID, "The path is empty. Give one on the host of recognizer_node.")
    return Path(os.path.expanduser(text)).absolute()  # noqa: PTH111 (`Path` raises for an unknown user.)


def _undo_reply(undone: str) -> Reply:
    return {"message": f"Took back: {undone}.", "undone": undone}


def _lesson_reply(taught: Taught) -> Reply:
    return {name: getattr(taught, name) for name in ("message", "object_id", "view_id", "view_count")}
