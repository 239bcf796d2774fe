"""The object map's file. Each entry is a row, so that storing costs only what has changed."""

from __future__ import annotations

import json
import zlib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from teachable.errors import DamagedError
from teachable.memory.database import Database

SUMMARY = 0
"""The id of the row that holds all but the entries."""

_SCHEMA = """
    CREATE TABLE map (
        memory_id TEXT NOT NULL, id INTEGER NOT NULL, checksum INTEGER NOT NULL, json BLOB NOT NULL,
        PRIMARY KEY (memory_id, id)) WITHOUT ROWID;
"""

Record = dict[str, Any]


class MapFile:
    """Records by id. Category ids mean something only within one memory of lessons, so each has its own."""

    def __init__(self, path: Path, *, read_only: bool = False) -> None:
        self.database = Database(path, _SCHEMA, read_only=read_only)

    def read(self, memory_id: str) -> dict[int, Record]:
        rows = self.database.rows("SELECT id, checksum, json FROM map WHERE memory_id = ?", memory_id)
        if any(not isinstance(data, bytes) or zlib.crc32(data) != checksum for _, checksum, data in rows):
            raise DamagedError(
                f"The memory {self.database.path} is damaged (a checksum does not match). "
                "It was left as it is. Put a copy in its place, or move it away to start a new map."
            )
        return {key: json.loads(data) for key, _, data in rows}

    def write(self, memory_id: str, records: Mapping[int, Record | None], *, replacing: bool = False) -> None:
        """Store records and delete those given as None, or if `replacing`, all others."""
        with self.database.transaction() as sql:
            if replacing:
                sql.execute("DELETE FROM map WHERE memory_id = ?", (memory_id,))
            for key, record in records.items():
                if record is None:
                    sql.execute("DELETE FROM map WHERE memory_id = ? AND id = ?", (memory_id, key))
                else:
                    data = json.dumps(record).encode()
                    sql.execute(
                        "REPLACE INTO map VALUES (?, ?, ?, ?)", (memory_id, key, zlib.crc32(data), data)
                    )
