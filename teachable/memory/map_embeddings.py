"""What the pretrained models made of the things on the object map, so that words find them later."""

from __future__ import annotations

import time
import zlib
from contextlib import suppress

import numpy as np

from teachable.errors import StorageError
from teachable.memory.database import Database

MOST_ENTRIES = 10_000
"""Those that were seen last are kept, in 2.3 kB each."""
_SAVE_PERIOD = 10.0  # Seconds.
_PREFIX = "map embedding/"


class MapEmbeddings:
    """One state of the lessons' file for each entry. The next sighting makes up for one that is lost."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self._unsaved: dict[str, np.ndarray] = {}
        self._saved_at = time.monotonic()

    def put(self, model_id: str, entry_id: int, embedding: np.ndarray) -> None:
        self._unsaved[f"{_PREFIX}{model_id}/{entry_id}"] = embedding
        if time.monotonic() - self._saved_at > _SAVE_PERIOD:
            self.save()

    def all(self, model_id: str) -> dict[int, np.ndarray]:
        """Return those of these weights, by the entry's id."""
        query = "SELECT name, CAST(arrays AS BLOB), checksum FROM states WHERE name LIKE ?"
        rows = self._database.rows(query, f"{_PREFIX}%")
        saved = {
            name: np.frombuffer(data, "<f2") for name, data, checksum in rows if zlib.crc32(data) == checksum
        }
        prefix = f"{_PREFIX}{model_id}/"
        return {
            int(name.removeprefix(prefix)): embedding.astype(np.float32)
            for name, embedding in (saved | self._unsaved).items()
            if name.startswith(prefix)
        }

    def save(self) -> None:
        self._saved_at = time.monotonic()
        if not self._unsaved:
            return
        with suppress(StorageError):
            with self._database.transaction() as sql:
                for name, embedding in self._unsaved.items():
                    data = embedding.astype("<f2").tobytes()
                    sql.execute("REPLACE INTO states VALUES (?, ?, ?)", (name, data, zlib.crc32(data)))
                sql.execute(
                    """DELETE FROM states WHERE rowid IN (SELECT rowid FROM states WHERE name LIKE ?
                    ORDER BY rowid DESC LIMIT -1 OFFSET ?)""",
                    (f"{_PREFIX}%", MOST_ENTRIES),
                )
            self._unsaved = {}
