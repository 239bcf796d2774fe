"""The surfaces that have been seen, with their lasting ids and their names."""

from __future__ import annotations

import json
import math
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np

from object_views import Frame, Surface
from object_views.surfaces import SAME_HEIGHT
from teachable_core.config.limits import clean_label
from teachable_core.errors import ErrorCode, RequestError, StorageError, suggestion
from teachable_core.memory.database import Database
from teachable_core.memory.records import CategoryTable
from teachable_core.seeing.sight import ObjectsInSight

MAX_SURFACES = 500
LASTING, MISSED = 3, 15
"""A surface in a fixed frame lasts once so many frames show it. Another goes after so many without it."""
GROWTH = 1.03
"""An outline is replaced only by one with so many times its area, so that it does not jitter."""
FEWEST_RAYS, SEEN_THROUGH = 10, 3
"""A surface has gone when most of so many rays have passed through it, at so many checks in a row."""
_CHECK_EVERY, _SAVE_S, _UNSAVED_IDS = 3, 5.0, 100
_STATE = "surfaces"


@dataclass(frozen=True)
class SurfaceTable:
    """The surfaces that are there, and the fixed frame of each."""

    surfaces: tuple[Surface, ...] = ()
    frames: tuple[str, ...] = ()

    def in_frame(self, fixed_frame: str) -> list[Surface]:
        return [one for one, frame in zip(self.surfaces, self.frames, strict=True) if frame == fixed_frame]


def named(surfaces: Sequence[Surface], name: str) -> list[Surface]:
    """Return the surfaces of a name as a user typed it, or refuse it."""
    name = clean_label(name, "surface")
    if found := [surface for surface in surfaces if surface.name == name]:
        return found
    hint = suggestion(name, [surface.name for surface in surfaces]) or " Call name_surface first."
    raise RequestError(ErrorCode.UNKNOWN_LABEL, f"No surface is called {name!r}.{hint}")


def label_and_surface(
    label: str, surface: str, table: CategoryTable, surfaces: Sequence[Surface]
) -> tuple[str, str]:
    """A surface's name in place of a label asks for all that is on it."""
    if label and not (surface or table.knows(label)) and clean_label(label) in (one.name for one in surfaces):
        return "", label
    return label, surface


@dataclass(eq=False)
class _Known:
    """`frame` names a fixed frame, or a `camera` without pose. One that is `gone` is kept for its name."""

    surface: Surface
    frame: str
    camera: bool = False
    sightings: int = 0
    missed: int = 0
    seen_through: int = 0
    gone: bool = False

    @property
    def lasts(self) -> bool:
        return not self.camera and (self.sightings >= LASTING or bool(self.surface.name))


