"""Encodings of the stored views, kept only so that a start is quick."""

from __future__ import annotations

import zlib
from contextlib import suppress

import numpy as np

from teachable.errors import StorageError
from teachable.memory.database import Database

_BATCH = 64  # Encodings written with one sync.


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
        query = "SELECT CAST(vector AS BLOB), checksum FROM encodings WHERE view_id = ? AND encoder = ?"
        for vector, checksum in self._database.rows(query, view_id, encoder_id):
            if zlib.crc32(vector) == checksum:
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
                vector = encoding.astype("<f4").tobytes()
                sql.execute(
                    "REPLACE INTO encodings SELECT view_id, ?, ?, ?, ? FROM views WHERE view_id = ?",
                    (encoder_id, self._kind, zlib.crc32(vector), vector, view_id),
                )
                sql.execute(  # Two stay: that of the encoder in use, and that of the next.
                    """DELETE FROM encodings WHERE rowid IN (SELECT rowid FROM encodings
                    WHERE view_id = ? AND kind = ? ORDER BY rowid DESC LIMIT -1 OFFSET 2)""",
                    (view_id, self._kind),
                )
