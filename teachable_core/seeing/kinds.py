"""Anonymous kinds: untaught things that look alike, and keep being seen."""

from __future__ import annotations

import colorsys
import json
import logging
import math
import zlib
from collections.abc import Collection, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field

import numpy as np

from codebook_learner.features.colour import opponent_colours, tints
from object_views import View
from object_views.light import in_white_light
from teachable_core.errors import DamagedError, StorageError
from teachable_core.memory.database import Database

ALIKE = 1.0
"""The greatest distance of an appearance from the middle of its kind."""
UNTAUGHT = 0.25
"""An unknown object with more confidence than this may well be a taught one, and gets no kind."""
LOOKS = 3
"""A kind counts once it has been seen at so many looks."""
LOOK_PERIOD = 0.25
"""Seconds between two looks at one followed object. There are twenty times as many once it has a kind."""
MAX_KINDS, MEMORY = 500, 20
"""A kind's middle is the mean of about its last so many objects."""
_QUANTILES, _SAMPLES = (0.1, 0.3, 0.5, 0.7, 0.9), 400
_COLOR_STEP, _SIZE_STEP, _NOISE = 7.0, 0.5, 0.003
_LENGTH, _SAVE_S = 3 * len(_QUANTILES) + 3, 5.0
_HUES = {
    15: "red",
    42: "orange",
    70: "yellow",
    165: "green",
    255: "blue",
    290: "purple",
    340: "pink",
    361: "red",
}
"""Each name holds up to its angle."""


