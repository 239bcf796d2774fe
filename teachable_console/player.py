"""Shows a source's frames to a `Perception`, and tells the feed what comes of them."""

from __future__ import annotations

import threading
import time
from collections import deque
from contextlib import suppress
from dataclasses import replace
from typing import Any, Protocol, runtime_checkable

from codebook_learner import warm_up
from object_views import Frame
from teachable_console.api.history import Reply
from teachable_console.feed import Feed, Health, Part
from teachable_console.pictures import Snapshot
from teachable_core.errors import RequestError
from teachable_core.results import RecognizedObject, Scene
from teachable_core.seeing.sight import ObjectsInSight

_IDLE_PERIOD = 0.1  # Seconds.
_HEALTH_PERIOD = 2.0


class Source(Protocol):
    name: str

    def read(self) -> tuple[Frame, float]:
        """Return the next frame, and the seconds since the last. After an error, it starts over."""


@runtime_checkable
class Rooms(Protocol):
    """A simulated camera also has the number of the room to show, and can circle its table."""

    visit: int
    circling: bool


class Player:
    """Plays only while a browser is connected. Where it cannot keep up, it plays slower and skips nothing."""

    def __init__(self, robot: Any, feed: Feed, source: Source) -> None:
        self._robot, self._feed, self._source = robot, feed, source
        self._rooms = source if isinstance(source, Rooms) else None
        self._paused = self._step = self._stopped = False
        self._wake = threading.Event()
        self._stamp = time.time()  # Its own clock stands still in a pause, so that objects keep their ids.
        self._shown_at: deque[float] = deque([0.0], maxlen=30)
        self._next: tuple[Frame, float] | None = None
        self._visit, self._lessons = 0, feed.lessons
        self._health_at, self._empty = 0.0, False
        self.calls = (self.pause, self.step, self.next_room) if self._rooms else (self.pause, self.step)

    def pause(self, paused: bool) -> Reply:
        self._paused = paused
        self._wake.set()
        return {}

    def step(self) -> Reply:
        self._step = True
        return self.pause(True)

    def next_room(self) -> Reply:
        assert self._rooms
        self._rooms.visit += 1
        self._step = True
        return self.pause(self._paused)

    def start(self) -> None:
        """Show the first frame. One that cannot be read is an error."""
        warm_up()
        self._feed.set("models", self._robot.models)
        self._show(*self._source.read())

    def run(self) -> None:
        """Play until `stop`."""
        while not self._stopped:
            self._wake.clear()
            state = {"paused": self._paused, "source": self._name, "has_rooms": bool(self._rooms)}
            self._feed.set("playback", state)
            try:
                idle = self._advance()
            except (ValueError, OSError) as error:
                self._paused = True
                self._feed.note_health(
                    Health([Part("Camera", str(error))], f"{error}. Press Play to start over.")
                )
            else:
                self._wake.wait(idle)

    def stop(self) -> None:
        """A signal handler may call this, as it takes no lock."""
        self._stopped = True

    def _advance(self) -> float:
        """Show the next frame if it is due. Return the seconds until there may be more to do."""
        if self._step or (self._feed.browsers and not self._paused):
            if self._rooms:
                self._rooms.circling = bool(self._feed.state["collecting"])
                if self._visit != self._rooms.visit:
                    self._visit, self._next = self._rooms.visit, None
                    self._robot.reset_scene()
            frame, gap = self._next = self._next or self._source.read()
            early = self._shown_at[-1] + gap - time.monotonic()
            if early <= 0 or self._step:
                self._step, self._next = False, None
                self._show(frame, gap)
                return 0.0
            if early < _IDLE_PERIOD:
                return early
        if self._lessons != self._feed.lessons:
            self._show_again()
        return _IDLE_PERIOD

    def _show(self, frame: Frame, gap: float) -> None:
        self._shown_at.append(time.monotonic())
        self._stamp += gap
        self._name, self._lessons = self._source.name, self._feed.lessons
        self._frame = replace(frame, stamp=self._stamp)
        scene = self._robot.observe(self._frame)
        self._publish(scene.objects)
        self._feed.note_context(scene.context)
        if (
            time.monotonic() - self._health_at > _HEALTH_PERIOD
            or (self._empty and scene.objects)
            or self._paused
        ):
            self._note_health(scene)

    def _show_again(self) -> None:
        """Show the last frame with the names that its objects have now."""
        self._lessons, objects = self._feed.lessons, []
        with suppress(RequestError):  # None is in sight.
            objects = self._robot.find_objects()
        self._publish(objects)

    def _publish(self, objects: list[RecognizedObject]) -> None:
        sight = ObjectsInSight(self._frame.stamp, {item.id: item.view for item in objects})
        self._feed.look(sight.stamp, objects, sight.views)
        self._feed.note_codebook(self._robot.codebook)
        self._feed.show(Snapshot(self._frame, objects, sight))

    def _note_health(self, scene: Scene) -> None:
        self._health_at, self._empty = time.monotonic(), not scene.objects
        recent = [when for when in self._shown_at if self._health_at - when < 2 * _HEALTH_PERIOD]
        rate = f"{(len(recent) - 1) / (recent[-1] - recent[0]):.1f}" if len(recent) > 1 else ""
        shape, counts = self._frame.points.shape[-2::-1], self._robot.list_categories()
        camera = {
            "source": self._name,
            "size": " × ".join(map(str, shape)) + (" pixels" if len(shape) == 2 else " points"),
            "frames a second": rate,
            "objects in sight": str(len(scene.objects)),
        }
        memory = {
            "folder": str(self._robot.memory_dir),
            "things": str(len(counts)),
            "stored views": str(sum(counts.values())),
        }
        parts = [
            Part("Camera", scene.why_empty, camera),
            Part("Memory", " ".join(self._robot.problems()), memory),
        ]
        self._feed.note_health(Health(parts, no_objects=parts[0].problem))
