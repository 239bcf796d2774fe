"""The contexts, the object map as seen from above, and homes."""

from __future__ import annotations

import math
import time
from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from teachable_console.api.history import History, Reply, outcome
from teachable_console.feed import Feed
from teachable_console.pictures import thumbnail
from teachable_console.robot import Robot
from teachable_core.errors import ErrorCode, RequestError
from teachable_core.places.tidying import HOME_RADIUS
from teachable_core.results import ContextInfo, HomeInfo, MapEntry, MisplacedEntry

_FOOTPRINT = [0, 2, 6, 4]  # The lower corners of a box, in order round it.
_SHOWN = 6  # Things of a context.
_LEVEL = math.cos(math.radians(15))
_NO_MAP = {
    ErrorCode.STALE_INPUT: "A map needs to know where the camera is, and nothing tells the robot that.",
    ErrorCode.INACTIVE: "The map is switched off. Whoever starts the robot can switch it on, with map:=true.",
}


class Places:
    def __init__(self, robot: Robot, feed: Feed, history: History) -> None:
        self._robot, self._feed, self._history = robot, feed, history
        self._listed: dict[int, MapEntry] = {}
        self.calls = (
            self.places,
            self.name_context,
            self.correct_context,
            self.merge_contexts,
            self.set_home,
            self.clear_home,
            self.remove_entry,
        )
        self._first_views = lru_cache(1)(self._list_first_views)

    def places(self) -> Reply:
        contexts = self._contexts()
        try:
            known, misplaced = self._robot.get_map(), self._robot.misplaced()
        except RequestError as error:
            why = _NO_MAP.get(error.code, str(error))
            return {
                "contexts": contexts,
                "entries": [],
                "misplaced": [],
                "homes": [],
                "surfaces": [],
                "robot": None,
                "no_map": why,
            }
        axes, self._listed = level_axes(known.entries), {entry.id: entry for entry in known.entries}

        def flat(points: np.ndarray | None) -> object:
            return None if points is None else (points @ axes[:, :2]).round(3).tolist()

        def listed(entry: MapEntry) -> Reply:
            return {
                **{name: getattr(entry, name) for name in ("id", "label", "in_sight", "context_id")},
                "position": entry.box.center.round(3).tolist(),
                "at": flat(entry.box.center),
                "footprint": flat(entry.box.corners()[_FOOTPRINT]),
                "age": max(time.time() - entry.time, 0.0) if entry.time else None,
                "pictured": entry.last_object_id in self._feed.portraits,
            }

        return {
            "contexts": contexts,
            "entries": list(map(listed, known.entries)),
            "misplaced": [listed(entry) | _destination(entry) for entry in misplaced],
            "homes": [_home(home) | {"at": flat(home.position)} for home in known.homes],
            "surfaces": [{"name": one.name, "outline": flat(one.outline)} for one in known.surfaces],
            "robot": None if known.camera is None else [flat(known.camera), flat(known.looking_at)],
            "no_map": "",
        }

    def picture(self, entry_id: int) -> bytes:
        """Return an entry as it was last seen, or else its label's first lesson."""
        entry = _entry(list(self._listed.values()), entry_id)
        if portrait := self._feed.portraits.get(entry.last_object_id):
            return portrait
        if not entry.label:
            raise RequestError(ErrorCode.UNKNOWN_ID, f"Entry {entry_id} has no picture.")
        return thumbnail(self._robot.get_view(self._robot.list_views(entry.label)[0].view_id))

    def name_context(self, name: str, context_id: int) -> Reply:
        before, robot = self._robot.get_context(context_id), self._robot
        return self._history.step(
            f"naming a place “{name}”",
            f"The place is now called “{name}”.",
            lambda: robot.name_context(name, context_id),
            lambda: robot.name_context(before.name, context_id, clear=not before.named),
        )

    def correct_context(self, name: str) -> Reply:
        self._robot.correct_context(name)
        return outcome(f"This is now “{name}”.")

    def merge_contexts(self, context_id: int, into: int) -> Reply:
        self._robot.merge_contexts(context_id, into)
        return outcome("The two places are now one.")

    def set_home(
        self, label: str, entry_id: int = 0, spot: tuple[float, float] | None = None, context_id: int = 0
    ) -> Reply:
        """Make a home of where an entry stands, of a spot in the drawing, or of a place.

        A label keeps as many spots as it has things, first of all those on which one stands.
        """
        known = self._robot.get_map()
        before = [home for home in known.homes if home.label == label]
        homes = [HomeInfo(label, context_id, None)]
        if entry_id or spot:
            if spot:
                new = HomeInfo(label, 0, _position_of(spot, known.entries))
            else:
                entry = _entry(known.entries, entry_id)
                new = HomeInfo(label, entry.context_id, entry.box.center)
            things = [entry for entry in known.entries if entry.label == label]
            others = [entry.box.center for entry in things if entry.id != entry_id]
            spots = [(_nearest(home.position, others), home) for home in before if home.position is not None]
            spots.sort(key=lambda pair: pair[0] > HOME_RADIUS)
            homes = [*[home for _, home in spots][: max(len(things) - 1, 0)], new]
        return self._change_homes(
            f"giving “{label}” a home", f"“{label}” has a new home.", label, before, homes
        )

    def clear_home(self, label: str, context_id: int, position: tuple[float, float, float] | None) -> Reply:
        meant = {"label": label, "context_id": context_id, "position": position}
        before = [home for home in self._robot.get_map().homes if home.label == label]
        if (homes := [home for home in before if _home(home) != meant]) == before:
            raise RequestError(ErrorCode.UNKNOWN_ID, "There is no such home.")
        return self._change_homes(
            f"clearing a home of “{label}”", "The home is cleared.", label, before, homes
        )

    def remove_entry(self, entry_id: int) -> Reply:
        entry, robot = _entry(self._robot.get_map().entries, entry_id), self._robot
        name = f"“{entry.label}”" if entry.label else "a thing"
        return self._history.step(
            f"removing {name} from the map",
            f"Removed {name} from the map. It comes back if the robot sees it again.",
            lambda: robot.clear_map(entry_id),
            lambda: robot.clear_map(entry_id, put_back=True),
        )

    def _contexts(self) -> list[Reply]:
        """Each has the addresses of pictures of its things: of lessons, and of sightings for the untaught."""
        lessons = self._first_views(self._feed.lessons)
        sightings = {one.kind_id: one.id for one in self._feed.sightings.by_id().values()}

        def described(info: ContextInfo) -> Reply:
            labels = [item.label for item in info.objects]
            pictures = [f"api/views/{lessons[label]}" for label in labels if label in lessons]
            pictures += [f"api/sightings/{sightings[key]}" for key in info.kind_ids if key in sightings]
            fields = "id", "name", "named", "layer", "parent_id", "scenes", "suggestion"
            things = {"objects": [*labels, *info.untaught][:_SHOWN], "pictures": pictures[:_SHOWN]}
            return {name: getattr(info, name) for name in fields} | things

        return list(map(described, self._robot.list_contexts()))

    def _list_first_views(self, revision: int) -> dict[str, int]:
        try:
            return {info.label: info.view_id for info in reversed(self._robot.list_views())}
        except RequestError:  # `context_node` may run alone.
            return {}

    def _change_homes(
        self, description: str, message: str, label: str, before: list[HomeInfo], after: list[HomeInfo]
    ) -> Reply:
        def give(homes: list[HomeInfo]) -> None:
            if not homes:
                self._robot.set_home(label, clear=True)
            for number, home in enumerate(homes):
                position = None if home.position is None or home.surface else home.position.tolist()
                self._robot.set_home(label, home.context_id, position, add=number > 0, surface=home.surface)

        return self._history.step(description, message, lambda: give(after), lambda: give(before))


