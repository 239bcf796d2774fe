"""Teaching from photographs: each is cut out and shown, and then they are taught together."""

from __future__ import annotations

import base64
import threading

from object_views import View
from object_views.layouts.pictures import decode_photograph
from object_views.photographs import SIDE
from teachable_console.api.history import Reply
from teachable_console.api.lessons import Lessons
from teachable_console.pictures import new_id, thumbnail
from teachable_console.robot import Robot
from teachable_core.config.limits import MAX_REQUEST_VIEWS
from teachable_core.errors import ErrorCode, RequestError, refusing

MAX_BYTES = 2**26


class Photographs:
    def __init__(self, robot: Robot, lessons: Lessons) -> None:
        self._robot, self._lessons = robot, lessons
        self._cut: dict[int, View] = {}
        self._lock = threading.Lock()  # One is unpacked at a time, as it may take 256 MB.
        self.calls = (self.teach_photographs,)

    def cut_out(self, content: bytes) -> Reply:
        with self._lock, refusing("That cannot be used: "):
            view, key = self._robot.cut_out(decode_photograph(content, SIDE)).thinned(), new_id()
            self._cut = dict([*self._cut.items(), (key, view)][-MAX_REQUEST_VIEWS:])
        return {"id": key, "picture": "data:image/webp;base64," + base64.b64encode(thumbnail(view)).decode()}

    def teach_photographs(self, ids: list[int], label: str) -> Reply:
        cut = self._cut
        if not ids or not cut.keys() >= set(ids):
            cause = "These photographs are no longer here. Add them again." if ids else "Tick a photograph."
            raise RequestError(ErrorCode.INVALID, cause)
        return self._lessons.teach([cut[key] for key in ids], 0, label)
