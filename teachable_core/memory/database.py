"""The memory's folder, and its SQLite files: versioned, checked, synced, and with one writer at a time."""

from __future__ import annotations

import fcntl
import io
import os
import sqlite3
import uuid
import zipfile
import zlib
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from teachable_core.errors import DamagedError, InUseError, StorageError
from teachable_core.memory.schema import EVERY_FILE, FORMAT, migrate_format_1, read_as_format_2

DEFAULT_NAMESPACE = "teachable"
VIEWS_FILE = "views.sqlite"
CODEBOOK_FILE = "codebook.sqlite"
LESSONS_FILE = "recognizer.sqlite"
CONTEXTS_FILE = "context.sqlite"
MAP_FILE = "map.sqlite"
_APPLICATION_ID = int.from_bytes(b"Tchb", "big")
_LOCK_TIMEOUT = 60.0  # Seconds. A backup of the largest memory takes far longer than any change.
Arrays = Mapping[str, Any]


def memory_folder(given: str | Path | None = None, namespace: str = DEFAULT_NAMESPACE) -> Path:
    """Return the folder that was given, or else the default one of a ROS namespace."""
    ros_home = Path(os.environ.get("ROS_HOME") or "~/.ros")
    return Path(given or ros_home / "teachable_perception" / namespace.strip("/")).expanduser().absolute()


