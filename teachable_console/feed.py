"""What the robot sees and how it is doing, on its way to the browsers."""

from __future__ import annotations

import time
from collections import deque
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from typing import Any

from codebook_learner.codebook.mixture import Codebook
from object_views import View
from teachable_console.pictures import Snapshot, thumbnail
from teachable_console.sightings import Sightings
from teachable_console.wording import in_words
from teachable_core.results import Context, NamedObject

_CODEBOOK_VERSIONS = 200  # That the chart shows.
_PORTRAITS, _PORTRAITS_A_FRAME = 1000, 2  # Each takes 5 kB, and some milliseconds.
_LIKELY = 0.5


@dataclass(frozen=True)
class Part:
    """A node, or a part of the console without ROS. `problem` is empty while it works."""

    name: str
    problem: str = ""
    facts: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Health:
    """`no_picture` and `no_objects` give the cause and the remedy, and are empty while there is none."""

    parts: Sequence[Part] = ()
    no_picture: str = ""
    no_objects: str = ""


class Feed:
    """A node or a player writes to it, and the server reads it. Only the newest of everything is kept.

    Attributes:
        browsers: How many are connected.
        watched: Whether anything needs snapshots.
        portraits: Thumbnails of the objects that were last in sight, by their ids.
        lessons: A number that grows whenever the lessons change.
        on_news: Is called, from any thread, when there is something new to send.
    """

    def __init__(self, sightings: Sightings | None = None) -> None:
        self.browsers = 0
        self.watched = False
        self._chosen_camera = ""
        self.newest: Snapshot | None = None
        self.portraits: dict[int, bytes] = {}
        self.lessons = 1
        self.sightings = sightings or Sightings()
        self.on_news: Callable[[], object] = lambda: None
        self._state: dict[str, Any] = {"playback": None, "collecting": None, "context": None}
        self._state["cameras"] = {"names": [], "shown": ""}
        self._codebooks: deque[tuple[float, int]] = deque(maxlen=_CODEBOOK_VERSIONS)
        self._codebook_id, self._codebook_versions = "", 0

    @property
    def state(self) -> dict[str, Any]:
        """All but the picture, as `pushed` in the page's `shell/state.js` has it."""
        return {**self._state, "lessons": self.lessons, "sightings": self.sightings.revision}

    def set(self, name: str, value: object) -> None:
        if self._state.get(name) != value:
            self._state = {**self._state, name: value}
            self.on_news()

    def show(self, snapshot: Snapshot) -> None:
        self.newest = snapshot
        self.on_news()

    def choose_camera(self, name: str) -> dict[str, Any]:
        """Show this one in every browser, while it runs."""
        self._chosen_camera = name
        return {}

    def offer_cameras(self, names: list[str]) -> str:
        """Take in which cameras run, and return the one to show."""
        shown = self._chosen_camera if self._chosen_camera in names else next(iter(names), "")
        self.set("cameras", {"names": names, "shown": shown})
        return shown

    def look(self, stamp: float, objects: Collection[NamedObject], views: Mapping[int, View]) -> bool:
        """Keep what questions and the map will show of some objects. Tell whether more `views` are wanted."""
        new = [item.id for item in objects if item.id not in self.portraits and not item.truncated]
        for key in [key for key in new if key in views][:_PORTRAITS_A_FRAME]:
            self.portraits[key] = thumbnail(views[key])
            if len(self.portraits) > _PORTRAITS:
                del self.portraits[next(iter(self.portraits))]
        return self.sightings.look(stamp, objects, views) or any(key not in self.portraits for key in new)

    def note_lessons(self) -> None:
        self.lessons += 1
        self.on_news()

    def note_health(self, health: Health) -> None:
        parts = [replace(part, problem=in_words(part.problem)) for part in health.parts]
        self.set("health", asdict(Health(parts, in_words(health.no_picture), in_words(health.no_objects))))

    def note_context(self, context: Context) -> None:
        described = {
            "state": context.state.name,
            "id": context.id,
            "probability": round(float(context.probability), 2),
            "objects": list(context.objects),
            "untaught": list(context.untaught),
            "because": list(context.because),
            "new_place": round(float(context.new_place), 2),
            "expected": [item.label for item in context.expected if item.probability >= _LIKELY],
            "out_of_place": [item.label for item in context.out_of_place],
        }
        self.set("context", described)

    def note_codebook(self, codebook: Codebook) -> None:
        if codebook.id != self._codebook_id and codebook.size:
            self._codebook_id = codebook.id
            words_by_cue = {cue: len(m) for cue, m in codebook.mixtures.items()}
            self._codebook_versions += 1
            self._codebooks.append((time.time(), codebook.size))
            growth = {"versions": self._codebook_versions, "history": list(self._codebooks)}
            self.set("codebook", {**growth, "cues": words_by_cue})
