"""Encodings of the stored views, kept only so that a start is quick."""

from __future__ import annotations

import zlib
from contextlib import suppress

import numpy as np

from teachable.errors import StorageError
from teachable.memory.database import Database

_BATCH = 64  # Encodings written with one sync.


class EncodingCache:
    """What one encoder made of the views. All of it can be computed again, so a failed write is ignored.

    Args:
        encoder_id: A hash of all that the vectors depend on, such as a codebook or a model's weights.
        kind: Of the encoder. Its vectors displace only those of earlier encoders of the same kind.
    """

    def __init__(self, database: Database, encoder_id: str, kind: str = "codebook") -> None:
        self._database = database
        self._encoder_id = encoder_id
        self._kind = kind
        self._unsaved: dict[int, np.ndarray] = {}

    def get(self, view_id: int) -> np.ndarray | None:
        """None also for a vector that is damaged."""
        if view_id in self._unsaved:
            return self._unsaved[view_id]
        query = "SELECT CAST(vector AS BLOB), checksum FROM encodings WHERE view_id = ? AND encoder = ?"
        for vector, checksum in self._database.rows(query, view_id, self._encoder_id):
            if zlib.crc32(vector) == checksum:
                return np.frombuffer(vector, "<f4")
        return None

    def put(self, view_id: int, encoding: np.ndarray) -> None:
        self._unsaved[view_id] = encoding

    def flush(self, *, only_full_batch: bool = False) -> None:
        """Write the new encodings, and drop outdated ones of the same views."""
        if len(self._unsaved) < (_BATCH if only_full_batch else 1):
            return
        unsaved, self._unsaved = self._unsaved, {}
        with suppress(StorageError), self._database.transaction() as sql:
            for view_id, encoding in unsaved.items():
                vector = encoding.astype("<f4").tobytes()
                sql.execute(
                    "REPLACE INTO encodings SELECT view_id, ?, ?, ?, ? FROM views WHERE view_id = ?",
                    (self._encoder_id, self._kind, zlib.crc32(vector), vector, view_id),
                )
                sql.execute(  # Two stay: that of the encoder in use, and that of the next.
                    """DELETE FROM encodings WHERE rowid IN (SELECT rowid FROM encodings
                    WHERE view_id = ? AND kind = ? ORDER BY rowid DESC LIMIT -1 OFFSET 2)""",
                    (view_id, self._kind),
                )
