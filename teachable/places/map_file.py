"""The object map's file. Each entry is a row, so that storing costs only what has changed."""

from __future__ import annotations

import json
import zlib
from pathlib import Path
from typing import Any, NamedTuple

from object_map import Entry, ObjectMap
from teachable.errors import DamagedError
from teachable.memory.database import Database
from teachable.places.homes import Home

_SCHEMA = """
    CREATE TABLE map (
        memory_id TEXT NOT NULL, id INTEGER NOT NULL, checksum INTEGER NOT NULL, json BLOB NOT NULL,
        PRIMARY KEY (memory_id, id)) WITHOUT ROWID;
"""
_SUMMARY = 0  # The id of the row that holds all but the entries.
_UNSAVED_IDS = 1000  # Skipped at each start, since a killed run may have given them out.


class MapContents(NamedTuple):
    """`homes` are by category id. `fixed_frame` is empty if its name was never told."""

    object_map: ObjectMap
    homes: dict[int, Home]
    fixed_frame: str = ""


class MapFile:
    """Category ids mean something only within one memory of lessons, so each such memory has its own map."""

    def __init__(self, path: Path, *, read_only: bool = False) -> None:
        self.database = Database(path, _SCHEMA, read_only=read_only)

    def read(self, memory_id: str) -> MapContents:
        rows = self.database.rows("SELECT id, checksum, json FROM map WHERE memory_id = ?", memory_id)
        if any(not isinstance(data, bytes) or zlib.crc32(data) != checksum for _, checksum, data in rows):
            raise DamagedError(
                f"The memory {self.database.path} is damaged (a checksum does not match). "
                "It was left as it is. Put a copy in its place, or move it away to start a new map."
            )
        records = {key: json.loads(data) for key, _, data in rows}
        if not (summary := records.pop(_SUMMARY, None)):
            return MapContents(ObjectMap(), {})
        object_map = ObjectMap.from_state(summary["map"], map(Entry.from_state, records.values()))
        object_map.inventory.next_id += _UNSAVED_IDS
        homes = {key: Home(context, at and tuple(at)) for key, (context, at) in summary["homes"]}
        return MapContents(object_map, homes, summary["frame"])

    def write(self, memory_id: str, contents: MapContents, *, replacing: bool = False) -> None:
        """Store the map's changes. With `replacing`, all that was stored before goes."""
        object_map, homes, fixed_frame = contents
        changed = object_map.inventory.changed
        records: dict[int, dict[str, Any] | None] = {
            key: entry.state() if entry and entry.confirmed else None for key, entry in changed.items()
        }
        records[_SUMMARY] = {"map": object_map.state(), "homes": list(homes.items()), "frame": fixed_frame}
        with self.database.transaction() as sql:
            if replacing:
                sql.execute("DELETE FROM map WHERE memory_id = ?", (memory_id,))
            for key, record in records.items():
                if record is None:
                    sql.execute("DELETE FROM map WHERE memory_id = ? AND id = ?", (memory_id, key))
                else:
                    data = json.dumps(record).encode()
                    row = memory_id, key, zlib.crc32(data), data
                    sql.execute("REPLACE INTO map VALUES (?, ?, ?, ?)", row)
        changed.clear()
