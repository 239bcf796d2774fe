"""The object map of one memory, kept in step with its lessons and contexts."""

from __future__ import annotations

import math
import time
from collections import deque
from collections.abc import Collection, Iterable
from contextlib import suppress
from copy import deepcopy
from functools import cached_property
from pathlib import Path
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import ArrayLike

from context_learner import ContextModel
from object_map import DepthSample, Entry, ObjectMap, Sighting
from object_views import Frame, Surface
from object_views.frame import as_vector
from object_views.surfaces import surfaces_under
from teachable_core.contexts.table import ContextTable, Surroundings
from teachable_core.errors import ErrorCode, RequestError, StorageError, refusing
from teachable_core.memory.folder import MAP_FILE
from teachable_core.memory.lessons import UNDO_DEPTH
from teachable_core.memory.records import CategoryTable
from teachable_core.places.file import RECORDED, MapContents, MapFile
from teachable_core.places.tidying import Home, misplacements
from teachable_core.results import (
    Context,
    ContextState,
    HomeInfo,
    MapEntry,
    MapOverview,
    MisplacedEntry,
    NamedObject,
    NotLocatedError,
    in_metres,
)
from teachable_core.seeing.surfaces import SurfaceTable, label_and_surface, named

NEEDS_POSES = (
    "The object map needs the camera's pose, and no frame has had one. Give each Frame a pose, put a "
    "poses.json beside a recording, or set output_frame to a fixed frame such as map."
)
SURE = 0.7
"""Entries with this confidence are listed before the others, however long ago they were seen."""
SAVE_S = 5.0
"""The map is stored after this many seconds of frames, so a kill loses no more."""

POSSIBLE = 0.1
"""An unknown thing on a named thing's spot may be that, if it is the best guess with this confidence."""

MAX_HOMES = 100
"""Of one label."""


