"""What is derived from views, and stored only so that a start is quick or a search goes back in time."""

from __future__ import annotations

import time
from contextlib import suppress

import numpy as np

from teachable_core.errors import StorageError
from teachable_core.memory.database import Database

_BATCH = 64  # Encodings written with one sync.
MOST_ENTRIES = 10_000
"""Those that were seen last are kept, in 2.3 kB each."""
_SAVE_PERIOD = 10.0  # Seconds.
_PREFIX = "map embedding/"


class EncodingCache:
    """What encoders made of the views. All of it can be computed again, so a failed write is ignored.

    An `encoder_id` is a hash of all that the vectors depend on, such as a codebook or a model's weights.

    Args:
        kind: Of the encoders. Their vectors displace only those of earlier encoders of the same kind.
    """

    def __init__(self, database: Database, kind: str = "codebook") -> None:
        self._database = database
        self._kind = kind
        self._unsaved: dict[tuple[int, str], np.ndarray] = {}

    def get(self, view_id: int, encoder_id: str) -> np.ndarray | None:
        """None also for a vector that is damaged."""
        if (view_id, encoder_id) in self._unsaved:
            return self._unsaved[view_id, encoder_id]
        intact = self._database.intact["encodings"]
        query = f"SELECT vector FROM encodings WHERE view_id = ? AND encoder = ? AND {intact}"
        for (vector,) in self._database.rows(query, view_id, encoder_id):
            return np.frombuffer(vector, "<f4")
        return None

    def put(self, view_id: int, encoder_id: str, encoding: np.ndarray) -> None:
        self._unsaved[view_id, encoder_id] = encoding

    def flush(self, *, only_full_batch: bool = False) -> None:
        """Write the new encodings, and drop outdated ones of the same views."""
        if len(self._unsaved) < (_BATCH if only_full_batch else 1):
            return
        unsaved, self._unsaved = self._unsaved, {}
        with suppress(StorageError), self._database.transaction() as sql:
            for (view_id, encoder_id), encoding in unsaved.items():
                sql.execute(
                    """REPLACE INTO encodings (view_id, encoder, kind, vector)
                    SELECT view_id, ?, ?, ? FROM views WHERE view_id = ?""",
                    (encoder_id, self._kind, encoding.astype("<f4").tobytes(), view_id),
                )
                sql.execute(  # Two stay: that of the encoder in use, and that of the next.
                    """DELETE FROM encodings WHERE rowid IN (SELECT rowid FROM encodings
                    WHERE view_id = ? AND kind = ? ORDER BY rowid DESC LIMIT -1 OFFSET 2)""",
                    (view_id, self._kind),
                )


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
        query = f"SELECT name, arrays FROM states WHERE name LIKE ? AND {self._database.intact['states']}"
        saved = {name: np.frombuffer(data, "<f2") for name, data in self._database.rows(query, f"{_PREFIX}%")}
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
                    sql.execute("REPLACE INTO states (name, arrays) VALUES (?, ?)", (name, data))
                sql.execute(
                    """DELETE FROM states WHERE rowid IN (SELECT rowid FROM states WHERE name LIKE ?
                    ORDER BY rowid DESC LIMIT -1 OFFSET ?)""",
                    (f"{_PREFIX}%", MOST_ENTRIES),
                )
            self._unsaved = {}
