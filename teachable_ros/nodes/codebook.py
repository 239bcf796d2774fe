"""`codebook_node`: learns visual words from what is seen and from what is taught."""

from __future__ import annotations

import time
from collections.abc import Mapping

from rclpy.serialization import deserialize_message
from rclpy.task import Future
from teachable_perception import msg
from teachable_perception.srv import GetLesson

from teachable.memory.category_table import CategoryTable
from teachable.recognition.stored_codebook import StoredCodebook
from teachable_ros.conversion.models import codebook_message, table_from
from teachable_ros.conversion.views import sight_from, view_from
from teachable_ros.runtime import qos
from teachable_ros.runtime.managed_node import ManagedNode

_LOOK_PERIOD = 0.5  # Seconds. Words need variety, not every frame, so the others are never unpacked.
_SAVE_PERIOD = 30.0
_REPLY_TIMEOUT = 3.0


class CodebookNode(ManagedNode):
    NAME = "codebook_node"
    USES = ("objects", "learning")
    FIXED = ("objects.known_threshold",)

    def __init__(self) -> None:
        super().__init__()
        self._codebooks = self.create_publisher(msg.Codebook, "codebook", qos.LATCHED)
        self._get_lesson = self.create_client(GetLesson, "get_lesson")
        self._request: tuple[float, Future] | None = None
        self._newest_views: bytes | None = None
        self._table = CategoryTable()

    def open(self) -> None:
        self._words = self.own(StoredCodebook(self.folder, self.settings.objects))

    def start(self) -> None:
        self.subscribe(msg.ObjectViewArray, "object_views", self._on_views, qos.NEWEST, raw=True)
        self.subscribe(msg.CategoryTable, "categories", self._on_table, qos.LATCHED)
        self.every(_LOOK_PERIOD, self._look)
        self.every(_SAVE_PERIOD, self._words.save)
        self.while_active.callback(self._words.save)
        self._publish_if_new()

    def check(self) -> Mapping[str, object]:
        self.expect_input("object_views", "Is views_node running, and does it get frames?")
        self.expect_node("recognizer_node", "categories", "no words are learned from lessons")
        codebook = self._words.codebook
        return {
            "codebook": codebook.id if codebook else "",
            "words": codebook.size if codebook else 0,
            "views learned from": self._words.views_learned,
            "learning": self.learning,
        }

    def _on_views(self, serialized: bytes) -> None:
        self.health.heard()
        self._newest_views = serialized

    def _on_table(self, message: msg.CategoryTable) -> None:
        self._table = table_from(message)
        self._request_lesson()

    def _look(self) -> None:
        self._request_lesson()
        serialized, self._newest_views = self._newest_views, None
        if serialized and self.learning:
            message = deserialize_message(serialized, msg.ObjectViewArray)
            self._words.look(sight_from(message).views)
            self._publish_if_new()
            self.note_processed(message.header.stamp)

    def _request_lesson(self) -> None:
        if self._request:
            if time.monotonic() - self._request[0] < _REPLY_TIMEOUT:
                return
            self._get_lesson.remove_pending_request(self._request[1])
            self._request = None
        learned = self._words.last_lesson(self._table)
        if self.learning and learned < self._table.last_lesson and self._get_lesson.service_is_ready():
            future = self._get_lesson.call_async(GetLesson.Request(after=learned))
            self._request = time.monotonic(), future
            future.add_done_callback(self.guarded(self._on_lesson))

    def _on_lesson(self, future: Future) -> None:
        self._request, lesson = None, future.result()
        if self.active and self.learning and lesson.success and lesson.number <= self._table.last_lesson:
            self._words.learn_lesson(lesson.memory_id, lesson.number, view_from(lesson.view))
            self._request_lesson()
            self._publish_if_new()

    def _publish_if_new(self) -> None:
        self._words.publish(lambda codebook: self._codebooks.publish(codebook_message(codebook)))