class StoredMap:
    """Every service of the object map, over one memory. A refusal is a `RequestError`.

    Each fixed frame has a map of its own, and the one in use is that of the last pose.

    Args:
        recordings: Whether to begin with the map of a recording, if the robot has none.

    Attributes:
        fixed_frame: The name of the frame that the positions are in; empty if it was never told.
        revision: Counts the changes to what `locate` answers.
        save_failed: Whether the last attempt to store it between frames failed.
    """

    def __init__(self, folder: Path, *, read_only: bool = False, recordings: bool = True) -> None:
        self._recordings = recordings
        self._file = MapFile(folder / MAP_FILE, read_only=read_only)
        self.database = self._file.database
        self.table = CategoryTable()
        self.revision = 0
        self.save_failed = False
        self._contexts, self._surface_table = ContextTable(), SurfaceTable()
        self._model, self._model_memory_id = ContextModel((), {}), ""
        self._categories: dict[int, int] = {}
        self._start(MapContents(ObjectMap(), []))

    def _start(self, contents: MapContents) -> None:
        self._map: ObjectMap = contents.object_map
        self._homes: list[Home] = contents.homes
        self._names: dict[int, tuple[int, float]] = {}  # The category and confidence of each object in sight.
        self._object_ids = WeakKeyDictionary[Entry, int]()
        self._removed = deque[Entry](maxlen=UNDO_DEPTH)
        self._depth: DepthSample | None = None
        self.fixed_frame: str = contents.fixed_frame
        self._has_input = False
        self._save_at, self._saved_clock = -math.inf, self._map.clock

    def __len__(self) -> int:
        return len(self._map.table)

    def close(self) -> None:
        self.database.close()

    @property
    def in_sight(self) -> dict[int, int]:
        """The id of the confirmed entry that each object of the last frame shows, by object id."""
        return {
            key: entry.id for sight in self._map.sights for entry, key in sight.items() if entry.confirmed
        }

    @property
    def surfaces(self) -> list[Surface]:
        return self._surface_table.in_frame(self.fixed_frame)

    @property
    def surroundings(self) -> Surroundings:
        nearby = frozenset(entry.category for entry in self._map.nearby if entry.category)
        return Surroundings(self.table.memory_id, nearby, *self._home_contexts)

    def follow(self, table: CategoryTable) -> None:
        """Catch up with whatever was taught, renamed, merged, forgotten or restored."""
        if table == self.table:
            return
        before = self.table.view_counts
        if table.memory_id != self.table.memory_id:
            with suppress(StorageError):
                self.save()
            last = next(iter(self._file.frames(table.memory_id)), "")
            usable = self._recordings or not last.startswith(RECORDED)
            self._start(
                self._file.read(table.memory_id, last if usable else "", is_new=not table.last_lesson)
            )
            before = {}
        self.table = table
        self._categories = {key: key for key in table.labels}
        self._categories |= {key: heir for key, heir in table.successors.items() if heir in table.labels}
        doubted = {key for key, count in table.view_counts.items() if count < before.get(key, 0)}
        self._map.inventory.use_categories(self._categories, doubted)
        self._note_change()

    def use_contexts(self, contexts: ContextTable) -> None:
        if contexts is not self._contexts:
            self._contexts = contexts
            self._note_change()

    def use_surfaces(self, table: SurfaceTable) -> None:
        self.revision += table is not self._surface_table
        self._surface_table = table

    def use_context_model(self, memory_id: str, model: ContextModel) -> None:
        self._model, self._model_memory_id = model, memory_id

    def see(
        self, objects: Collection[NamedObject], frame: Frame, *, posed: bool = False, camera: str = ""
    ) -> None:
        """Take in a frame and its objects. One without a pose only ends its camera's sight.

        The boxes are in the fixed frame if they are `posed`, and else in the axes of the frame's points.
        """
        if frame.pose is None or not self.table.memory_id:
            self.revision += bool(self._map.sights)
            self._map.lose_sight([camera])
            self._has_input &= bool(self._map.sights)
            return
        if frame.fixed_frame != self.fixed_frame:
            self._switch_to(frame.fixed_frame)
        sightings = [
            Sighting(
                item.id,
                item.box.moved(None if posed else frame.pose),
                self._categories.get(item.appearance_category_id, 0),  # The prior doubts a misplaced thing.
                item.appearance_confidence,
                item.supported,
                item.truncated,
                self.table.ids.get(item.best_guess, 0) if item.confidence >= POSSIBLE else 0,
                item.shape,
            )
            for item in objects
        ]
        self._depth = DepthSample(frame)
        self._map.update(sightings, self._depth, frame.stamp, camera)
        self.use_names(objects)
        for entry, object_id in self._map.in_sight.items():
            entry.time, self._object_ids[entry] = time.time(), object_id
        self._has_input = True
        self.revision += 1
        if self._map.clock >= self._save_at:
            self._save_at = self._map.clock + SAVE_S
            self.save_failed = True
            with suppress(StorageError):  # Mapping goes on, and the owner's next `save` reports it.
                self.save()

    def use_names(self, objects: Iterable[NamedObject]) -> None:
        """Take in what the objects in sight are called now, from which their entries never differ."""
        self._names |= {item.id: (item.category_id, item.confidence) for item in objects}
        shown = {key for sight in self._map.sights for key in sight.values()}
        self._names = {key: name for key, name in self._names.items() if key in shown}

    def note_context(self, context: Context) -> None:
        """Take in the context of the last frame."""
        if self._has_input and (key := self._contexts.key_of(context.id)):
            new = {self.table.ids.get(label, -1) for label, p in context.out_of_place if not p}
            if self._map.use_context(key, new, sure=context.state == ContextState.STABLE):
                self._note_change()

    def note_lesson(self, object_id: int, label: str) -> None:
        """Name an object in sight at once, rather than at the next frame."""
        if object_id:
            self._map.tell(object_id, self.table.ids[label])
            self._names[object_id] = self.table.ids[label], 1.0
            self.revision += 1

    def lose_input(self) -> None:
        if self._has_input:
            self._has_input = False
            self._map.lose_sight()
            self.revision += 1

    def entries(self, categories: Collection[int] = ()) -> list[MapEntry]:
        """Return all entries, or those of some categories; best first."""
        found = [e for e in self._map.entries() if not categories or self._name_of(e)[0] in categories]
        return self._described(sorted(found, key=self._rank))

    def locate(self, label: str = "", surface: str = "") -> list[MapEntry]:
        """A refusal for a thing that is not on the map has its `homes`."""
        label, surface = label_and_surface(label, surface, self.table, self.surfaces)
        categories = self.table.ids_of(label) if label else set()
        surface_ids = {one.id for one in named(self.surfaces, surface)} if surface else set()
        entries = [
            entry for entry in self.entries(categories) if not surface or entry.surface_id in surface_ids
        ]
        if self._map.clock and (entries or not label):
            return entries
        homes = self.homes(label) if label else []
        offer = f" {homes[0].label!r} belongs {self._in_words(homes[0])}." if homes else ""
        if not self._map.clock:
            raise NotLocatedError(ErrorCode.STALE_INPUT, NEEDS_POSES + offer, homes)
        cause = "None has been seen standing " + (f"on {surface!r}" if surface else "anywhere")
        if any(entry.category in categories for entry in self._map.inventory.gone) and not surface:
            cause = "The last one is gone from where it stood"
        text = f"No {label!r} is on the map. {cause}.{offer or ' Look round.'}"
        raise NotLocatedError(ErrorCode.NO_OBJECT, text, homes)

    def overview(self) -> MapOverview:
        entries, camera, looking_at = self.locate(), None, None
        if (depth := self._depth) and self._has_input and len(points := depth.points(100)):
            camera, looking_at = depth.viewpoint, depth.pose[:3] @ [*points.mean(axis=0), 1]
        return MapOverview(entries, self.homes(), camera, looking_at, self.surfaces)

    def homes(self, label: str = "") -> list[HomeInfo]:
        """Return those of a label or a group, or all."""
        categories = self.table.ids_of(label) if label else self.table.labels
        return [
            HomeInfo(
                self.table.labels[category],
                self._contexts.id_of(home.context_key),
                None if home.position is None else np.array(home.position),
                getattr(home.surface_among(self.surfaces), "name", ""),
            )
            for category, homes in self._current_homes().items()
            for home in homes
            if category in categories
        ]

    def misplaced(self) -> list[MisplacedEntry]:
        self._check_mapped()
        model = self._model if self._model_memory_id == self.table.memory_id else ContextModel((), {})
        found = misplacements(
            self._map, self._current_homes(), model, self._contexts, self._categories, self.surfaces
        )
        return [
            MisplacedEntry(
                **vars(self._described([entry])[0]),
                belongs_in=belongs_in,
                belongs_in_name=self._contexts.get(belongs_in).name if belongs_in else "",
                home=home,
                new_here=new_here,
            )
            for entry, belongs_in, home, new_here in sorted(found, key=lambda item: self._rank(item.entry))
            if self._name_of(entry)[0] == entry.category
        ]

    def set_home(
        self,
        label: str,
        context_id: int = 0,
        position: ArrayLike | None = None,
        clear: bool = False,
        add: bool = False,
        surface: str = "",
    ) -> None:
        categories = self.table.ids_of(label)
        if clear == (bool(context_id or surface) or position is not None) or (
            surface and position is not None
        ):
            raise RequestError(
                ErrorCode.INVALID,
                "Give a context_id, and a position or a surface; one of them; or else clear.",
            )
        homes = [
            h
            for h in self._homes
            if (add and not clear) or self._categories.get(h.category) not in categories
        ]
        if add and max(len(self._current_homes().get(one, ())) for one in categories) >= MAX_HOMES:
            raise RequestError(ErrorCode.LIMIT, f"A label has {MAX_HOMES} homes at most. Clear them first.")
        if not clear:
            spots = [one.center for one in named(self.surfaces, surface)] if surface else [position]
            with refusing():
                points = [None if at is None else tuple(as_vector("position", at).tolist()) for at in spots]
            key = self._contexts.key_of(self._contexts.get(context_id).id) if context_id else 0
            homes += [Home(one, key, point, bool(surface)) for one in sorted(categories) for point in points]
        self._replace(MapContents(self._map, list(dict.fromkeys(homes)), self.fixed_frame))

    def clear_map(self, entry_id: int = 0, put_back: bool = False) -> int:
        """Forget one entry or every position, and return the number of entries. Homes keep their contexts."""
        if entry_id or put_back:
            self._remove(entry_id, put_back)
            return 1
        count = len(self._map.entries())
        empty = ObjectMap(self._map.inventory.next_id)
        empty.inventory.use_categories(self._categories)
        empty.clock = self._map.clock
        self._replace(MapContents(empty, self._homes_without_positions(), self.fixed_frame))
        self._removed.clear()
        return count

    def save(self) -> None:
        if self.database.write_refusal:
            self._map.inventory.changed.clear()
        elif self._map.inventory.changed or self._saved_clock != self._map.clock:
            self._file.write(self.table.memory_id, MapContents(self._map, self._homes, self.fixed_frame))
            self._saved_clock = self._map.clock
        self.save_failed = False

    def _remove(self, entry_id: int, put_back: bool) -> None:
        entry = next((e for e in (self._removed if put_back else self._map.table) if e.id == entry_id), None)
        if entry is None:
            where = f"among the last {UNDO_DEPTH} that were removed" if put_back else "on the map"
            raise RequestError(ErrorCode.UNKNOWN_ID, f"Entry {entry_id} is not {where}.")
        inventory = self._map.inventory
        change, revert = (inventory.note, inventory.drop) if put_back else (inventory.drop, inventory.note)
        change(entry)
        try:
            self._replace(MapContents(self._map, self._homes, self.fixed_frame))
        except StorageError:
            revert(entry)
            raise
        (self._removed.remove if put_back else self._removed.append)(entry)

    def _switch_to(self, fixed_frame: str) -> None:
        """A new map of the robot's takes over the homes that need no map, and any given before the first."""
        with suppress(StorageError):
            self.save()
        contents = self._file.read(self.table.memory_id, fixed_frame)
        if not (contents.object_map.clock or RECORDED in self.fixed_frame + fixed_frame):
            contents.homes[:] = self._homes_without_positions() if self._map.clock else self._homes
        inventory = contents.object_map.inventory
        inventory.next_id = max(inventory.next_id, self._map.inventory.next_id)
        inventory.use_categories(self._categories)
        self._start(contents)
        self._note_change()

    def _homes_without_positions(self) -> list[Home]:
        homes = dict.fromkeys(Home(home.category, home.key_on(self._map)) for home in self._homes)
        return [home for home in homes if home.context_key]

    def _replace(self, contents: MapContents) -> None:
        """Write these, and only then make them the present ones."""
        self._file.write(self.table.memory_id, contents, replacing=contents.object_map is not self._map)
        self._map, self._homes, self.fixed_frame = contents
        self._note_change()

    def _name_of(self, entry: Entry) -> tuple[int, float, int]:
        """Return its category, the confidence in that, and the id of the object that shows it.

        A named thing that is not recognised at the moment counts as remembered, and not as in sight.
        Where cameras disagree, the votes of all decide.
        """
        names = [
            (self._categories.get(category, 0), confidence, sight[entry])
            for sight in self._map.sights
            if entry in sight
            for category, confidence in [self._names.get(sight[entry], (0, 0.0))]
        ]
        category, confidence, object_id = max(
            names, key=lambda name: (name[0] > 0, name[0] == entry.category, name[1]), default=(0, 0.0, 0)
        )
        if category and category != entry.category:
            return category, confidence, object_id
        return entry.category, entry.confidence, object_id if category == entry.category else 0

    def _rank(self, entry: Entry) -> tuple[bool, bool, bool, float, float]:
        category, confidence, object_id = self._name_of(entry)
        return not category, confidence < SURE, not object_id, -entry.seen_at, -confidence

    def _described(self, entries: list[Entry]) -> list[MapEntry]:
        return list(map(self._describe, entries, surfaces_under([e.box for e in entries], self.surfaces)))

    def _in_words(self, home: HomeInfo) -> str:
        if home.surface:
            return f"on {home.surface!r}"
        if home.position is not None:
            return f"at {in_metres(home.position)}"
        return f"in {self._contexts.get(home.context_id).name!r}" if home.context_id else "elsewhere"

    def _describe(self, entry: Entry, surface: Surface | None) -> MapEntry:
        category, confidence, object_id = self._name_of(entry)
        return MapEntry(
            id=entry.id,
            label=self.table.labels.get(category, ""),
            confidence=confidence,
            box=deepcopy(entry.box),
            in_sight=bool(object_id),
            object_id=object_id,
            last_seen=entry.last_seen,
            sightings=entry.sightings,
            context_id=self._contexts.id_of(entry.context_id),
            time=entry.time,
            last_object_id=self._object_ids.get(entry, 0),
            shape=entry.shape,
            surface_id=surface.id if surface else 0,
        )

    def _check_mapped(self) -> None:
        if not self._map.clock:
            raise RequestError(ErrorCode.STALE_INPUT, NEEDS_POSES)

    def _note_change(self) -> None:
        self.revision += 1
        vars(self).pop("_home_contexts", None)

    def _current_homes(self) -> dict[int, list[Home]]:
        """Two categories that were merged have the homes of both."""
        homes: dict[int, list[Home]] = {}
        for home in self._homes:
            if home.category in self._categories:
                homes.setdefault(self._categories[home.category], []).append(home)
        return homes

    @cached_property
    def _home_contexts(self) -> tuple[tuple[int, ...], tuple[int, ...]]:
        """The categories that have a home in a context, and those contexts."""
        pairs = [
            (category, context)
            for category, homes in self._current_homes().items()
            for home in homes
            if (context := self._contexts.id_of(home.key_on(self._map)))
        ]
        return tuple(category for category, _ in pairs), tuple(context for _, context in pairs)
