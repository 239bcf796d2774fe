"""The contexts and the object map."""

from __future__ import annotations

from teachable_console.api.lessons import Reply, outcome
from teachable_console.feed import Feed
from teachable_console.robot import Robot
from teachable_core.errors import RequestError
from teachable_core.results import ContextInfo, MapEntry, MisplacedEntry

_FOOTPRINT = [0, 2, 6, 4]  # The lower corners of a box, in order round it.


class Places:
    def __init__(self, robot: Robot, feed: Feed) -> None:
        self._robot, self._feed = robot, feed
        self.calls = self.places, self.name_context, self.set_home

    def places(self) -> Reply:
        contexts = [_context(info) for info in self._robot.list_contexts()]
        try:
            entries, misplaced = self._robot.locate(), self._robot.misplaced()
        except RequestError as error:
            return {"contexts": contexts, "entries": [], "misplaced": [], "no_map": str(error)}
        return {
            "contexts": contexts,
            "entries": [self._entry(entry) for entry in entries],
            "misplaced": [self._entry(entry) | _home(entry) for entry in misplaced],
            "no_map": "",
        }

    def name_context(self, name: str, context_id: int) -> Reply:
        self._robot.name_context(name, context_id)
        self._feed.note_lessons()
        return outcome(f"The place is now called “{name}”.")

    def set_home(self, label: str, context_id: int, position: tuple[float, float, float]) -> Reply:
        self._robot.set_home(label, context_id, position)
        return outcome(f"“{label}” belongs here from now on.")

    def _entry(self, entry: MapEntry) -> Reply:
        return {
            "id": entry.id,
            "label": entry.label,
            "position": entry.box.center.round(3).tolist(),
            "footprint": entry.box.corners()[_FOOTPRINT, :2].round(3).tolist(),
            "in_sight": entry.in_sight,
            "age": max(self._feed.stamp - entry.last_seen, 0.0),
            "context_id": entry.context_id,
        }


def _home(entry: MisplacedEntry) -> Reply:
    return {"belongs_in": entry.belongs_in_name, "home": None if entry.home is None else entry.home.tolist()}


def _context(info: ContextInfo) -> Reply:
    fields = {name: getattr(info, name) for name in ("id", "name", "named", "parent_id", "scenes")}
    return {**fields, "objects": [item.label for item in info.objects[:6]]}
