"""From a stream of frames to scenes that are learned once, and a context that does not flicker."""

from __future__ import annotations

import math
from collections import deque
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from enum import IntEnum
from itertools import pairwise
from typing import NamedTuple

from context_learner.learner import ContextLearner
from context_learner.results import Inference
from context_learner.settings import ContextSettings
from context_learner.units import MAX_SCENE_LABELS, distinct_labels

SHARE_TO_JOIN = 0.15
SHARE_TO_STAY = 0.06
"""The share of the window's frames that must show an object, so that a brief misreading does not count."""
STEADY_GAP = 3
"""An object is in steady sight while it is seen at least every this many frames."""
MAX_FRAMES = 1000
"""Bounds the window where the stamps stand still."""
NEXT_DAY_S = 20 * 3600.0
"""A sighting this much later is on another day, also if the robot's round comes a little early."""
WAITING_DAYS = 3
"""An object is left out of what is learned on the first so many days on which it is out of place."""
SWITCH_S = 0.3
"""How long another context must be the likeliest before it is reported."""
TRAIL_WINDOWS = 4
"""A robot that keeps moving learns what it has passed after this many windows at the latest."""
GLIMPSE_S = 0.2
"""An object that was in sight for less than this is not learned on the move."""


@dataclass
class LabelHistory:
    """What the window knows about one label.

    Attributes:
        seen_at, seen_in: The stamp and number of the last frame that showed it.
        first, last: When it came into and was last in steady sight; lone frames do not count.
        frames: How many frames of the window show it.
    """

    seen_at: float = -math.inf
    seen_in: float = -math.inf
    first: float = math.inf
    last: float = -math.inf
    frames: int = 0

    def note(self, stamp: float, frame: int) -> None:
        if frame - self.seen_in <= STEADY_GAP:
            self.first, self.last = min(self.first, self.seen_at), stamp
        self.seen_at, self.seen_in, self.frames = stamp, frame, self.frames + 1


class Window:
    """Pools the labels of recent frames.

    Attributes:
        objects: The labels that count, in the order in which they joined.
        joined_at: When the last of them joined.
    """

    def __init__(self, length_s: float) -> None:
        self.length_s = length_s
        self.objects: dict[str, LabelHistory] = {}
        self.joined_at = 0.0
        self._count = 0
        self._frames: deque[tuple[float, list[str]]] = deque()
        self._histories: dict[str, LabelHistory] = {}

    def add(self, labels: list[str], stamp: float) -> None:
        """Add a frame's distinct labels. Stamps must not go back."""
        while self._frames and (
            self._frames[0][0] <= stamp - self.length_s or len(self._frames) >= MAX_FRAMES
        ):
            for label in self._frames.popleft()[1]:
                self._histories[label].frames -= 1
        self._frames.append((stamp, labels))
        self._count += 1
        for label in labels:
            self._histories.setdefault(label, LabelHistory()).note(stamp, self._count)
        for label, history in list(self._histories.items()):
            share = history.frames / len(self._frames)
            if share < SHARE_TO_STAY:
                self.objects.pop(label, None)
            elif share >= SHARE_TO_JOIN and label not in self.objects:
                self.objects[label], self.joined_at = history, stamp
            if not history.frames:
                del self._histories[label]


class DaysSeen(NamedTuple):
    """On how many days an object was out of place in a context, and a stamp of the last of them."""

    days: int
    stamp: float


OutOfPlaceDays = dict[tuple[str, int], DaysSeen]
"""By label and context id."""


