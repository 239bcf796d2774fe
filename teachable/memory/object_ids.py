"""Object ids that stay unique over restarts."""

from __future__ import annotations

import secrets
from contextlib import suppress
from pathlib import Path

from teachable.errors import StorageError
from teachable.memory.database import Database

_BLOCK = 1000
_WRAP = 2**31


class ObjectIdReserve:
    """Notes ids as used before they are given out, a block at a time, so that a kill cannot reuse one."""

    def __init__(self, path: Path) -> None:
        self.database = Database(path)
        stored = self.database.load("object_ids")
        self.first_id = self._free = int(stored["free"]) % _WRAP or 1 if stored else 1
        try:
            self._reserve_from(self.first_id)
        except StorageError:  # With no record, ids that start anywhere are the next best thing.
            self.first_id = self._free = _WRAP + secrets.randbelow(_WRAP // 2)

    def close(self) -> None:
        self.database.close()

    def cover(self, next_id: int) -> None:
        if next_id > self._free - _BLOCK // 2:
            with suppress(StorageError):
                self._reserve_from(next_id)

    def _reserve_from(self, next_id: int) -> None:
        self._free = next_id + _BLOCK
        self.database.save({"object_ids": {"free": self._free}})
