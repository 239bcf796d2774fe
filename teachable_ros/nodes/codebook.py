"""`codebook_node`: learns visual words from what is seen and from what is taught."""

from __future__ import annotations

from collections.abc import Mapping
from contextlib import suppress
from functools import partial

from rclpy.serialization import deserialize_message
from teachable_perception import msg

from teachable_core.errors import RequestError
from teachable_core.memory.records import CategoryTable
from teachable_core.objects.words import StoredCodebook
from teachable_ros.conversion.messages import publish
from teachable_ros.conversion.objects import sight_from, view_from
from teachable_ros.runtime import topics
from teachable_ros.runtime.clients import Services
from teachable_ros.runtime.node import ManagedNode

_LOOK_PERIOD = 0.5  # Seconds. Words need variety, not every frame, so the others are never unpacked.
_SAVE_PERIOD = 30.0
_REPLY_TIMEOUT = 3.0


class CodebookNode(ManagedNode):
    NAME = "codebook_node"
    USES = ("objects", "learning")
    FIXED = ("objects.known_threshold",)

    def __init__(self) -> None:
        super().__init__()
        self._codebooks = self.publisher(topics.CODEBOOK)
        self._recognizer = Services(self, {"recognizer_node": ["internal/get_lesson"]})
        self._newest_views: bytes | None = None
        self._table = CategoryTable()

    def open(self) -> None:
        self._words = self.own(StoredCodebook(self.folder, self.settings.objects))

    def start(self) -> None:
        self.subscribe(topics.OBJECT_VIEWS, self._on_views, raw=True)
        self.subscribe(topics.CATEGORIES, self._on_table)
        self._recognizer.start()
        self.every(_LOOK_PERIOD, self._look)
        self.every(_SAVE_PERIOD, self._words.save)
        self.while_active.callback(self._words.save)
        self._publish_if_new()

    def check(self) -> Mapping[str, object]:
        self.expect_input(topics.OBJECT_VIEWS, "Is views_node running, and does it get frames?")
        self.expect_node("recognizer_node", topics.CATEGORIES, "no words are learned from lessons")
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

    def _on_table(self, table: CategoryTable) -> None:
        self._table = table
        self.begin(self._learn_lessons)

    def _look(self) -> None:
        self.begin(self._learn_lessons)
        serialized, self._newest_views = self._newest_views, None
        if serialized and self.learning:
            message = deserialize_message(serialized, msg.ObjectViewArray)
            self._words.look(sight_from(message).views, message.frame.camera_number)
            self._publish_if_new()
            self.note_processed(message.header.stamp)

    async def _learn_lessons(self) -> None:
        if not self._recognizer.ready:
            return
        with suppress(RequestError):  # The next look asks again.
            while (
                self.learning and (learned := self._words.last_lesson(self._table)) < self._table.last_lesson
            ):
                lesson = await self._recognizer.call(
                    "internal/get_lesson", _REPLY_TIMEOUT, {"after": learned}
                )
                if not (self.learning and lesson.number <= self._table.last_lesson):
                    return
                self._words.learn_lesson(lesson.memory_id, lesson.number, view_from(lesson.view))
                self.guarded(self._publish_if_new)()

    def _publish_if_new(self) -> None:
        self._words.publish(partial(publish, self._codebooks))