class UnusualObjects:
    """At most half of a scene can be unusual. Otherwise it is the place that is new.

    Args:
        days: Is kept up to date, so that its owner can store it.
    """

    def __init__(self, learner: ContextLearner, days: OutOfPlaceDays | None = None) -> None:
        self._learner = learner
        self._days = {} if days is None else days
        self._new: set[str] = set()

    def new_among(self, scene: Collection[str]) -> tuple[str, ...]:
        """Return the objects that no scene had held when they joined this one. Call it before learning."""
        self._new = self._new.intersection(scene) | set(scene).difference(self._learner.labels)
        return tuple(sorted(self._new)) if 2 * len(self._new) < len(scene) else ()

    def to_learn(self, scene: tuple[str, ...], stamp: float) -> tuple[str, ...]:
        """Return a scene without the objects that are out of place and have not been there for days."""
        inference = self._learner.infer(scene)
        odd = {label for label, _ in inference.out_of_place}
        if 2 * len(set(scene).intersection(self._learner.labels) - odd) < len(scene):
            return scene
        before = {
            label: self._days.pop((label, context))
            for label, context in list(self._days)
            if self._learner.resolve(context) == inference.id
        }
        for label, seen in before.items():
            if label in odd or abs(stamp - seen.stamp) < WAITING_DAYS * NEXT_DAY_S:  # Or it was put away.
                self._days[label, inference.id] = seen
        for label in odd:
            seen = before.get(label, DaysSeen(0, stamp))
            if not seen.days or abs(stamp - seen.stamp) >= NEXT_DAY_S:
                self._days[label, inference.id] = DaysSeen(seen.days + 1, stamp)
        waiting = {label for label in odd if self._days[label, inference.id].days <= WAITING_DAYS}
        return tuple(label for label in scene if label not in waiting)


Sightings = dict[str, LabelHistory]


class State(IntEnum):
    """How far the context can be relied on."""

    NO_INPUT = 0
    """No frames come. Only the caller can know this."""
    NOTHING_KNOWN = 1
    SETTLING = 2
    STABLE = 3


@dataclass(frozen=True)
class Situation:
    """Where the robot is, after a frame.

    Attributes:
        state: How far to rely on it.
        inference: The context; None while nothing is in sight.
        objects: The pooled scene.
        learned: Whether this frame made the learner learn a scene.
        scene: The labels of that scene.
        new: The few objects of a familiar scene that had been in no scene before this visit.
    """

    state: State
    inference: Inference | None = None
    objects: tuple[str, ...] = ()
    learned: bool = False
    scene: tuple[str, ...] = ()
    new: tuple[str, ...] = ()