def appearance(view: View) -> np.ndarray:
    """Describe a view by the quantiles of its colours, and its extents. Turning it changes neither."""
    colors, extents, sample = np.zeros(3 * len(_QUANTILES)), np.zeros(3), np.s_[:: 1 + len(view) // _SAMPLES]
    if view.colors is not None:
        ordered = np.sort(tints(opponent_colours(in_white_light(view.colors[sample], view.white))), axis=0)
        colors = ordered[(len(ordered) * np.array(_QUANTILES)).astype(int)].ravel()
    if view.points is not None:
        offsets = view.points[sample] - view.points[sample].mean(axis=0)
        variances = np.linalg.eigvalsh(offsets.T @ offsets / len(offsets))[::-1]
        extents = np.log1p(np.sqrt(variances.clip(0)) / _NOISE)
    return np.concatenate([colors / _COLOR_STEP, extents / _SIZE_STEP])


def in_words(view: View) -> str:
    """Return a name such as "small red thing"."""
    words = []
    if view.box:
        words += ["small"] * bool(view.box.size.max() < 0.1) + ["large"] * bool(view.box.size.max() > 0.25)
    if view.colors is not None:
        middle = np.median(in_white_light(view.colors, view.white), axis=0) / 255
        hue, saturation, value = colorsys.rgb_to_hsv(*middle)
        shade = "black" if value < 0.25 else "grey" if value < 0.7 else "white"
        tint = next(name for limit, name in _HUES.items() if 360 * hue < limit)
        words.append(shade if min(saturation, value) < 0.25 else tint)
    return " ".join([*words, "thing"])


class Clusters:
    """Groups appearances one at a time: each joins the nearest middle that is `ALIKE`, or begins a group.

    Attributes:
        middles: (K, D).
        counts: (K,) of the appearances that have joined.
    """

    def __init__(self) -> None:
        self.middles, self.counts = np.zeros((0, _LENGTH)), np.zeros(0, int)

    def nearest(self, seen: np.ndarray, among: np.ndarray | bool = True) -> int | None:
        distances = np.where(among, np.linalg.norm(self.middles - seen, axis=1), np.inf)
        return int(distances.argmin()) if len(distances) and distances.min() < ALIKE else None

    def add(self, seen: np.ndarray, among: np.ndarray | bool = True) -> int:
        if (row := self.nearest(seen, among)) is None:
            self.middles, self.counts = np.vstack([self.middles, seen]), np.append(self.counts, 1)
            return len(self.counts) - 1
        self.counts[row] += 1
        self.middles[row] += (seen - self.middles[row]) / min(self.counts[row], MEMORY)
        return row


def alike_groups(appearances: Sequence[np.ndarray]) -> list[list[int]]:
    """Return positions in `appearances`, grouped as kinds are."""
    clusters = Clusters()
    rows = np.array([clusters.add(seen) for seen in appearances])
    return [np.flatnonzero(rows == row).tolist() for row in range(len(clusters.counts))]


@dataclass(frozen=True)
class KindTable:
    """The kinds that count, of one memory.

    Attributes:
        names: By id.
        named, heirs: Each kind that a person has named, and that category. While it exists, it is the kind.
    """

    memory_id: str = ""
    names: Mapping[int, str] = field(default_factory=dict)
    named: tuple[int, ...] = ()
    heirs: tuple[int, ...] = ()


@dataclass(eq=False)
class _Kind:
    id: int
    name: str
    looks: int = 0
    heirs: list[int] = field(default_factory=list)

    def is_free(self, taught: Collection[int]) -> bool:
        return not any(heir in taught for heir in self.heirs)


class Kinds:
    """Learns them from the unknown objects in sight. They are a state of the lessons' file.

    Attributes:
        table: The same object for as long as nothing changes.
        of_objects: The id of each unknown object's kind, or 0 while that does not count.
    """

    def __init__(self, database: Database, scope: str = "") -> None:
        self._database, self._name = database, f"kinds{scope}"
        self._clusters, self._kinds = Clusters(), list[_Kind]()
        try:
            if stored := database.load(self._name):
                self._clusters.middles, self._clusters.counts = stored["middles"], stored["counts"]
                self._kinds = [_Kind(*row) for row in json.loads(stored["json"].item())]
        except DamagedError:  # That must not lock away the lessons.
            text = f"The untaught kinds in {database.path} are damaged. They are learned again by looking."
            logging.getLogger(__name__).warning(text)
        self.table = self._saved = self._table()
        self.of_objects: dict[int, int] = {}
        self._followed: dict[int, tuple[float, list[_Kind]]] = {}
        self._saved_at = -math.inf

    def see(
        self,
        unknown: Mapping[int, View],
        in_sight: Collection[int],
        now: float,
        taught: Collection[int],
        learning: bool,
    ) -> None:
        """Take in a frame's `unknown` objects. A kind whose heir is a `taught` category gets none."""
        self._followed = {key: seen for key, seen in self._followed.items() if key in in_sight}
        for key, view in unknown.items():
            looked_at, kinds = self._followed.get(key, (-math.inf, []))
            is_settled = kinds and kinds[-1].looks >= LOOKS and kinds[-1].is_free(taught)
            if not view.truncated and now - looked_at >= LOOK_PERIOD * (20 if is_settled else 1):
                kind = self._kind_of(view, kinds[-1:], taught, learning)
                if kind:
                    kinds = [*(one for one in kinds if one is not kind), kind]
                self._followed[key] = now, kinds[-MEMORY:]
        self.of_objects = {
            key: kinds[-1].id * (kinds[-1].looks >= LOOKS)
            for key, (_, kinds) in self._followed.items()
            if kinds
        }
        if now - self._saved_at > _SAVE_S:
            self._saved_at = now
            self.save()

    def name(self, views: Iterable[View], object_id: int, category: int, taught: Collection[int]) -> None:
        """Hand to a category the kinds that an object was followed as, or without one those of some views."""
        kinds = self._followed.get(object_id, (0, []))[1]
        if not object_id:
            rows = (self._clusters.nearest(appearance(view), self._free(taught)) for view in views)
            kinds = [self._kinds[row] for row in rows if row is not None]
        for kind in kinds:
            kind.heirs = [*kind.heirs, *[category] * kind.is_free(taught)][-MEMORY:]
        self._note_change()
        self.save()

    def save(self) -> None:
        if self._saved is not self.table:
            with suppress(StorageError):
                kinds = json.dumps([[*vars(kind).values()] for kind in self._kinds]).encode()
                self._database.save({self._name: {**vars(self._clusters), "json": kinds}})
                self._saved = self.table

    def _kind_of(
        self, view: View, before: list[_Kind], taught: Collection[int], learning: bool
    ) -> _Kind | None:
        """A followed object keeps its kind for as long as it is alike, so that none flickers."""
        seen, free = appearance(view), self._free(taught)
        row = self._clusters.nearest(seen, free & np.array([kind in before for kind in self._kinds], bool))
        if row is None:
            row = self._clusters.add(seen, free) if learning else self._clusters.nearest(seen, free)
        if row == len(self._kinds):
            self._kinds.append(_Kind(zlib.crc32(seen.tobytes()) or 1, in_words(view)))
        if row is None:
            return None
        (kind := self._kinds[row]).looks += learning
        has_changed = kind.looks == LOOKS
        if len(self._kinds) > MAX_KINDS:
            rarest = min(range(MAX_KINDS), key=lambda other: self._kinds[other].looks)
            self._clusters.middles = np.delete(self._clusters.middles, rarest, axis=0)
            self._clusters.counts = np.delete(self._clusters.counts, rarest)
            has_changed |= self._kinds.pop(rarest).looks >= LOOKS
        if has_changed:
            self._note_change()
        return kind

    def _free(self, taught: Collection[int]) -> np.ndarray:
        return np.array([kind.is_free(taught) for kind in self._kinds], bool)

    def _note_change(self) -> None:
        if (table := self._table()) != self.table:
            self.table = table

    def _table(self) -> KindTable:
        kinds = [kind for kind in self._kinds if kind.looks >= LOOKS]
        pairs = [(kind.id, heir) for kind in kinds for heir in kind.heirs]
        return KindTable(
            self._database.memory_id, {kind.id: kind.name for kind in kinds}, *zip(*pairs, strict=True)
        )
