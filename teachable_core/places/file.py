"""The file of the object maps."""

from __future__ import annotations

import json
import time
from pathlib import Path
from typing import Any, NamedTuple

from object_map import Entry, ObjectMap
from teachable_core.memory.database import Database
from teachable_core.places.tidying import Home

RECORDED = "recording:"
"""Begins the name of a fixed frame that is not the robot's: that of a recording, or of a simulation."""
_SUMMARY = 0  # The id of the row that holds all but the entries.
_UNSAVED_IDS = 1000  # Skipped at each start, since a killed run may have given them out.
_IDS_A_SECOND, _EPOCH = 4, 1_767_225_600  # From 2026 on, 32 bits last for 34 years.


class MapContents(NamedTuple):
    """`fixed_frame` is empty if its name was never told."""

    object_map: ObjectMap
    homes: list[Home]
    fixed_frame: str = ""


class MapFile:
    """Has a map for each fixed frame. Those of other lessons, whose ids mean nothing here, stay apart."""

    def __init__(self, path: Path, *, read_only: bool = False) -> None:
        self.database = Database(path, read_only=read_only)

    def frames(self, memory_id: str) -> list[str]:
        """List the frames that have a map: the robot's before recordings', and the latest first."""
        query = f"SELECT frame FROM map WHERE memory_id = ? AND id = {_SUMMARY} ORDER BY rowid DESC"
        frames = [frame for (frame,) in self.database.rows(query, memory_id)]
        return sorted(frames, key=lambda frame: frame.startswith(RECORDED))

    def read(self, memory_id: str, fixed_frame: str, *, is_new: bool = True) -> MapContents:
        """Only a memory that `is_new` counts ids from 1."""
        query = f"SELECT id, frame, json FROM map WHERE memory_id = ? AND (frame = ? OR id = {_SUMMARY})"
        rows = [
            (key, frame, json.loads(data))
            for key, frame, data in self.database.rows(query, memory_id, fixed_frame)
        ]
        summaries = {frame: record for key, frame, record in rows if key == _SUMMARY}
        object_map, homes = ObjectMap(), []
        if summary := summaries.get(fixed_frame):
            entries = (Entry.from_state(record) for key, _, record in rows if key != _SUMMARY)
            object_map = ObjectMap.from_state(summary["map"], entries)
            homes = [
                Home(key, context, at and tuple(at), *rest) for key, (context, at, *rest) in summary["homes"]
            ]
        free_ids = [other["map"]["next_id"] + _UNSAVED_IDS for other in summaries.values()]
        if free_ids or not is_new:
            object_map.inventory.next_id = max([_first_id_by_the_clock(), *free_ids])
        return MapContents(object_map, homes, fixed_frame)

    def write(self, memory_id: str, contents: MapContents, *, replacing: bool = False) -> None:
        """Store a map's changes. With `replacing`, all that was stored of it before goes."""
        object_map, homes, fixed_frame = contents
        changed, owner = object_map.inventory.changed, (memory_id, fixed_frame)
        records: dict[int, dict[str, Any] | None] = {
            key: entry.state() if entry and entry.confirmed else None for key, entry in changed.items()
        }
        records[_SUMMARY] = {
            "map": object_map.state(),
            "homes": [(home.category, home[1:]) for home in homes],
        }
        with self.database.transaction() as sql:
            if replacing:
                sql.execute("DELETE FROM map WHERE memory_id = ? AND frame = ?", owner)
            for key, record in records.items():
                sql.execute("DELETE FROM map WHERE memory_id = ? AND frame = ? AND id = ?", (*owner, key))
                if record is not None:
                    row = *owner, key, json.dumps(record).encode()
                    sql.execute("INSERT INTO map (memory_id, frame, id, json) VALUES (?, ?, ?, ?)", row)
        changed.clear()


def _first_id_by_the_clock() -> int:
    """An older file that was put back does not know which ids were given out after it."""
    return int(_IDS_A_SECOND * max(time.time() - _EPOCH, 0)) % 2**32 + 1