class KnownSurfaces:
    """Joins the sightings of all cameras. Those in a fixed frame are a state of the lessons' file.

    Attributes:
        table: The same object for as long as nothing changes.
    """

    def __init__(self, database: Database) -> None:
        self._database, self._known, self._next_id = database, list[_Known](), 1
        if stored := database.load(_STATE):
            next_id, rows = json.loads(stored["json"].item())
            self._next_id = next_id + _UNSAVED_IDS
            for frame, gone, normal, outline, *rest in rows:
                surface = Surface(np.array(normal), np.array(outline), *rest)
                self._known.append(_Known(surface, frame, sightings=LASTING, gone=gone))
        self.table = self._saved = self._table()
        self._in_sight: dict[str, list[_Known]] = {}
        self._frames, self._saved_at = 0, -math.inf

    def see(self, sight: ObjectsInSight) -> None:
        frame, pose = sight.coarse, sight.coarse.pose
        where = (sight.camera, True) if pose is None else (frame.fixed_frame, False)
        seen: dict[_Known, Surface] = {}
        for surface in sight.surfaces:
            known = self._match(surface := surface.moved(pose), *where)
            earlier = seen.get(known)
            seen[known] = (
                earlier.around(np.vstack([earlier.outline, surface.outline])) if earlier else surface
            )
        self._frames += 1
        for known in [known for known in self._known if (known.frame, known.camera) == where]:
            known.missed = 0 if known in seen else known.missed + 1
            if known.lasts and not known.gone and not self._frames % _CHECK_EVERY:
                known.seen_through = (known.seen_through + 1) * _is_seen_through(known.surface, frame)
            if known in seen:
                _take_in(known, seen[known])
            elif known.seen_through >= SEEN_THROUGH and known.surface.name:
                known.gone = True
            elif known.seen_through >= SEEN_THROUGH or (known.missed > MISSED and not known.lasts):
                self._known.remove(known)
        self._in_sight[sight.camera] = list(seen)
        if (table := self._table()) != self.table:
            self.table = table
        if any(known.lasts and known.sightings == LASTING for known in seen):
            self._saved, self._saved_at = SurfaceTable(), -math.inf
        if abs(sight.stamp - self._saved_at) > _SAVE_S:
            self._saved_at = sight.stamp
            with suppress(StorageError):  # They are seen again.
                self.save()

    def in_sight(self, sight: ObjectsInSight) -> list[Surface]:
        """Return those of a camera's last frame, whole and in its axes."""
        back = None if sight.coarse.pose is None else np.linalg.inv(sight.coarse.pose)
        return [known.surface.moved(back) for known in self._in_sight.get(sight.camera, ())]

    def all(self) -> list[Surface]:
        return [known.surface for known in self._known]

    def name(self, name: str, surface_id: int) -> bool:
        """Give a name, or with an empty one take it away. Tell whether that is stored."""
        known = next((known for known in self._known if known.surface.id == surface_id), None)
        if known is None:
            raise RequestError(
                ErrorCode.UNKNOWN_ID, f"There is no surface {surface_id}. Give an id from `surfaces`."
            )
        before = known.surface, self.table
        known.surface = replace(known.surface, name=name)
        self.table, self._saved = self._table(), SurfaceTable()
        try:
            self.save()
        except StorageError:
            known.surface, self.table = before
            raise
        return not known.camera

    def save(self) -> None:
        if self._saved is not self.table:
            rows = [
                (known.frame, known.gone, one.normal.tolist(), one.outline.tolist(), one.id, one.name)
                for known in self._known
                if known.lasts and (one := known.surface)
            ]
            self._database.save({_STATE: {"json": json.dumps([self._next_id, rows]).encode()}})
            self._saved = self.table

    def _match(self, surface: Surface, frame: str, camera: bool) -> _Known:
        """Return the known surface that a sighting shows. Those that it joins become one, unless named."""
        near = [
            k for k in self._known if (k.frame, k.camera) == (frame, camera) and k.surface.overlaps(surface)
        ]
        if not near:
            if len(self._known) >= MAX_SURFACES:
                self._known.remove(
                    min(self._known, key=lambda known: (bool(known.surface.name), -known.missed))
                )
            self._known.append(_Known(replace(surface, id=self._next_id), frame, camera))
            self._next_id += 1
            return self._known[-1]
        kept = min(near, key=lambda known: (not known.surface.name, known.missed > 0, known.surface.id))
        for other in near:
            if other is not kept and other.surface.name in ("", kept.surface.name):
                kept.surface = kept.surface.around(np.vstack([kept.surface.outline, other.surface.outline]))
                self._known.remove(other)
        return kept

    def _table(self) -> SurfaceTable:
        there = [known for known in self._known if not (known.camera or known.gone)]
        return SurfaceTable(tuple(known.surface for known in there), tuple(known.frame for known in there))


def _take_in(known: _Known, seen: Surface) -> None:
    old, known.sightings = known.surface, known.sightings + 1
    seen = replace(seen, id=old.id, name=old.name)
    if known.camera or known.gone or known.seen_through >= SEEN_THROUGH:  # It is where it is seen now.
        known.surface, known.gone, known.seen_through = seen, False, 0
    elif not old.covers(seen.outline, 0.01).all():
        whole = max(old, seen, key=lambda one: one.area).around(np.vstack([old.outline, seen.outline]))
        known.surface = whole if whole.area > GROWTH * old.area else old


def _is_seen_through(surface: Surface, frame: Frame) -> bool:
    assert frame.pose is not None
    rotation, translation = frame.pose[:3, :3], frame.pose[:3, 3]
    camera = translation + (0 if frame.viewpoint is None else rotation @ frame.viewpoint)
    if (above := surface.heights(camera)) < SAME_HEIGHT:
        return False
    points = frame.points[np.isfinite(frame.points).all(axis=1) & frame.points.any(axis=1)]
    points = points @ rotation.T + translation
    points = points[surface.heights(points) < SAME_HEIGHT / 2]
    heights = surface.heights(points)
    crossings = camera + (points - camera) * (above / (above - heights))[:, None]
    heights = heights[surface.covers(crossings, -SAME_HEIGHT)]
    return len(heights) >= FEWEST_RAYS and bool((heights < -2 * SAME_HEIGHT).mean() > 0.5)