class Database:
    """A file with an identity, named states, and whatever tables `schema` adds.

    It uses a rollback journal, not a write-ahead log: that way a memory is one file between writes, and
    opens on a full disk or in a read-only folder. A file that does not exist and cannot be made reads as
    empty. Every failure is a `StorageError` that names the file.
    """

    def __init__(self, path: Path, schema: str = "", *, read_only: bool = False) -> None:
        self.path = path
        self._read_only = read_only
        self.write_refusal = f"The memory {path} was opened read-only." if read_only else ""
        self._resources = ExitStack()
        with self.closed_on_error(), self._explained("open"):
            self._connection = self._open(EVERY_FILE + schema)
            self.memory_id: str = self.rows("SELECT memory_id FROM identity")[0][0]

    def close(self) -> None:
        self._resources.close()

    @contextmanager
    def closed_on_error(self) -> Iterator[None]:
        """For an owner's constructor, which must not keep the lock if it fails."""
        try:
            yield
        except BaseException:
            self.close()
            raise

    def rows(self, query: str, *values: Any) -> list[Any]:
        with self._explained("read"):
            return self._connection.execute(query, values).fetchall()

    @contextmanager
    def transaction(self) -> Iterator[sqlite3.Connection]:
        """Make all changes of the block or none. When it ends, they would survive a power cut."""
        if self.write_refusal:
            raise StorageError(self.write_refusal)
        with self._explained("write"), self._connection:
            self._connection.execute("BEGIN IMMEDIATE")
            yield self._connection

    def load(self, name: str) -> Arrays | None:
        found = self.rows("SELECT arrays, checksum FROM states WHERE name = ?", name)
        try:
            return unpack(*found[0]) if found else None
        except ValueError as error:
            raise self._damaged(error) from error

    def save(self, states: Mapping[str, Arrays | None]) -> None:
        """Store named states, and delete those given as None."""
        with self.transaction() as sql:
            for name, arrays in states.items():
                sql.execute("DELETE FROM states WHERE name = ?", (name,))
                if arrays is not None:
                    data = pack(arrays)
                    sql.execute("INSERT INTO states VALUES (?, ?, ?)", (name, data, zlib.crc32(data)))

    def copy_to(self, path: Path) -> None:
        """Write the file as it is at one moment. Its writer waits meanwhile."""
        with self._explained("copy"), closing(sqlite3.connect(path)) as copy:
            self._connection.backup(copy)

    def _open(self, schema: str) -> sqlite3.Connection:
        if not self.write_refusal:
            self._claim()
        if not self.write_refusal and not self.path.exists():
            try:
                self._create_file(schema)
            except (sqlite3.OperationalError, OSError) as error:
                self._give_up_writing(error)
        if not self.path.exists():
            return self._create(":memory:", schema)
        # Readers open it for writing too, or they could not roll back what a killed writer left.
        connection = self._connect(f"{self.path.absolute().as_uri()}?mode=rw")
        if self._checked_format(connection) == 1:
            if not self.write_refusal:
                try:
                    migrate_format_1(connection)
                except sqlite3.OperationalError as error:
                    self._give_up_writing(error)
            if self.write_refusal:
                read_as_format_2(connection)
        return connection

    def _create_file(self, schema: str) -> None:
        """Make it under another name, so that a kill leaves no empty file, and an empty one means damage."""
        draft = Path(f"{self.path}.new").absolute()
        for leftover in (draft, Path(f"{self.path}-journal")):
            leftover.unlink(missing_ok=True)
        self._create(draft.as_uri(), schema).close()
        draft.rename(self.path)
        sync_folder(self.path.parent)

    def _claim(self) -> None:
        """Become the only writer. The kernel lifts the lock when the process ends, however it ends."""
        try:
            _make_folder(self.path.parent)
            lock = os.open(f"{self.path}.lock", os.O_RDONLY | os.O_CREAT, 0o666)
        except OSError as error:
            self._give_up_writing(error.strerror)
            return
        self._resources.callback(os.close, lock)
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise InUseError(
                f"The memory {self.path} is in use by another writer. "
                "Stop that program, ask its services, or choose another memory folder."
            ) from None

    def _give_up_writing(self, cause: object) -> None:
        self.write_refusal = f"Cannot write the memory {self.path}: {cause}. Mend that and start again."

    def _connect(self, uri: str) -> sqlite3.Connection:
        connection = sqlite3.connect(
            uri, timeout=_LOCK_TIMEOUT, uri=True, isolation_level=None, check_same_thread=False
        )
        self._resources.callback(connection.close)
        connection.executescript("PRAGMA synchronous = EXTRA; PRAGMA foreign_keys = ON")
        return connection

    def _create(self, uri: str, schema: str) -> sqlite3.Connection:
        connection = self._connect(uri)
        with connection:
            connection.executescript(
                f"BEGIN; PRAGMA application_id = {_APPLICATION_ID}; PRAGMA user_version = {FORMAT}; {schema}"
            )
            connection.execute("INSERT INTO identity VALUES (?)", (uuid.uuid4().hex,))
        return connection

    def _checked_format(self, connection: sqlite3.Connection) -> int:
        application, version = (
            connection.execute(f"PRAGMA {name}").fetchone()[0] for name in ("application_id", "user_version")
        )
        if not connection.execute("PRAGMA page_count").fetchone()[0]:
            raise self._damaged("it is cut short")
        if application != _APPLICATION_ID:
            raise StorageError(f"{self.path} is not a memory of teachable_perception. It was left as it is.")
        if version > FORMAT:
            raise StorageError(
                f"The memory {self.path} has format {version}, and this release reads up to {FORMAT}. "
                "It was left as it is. Update teachable_perception."
            )
        # Going through a large file would hold up its writer, so a reader meets damage as it reads.
        if not self._read_only:
            (verdict,) = connection.execute("PRAGMA integrity_check(1)").fetchone()  # Labels against indexes.
            if verdict != "ok":
                raise self._damaged(verdict.splitlines()[-1])
        return int(version)

    def _damaged(self, cause: object) -> DamagedError:
        return DamagedError(
            f"The memory {self.path} is damaged ({cause}). It was left as it is. "
            "Put a copy in its place, or move it away to start afresh."
        )

    @contextmanager
    def _explained(self, verb: str) -> Iterator[None]:
        try:
            yield
        except (sqlite3.OperationalError, OSError) as error:
            remedy = (
                "Try again." if "locked" in str(error) else "Check its disk's free space and permissions."
            )
            raise StorageError(f"Cannot {verb} the memory {self.path}: {error}. {remedy}") from error
        except sqlite3.ProgrammingError as error:  # As after `close`.
            raise StorageError(f"Cannot {verb} the memory {self.path}: {error}") from error
        except sqlite3.DatabaseError as error:
            raise self._damaged(error) from error


def sync_folder(folder: Path) -> None:
    """Make the names in `folder` survive a power cut."""
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


def _make_folder(folder: Path) -> None:
    missing = [path for path in (folder, *folder.parents) if not path.exists()]
    folder.mkdir(parents=True, exist_ok=True)
    for made in missing:
        sync_folder(made.parent)


def pack(arrays: Arrays, *, compressed: bool = False) -> bytes:
    buffer = io.BytesIO()
    (np.savez_compressed if compressed else np.savez)(buffer, **arrays)
    return buffer.getvalue()


def unpack(data: bytes, checksum: int | None) -> Arrays:
    """Raise ValueError for damage. Format 1 has no `checksum`, and relies on those that ZIP has."""
    try:
        if checksum not in (None, zlib.crc32(data)):
            raise ValueError("a checksum does not match")
        with zipfile.ZipFile(io.BytesIO(data)) as archive:  # `np.load` would parse before it checks.
            files = {name.removesuffix(".npy"): archive.read(name) for name in archive.namelist()}
        return {name: np.lib.format.read_array(io.BytesIO(file)) for name, file in files.items()}
    except (zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError, TypeError) as error:
        raise ValueError(error) from error