def level_axes(entries: Sequence[MapEntry]) -> np.ndarray:
    """Return a (3, 3) rotation whose last column is up: the fixed frame's z, unless the things disagree."""
    up = sum((entry.box.axes[:, 2] * entry.sightings for entry in entries), np.array([0, 0, 1e-6]))
    if (up := up / np.linalg.norm(up))[2] > _LEVEL:
        return np.eye(3)
    ahead = np.cross(up, np.eye(3)[int(abs(up[0]) > 0.9)])
    ahead /= np.linalg.norm(ahead)
    return np.column_stack([np.cross(ahead, up), ahead, up])


def _position_of(spot: Sequence[float], entries: Sequence[MapEntry]) -> np.ndarray:
    """A drawing from above has no height, so that is the nearest thing's."""
    axes = level_axes(entries)
    nearest = min(
        (entry.box.center @ axes for entry in entries),
        key=lambda at: math.dist(at[:2], spot),
        default=[0] * 3,
    )
    return axes @ [*spot, nearest[2]]


def _nearest(position: np.ndarray, others: Sequence[np.ndarray]) -> float:
    return min((math.dist(position, other) for other in others), default=math.inf)


def _entry(entries: Sequence[MapEntry], entry_id: int) -> MapEntry:
    for entry in entries:
        if entry.id == entry_id:
            return entry
    raise RequestError(ErrorCode.UNKNOWN_ID, f"Entry {entry_id} is not on the map.")


def _home(home: HomeInfo) -> Reply:
    position = None if home.position is None else home.position.round(3).tolist()
    return {"label": home.label, "context_id": home.context_id, "position": position}


def _destination(entry: MisplacedEntry) -> Reply:
    return {"belongs_in": entry.belongs_in, "home": None if entry.home is None else entry.home.tolist()}