class SceneFollower:
    """Feeds a learner from a camera's frames.

    A scene is learned when it has settled, and again only if something joins it or on the next day. What a
    moving robot passes without its ever settling is gathered in a trail, which is learned as one scene when
    the robot leaves it.

    Args:
        out_of_place_days: What `UnusualObjects` counts in, for a caller that keeps it over a restart.
    """

    def __init__(
        self,
        learner: ContextLearner,
        settings: ContextSettings | None = None,
        *,
        out_of_place_days: OutOfPlaceDays | None = None,
    ) -> None:
        self.learner = learner
        self.settings = settings or learner.settings
        self._unusual = UnusualObjects(learner, out_of_place_days)
        self.reset()

    def reset(self) -> None:
        """Drop all that was seen and not yet learned, as at a doorway or when a label has been forgotten."""
        self._window = Window(self.settings.window_s)
        self._unusual.new_among(())
        self._stamp = -math.inf
        self._last_learned: Sightings = {}
        self._learned_at = math.inf
        self._trail: Sightings = {}
        self._trail_since = -math.inf
        self._shown = self._likeliest = Inference()
        self._likeliest_since = 0.0
        self._inferred_from: tuple[tuple[str, ...], int] | None = None

    def observe(self, labels: Iterable[str], stamp: float, learning: bool = True) -> Situation:
        """Take in the labels of one frame, also if there are none.

        Args:
            labels: The objects recognised in the frame.
            stamp: Its time in seconds. If that goes back, as when a recording loops, the follower resets.
            learning: False leaves the learner as it is.
        """
        labels = distinct_labels(labels)
        if not math.isfinite(stamp):
            raise ValueError(f"the stamp is {stamp}; give the frame's time in seconds")
        if stamp < self._stamp:
            self.reset()
        if stamp >= self._learned_at + NEXT_DAY_S:  # Another visit, also for a camera that never moves.
            self._last_learned, self._learned_at = {}, math.inf
            self._unusual.new_among(())
        self._stamp = stamp
        self._window.add(labels, stamp)
        settled = self._settled()
        scene = self._settled_scene() if settled else self._passed_scene()
        objects = tuple(self._window.objects)
        new = self._unusual.new_among(objects)
        learned: tuple[str, ...] = ()
        if learning and scene:
            self._last_learned, self._learned_at = scene, stamp
            learned = self._unusual.to_learn(tuple(scene)[:MAX_SCENE_LABELS], stamp)
            self.learner.learn(learned)
        if not learning:
            self._start_trail()
        if not objects:
            self._last_learned = {}
            self._shown, self._likeliest, self._inferred_from = Inference(), Inference(), None
            return Situation(State.NOTHING_KNOWN, learned=bool(learned), scene=learned)
        state = self._follow(objects, settled)
        return Situation(state, self._shown, objects, bool(learned), learned, new)

    def show(self, context_id: int) -> None:
        """Change to a context at once, as after a correction."""
        self._shown, self._inferred_from = Inference(context_id), None

    def _settled(self) -> bool:
        """Whether nothing has joined for a while, and nothing is a mere leftover of the place before."""
        window, settle_s = self._window, self.settings.settle_s
        oldest = min((history.seen_at for history in window.objects.values()), default=-math.inf)
        return self._stamp >= window.joined_at + settle_s and oldest >= window.joined_at + settle_s / 2

    def _settled_scene(self) -> Sightings:
        """Return the pooled scene with what was passed on the way to it, unless it has been learned."""
        pooled, passed, last = self._window.objects, self._start_trail(), self._last_learned
        if pooled.keys() <= last.keys():
            return {}
        return self._continued(pooled | {label: seen for label, seen in passed.items() if label not in last})

    def _passed_scene(self) -> Sightings:
        """Extend the trail, and return it if it ends here: at a gap, at a new place, or for its age."""
        pooled = self._window.objects
        for label, seen in pooled.items():
            if seen.last > self._trail_since and seen.last - seen.first >= GLIMPSE_S:
                self._trail.setdefault(label, seen)
        if not self._trail:
            return {}
        arrived = self._arrivals()
        started = max(self._trail_since, min(seen.first for seen in self._trail.values()))
        if pooled and not arrived and self._stamp - started < TRAIL_WINDOWS * self.settings.window_s:
            return {}
        passed = {label: seen for label, seen in self._start_trail().items() if label not in arrived}
        if len(passed) < 2 or passed.keys() <= self._last_learned.keys():
            return {}
        return self._continued(passed)

    def _continued(self, scene: Sightings) -> Sightings:
        """Add the recent part of the last scene, if this one grew out of it one object at a time.

        That is a slow look round one place, whose other parts are still there.
        """
        last = self._last_learned
        arrivals = [seen.first for label, seen in scene.items() if label not in last]
        since = min(arrivals) - TRAIL_WINDOWS / 2 * self.settings.window_s
        behind = {label: seen for label, seen in last.items() if label not in scene and seen.last > since}
        overlapping = any(seen.last >= min(arrivals) for seen in last.values())
        gradual = _one_at_a_time(arrivals) and _one_at_a_time(seen.last for seen in behind.values())
        return behind | scene if overlapping and gradual else scene

    def _arrivals(self) -> list[str]:
        """Return the objects of a new place: several in sight now, none ever seen with the trail's others."""
        in_sight = [label for label, seen in self._trail.items() if seen.last > self._stamp - GLIMPSE_S]
        left = [seen.last for label, seen in self._trail.items() if label not in in_sight]
        if len(in_sight) > 1 and left and max(left) < min(self._trail[label].first for label in in_sight):
            return in_sight
        return []

    def _start_trail(self) -> Sightings:
        """Begin a new trail, and return the old one."""
        passed, self._trail, self._trail_since = self._trail, {}, self._stamp
        return passed

    def _follow(self, objects: tuple[str, ...], settled: bool) -> State:
        """Update the context that is shown. It changes only once another has led for a moment."""
        if self._inferred_from != (objects, self.learner.revision):
            self._inferred_from = (objects, self.learner.revision)
            likeliest = self.learner.infer(objects, prefer=self.learner.resolve(self._shown.id))
            if likeliest.id != self._likeliest.id:
                self._likeliest_since = self._stamp
            self._likeliest = likeliest
        lead_s = self._stamp - self._likeliest_since
        if self.learner.resolve(self._shown.id) in (0, self._likeliest.id) or lead_s >= SWITCH_S:
            self._shown = self._likeliest
        if not self._shown.id:
            return State.NOTHING_KNOWN if settled else State.SETTLING
        is_confirmed = lead_s >= self.settings.settle_s and self._shown.new_place < 0.5
        steady = self._shown is self._likeliest and (settled or is_confirmed)
        return State.STABLE if steady else State.SETTLING


def _one_at_a_time(stamps: Iterable[float]) -> bool:
    return all(later - earlier >= GLIMPSE_S for earlier, later in pairwise(sorted(stamps)))
