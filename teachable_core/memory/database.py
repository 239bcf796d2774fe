"""The memory's SQLite files: versioned, checked, synced, private, and with one writer at a time."""

from __future__ import annotations

import fcntl
import io
import math
import os
import re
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
from teachable_core.memory.folder import LAYOUTS, make_private_folder, sync_folder
from teachable_core.memory.schema import (
    EVERY_FILE,
    FORMAT,
    Layout,
    columns,
    copy_older_format,
    crc,
    keep_checksums,
)

_APPLICATION_ID = int.from_bytes(b"Tchb", "big")
_LOCK_TIMEOUT = 60.0  # Seconds. A backup of the largest memory takes far longer than any change.
_DEFINITIONS = """SELECT CAST(quote(type) || quote(name) || quote(tbl_name) || quote(sql) AS BLOB)
    FROM sqlite_master ORDER BY 1"""
_NOT_DAMAGE = re.compile("locked|full|I/O|readonly|unable to open")  # In SQLite's messages.

Arrays = Mapping[str, Any]


class Database:
    """A file with an identity, named states, and the tables of its layout, which by default its name gives.

    It uses a rollback journal, not a write-ahead log: that way a memory is one file between writes, and
    opens on a full disk or in a read-only folder. A file that does not exist and cannot be made reads as
    empty. Every failure is a `StorageError` that names the file.

    Attributes:
        intact: For each table, the SQL condition that a row is as it was written.
    """

    def __init__(self, path: Path, layout: Layout | None = None, *, read_only: bool = False) -> None:
        self.path, self._layout = path, layout or LAYOUTS[path.name]
        self.write_refusal = f"The memory {path} was opened read-only." if read_only else ""
        self.intact: dict[str, str] = {}
        self._resources = ExitStack()
        self._file: sqlite3.Connection | None = None
        with self.closed_on_error(), self._explained("open"):
            self._connection = self._open()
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
        query = f"SELECT CAST(arrays AS BLOB), {self.intact['states']} FROM states WHERE name = ?"
        for data, intact in self.rows(query, name):
            if not intact:
                raise self._damaged(f"the checksum of {name} does not match")
            try:
                return unpack(data)
            except ValueError as error:
                raise self._damaged(error) from error
        return None

    def save(self, states: Mapping[str, Arrays | None]) -> None:
        """Store named states, and delete those given as None."""
        with self.transaction() as sql:
            for name, arrays in states.items():
                sql.execute("DELETE FROM states WHERE name = ?", (name,))
                if arrays is not None:
                    sql.execute("INSERT INTO states (name, arrays) VALUES (?, ?)", (name, pack(arrays)))

    def copy_to(self, path: Path) -> None:
        """Write the file as it is at one moment, or raise an OSError. Its writer waits meanwhile."""
        path.touch(0o600)
        try:
            with closing(sqlite3.connect(path)) as copy:
                (self._file or self._connection).backup(copy)
        except sqlite3.Error as error:
            raise OSError(None, str(error)) from error

    def _open(self) -> sqlite3.Connection:
        """A file of an older format is rewritten, or for a reader copied into RAM."""
        if not self.write_refusal:
            self._claim()
        if self.path.exists():
            self._file = self._connect(self.path)
            if self._checked_format(self._file) == FORMAT:
                return self._checked(self._file)
        if not self.write_refusal:
            try:
                self._create_file()
            except (sqlite3.OperationalError, OSError) as error:
                if isinstance(error, sqlite3.Error) and not _NOT_DAMAGE.search(str(error)):
                    raise
                self._give_up_writing(error)
            else:
                if self._file:
                    self._file.close()
                self._file = self._connect(self.path)
                keep_checksums(self._file)
                return self._file
        return self._filled(self._connect(None))

    def _create_file(self) -> None:
        """Make it under another name, so that a kill leaves no torn file, and an empty one means damage."""
        draft = Path(f"{self.path}.new")
        for leftover in (draft, Path(f"{self.path}-journal")):
            leftover.unlink(missing_ok=True)
        try:
            draft.touch(0o600)
            with closing(self._connect(draft)) as connection:
                self._filled(connection)
            draft.rename(self.path)
        finally:
            draft.unlink(missing_ok=True)
        sync_folder(self.path.parent)

    def _claim(self) -> None:
        """Become the only writer. The kernel lifts the lock when the process ends, however it ends."""
        try:
            make_private_folder(self.path.parent)
            lock = os.open(f"{self.path}.lock", os.O_RDONLY | os.O_CREAT, 0o600)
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

    def _connect(self, path: Path | None) -> sqlite3.Connection:
        """Readers open a file for writing too, or they could not roll back what a killed writer left."""
        uri = f"{path.absolute().as_uri()}?mode=rw" if path else ":memory:"
        connection = sqlite3.connect(
            uri, timeout=_LOCK_TIMEOUT, uri=True, isolation_level=None, check_same_thread=False
        )
        self._resources.callback(connection.close)
        connection.create_function("crc", -1, crc, deterministic=True)
        connection.executescript("PRAGMA synchronous = EXTRA; PRAGMA foreign_keys = ON")
        connection.execute("PRAGMA secure_delete = ON")  # A forgotten photograph must not stay in free pages.
        connection.execute("PRAGMA temp_store = MEMORY")
        return connection

    def _filled(self, new: sqlite3.Connection) -> sqlite3.Connection:
        """Give an empty database its tables, and the contents of the older file if there is one."""
        header = f"PRAGMA application_id = {_APPLICATION_ID}; PRAGMA user_version = {FORMAT}"
        new.executescript(f"BEGIN; {header}; {EVERY_FILE} {self._layout.tables} COMMIT")
        self.intact = keep_checksums(new)
        with new:
            new.execute("BEGIN")
            if self._file:
                with self._file:
                    self._file.execute("BEGIN")
                    copy_older_format(self._file, new)
            else:
                new.execute("INSERT INTO identity (memory_id) VALUES (?)", (uuid.uuid4().hex,))
            for statement in self._layout.first_rows.split(";"):
                new.execute(statement)
        self._check_rows(new)
        return new

    def _checked_format(self, file: sqlite3.Connection) -> int:
        """Check what every format has: its header, its kind, and SQLite's own structures."""
        application, version, pages = (
            file.execute(f"PRAGMA {name}").fetchone()[0]
            for name in ("application_id", "user_version", "page_count")
        )
        if not pages:
            raise self._damaged("it is cut short")
        if application != _APPLICATION_ID:
            raise StorageError(f"{self.path} is not a memory of teachable_perception. It was left as it is.")
        if version > FORMAT:
            raise StorageError(
                f"The memory {self.path} has format {version}, and this release reads up to {FORMAT}. "
                "It was left as it is. Update teachable_perception."
            )
        (verdict,) = file.execute("PRAGMA integrity_check(1)").fetchone()
        if verdict != "ok":
            raise self._damaged(verdict.splitlines()[-1])
        tables = columns(file)
        if not tables.keys() >= {*re.findall(r"CREATE TABLE (\w+)", self._layout.tables)} - {"clock"}:
            raise StorageError(f"{self.path} is not a file of {self._layout.contents}. It was left as it is.")
        if (version == FORMAT) != ("checksum" in tables.get("identity", ())):
            raise self._damaged("its tables are not those of its format")
        return int(version)

    def _checked(self, file: sqlite3.Connection) -> sqlite3.Connection:
        with closing(sqlite3.connect(":memory:")) as model:
            model.executescript(EVERY_FILE + self._layout.tables)
            if file.execute(_DEFINITIONS).fetchall() != model.execute(_DEFINITIONS).fetchall():
                raise self._damaged("its tables are not those of its format")
        self.intact = keep_checksums(file)
        self._check_rows(file)
        return file

    def _check_rows(self, connection: sqlite3.Connection) -> None:
        for table in self.intact.keys() - self._layout.checked_on_use:
            if connection.execute(f"SELECT 1 FROM {table} WHERE NOT {self.intact[table]}").fetchall():
                raise self._damaged(f"a checksum in `{table}` does not match")

    def _damaged(self, cause: object) -> DamagedError:
        return DamagedError(
            f"The memory {self.path} is damaged ({cause}). It was left as it is. "
            "Put a copy in its place, or move it away to start afresh.",
            str(cause),
        )

    @contextmanager
    def _explained(self, verb: str) -> Iterator[None]:
        try:
            yield
        except sqlite3.ProgrammingError as error:  # As after `close`.
            raise StorageError(f"Cannot {verb} the memory {self.path}: {error}") from error
        except (sqlite3.DatabaseError, OSError, UnicodeDecodeError) as error:
            if not (isinstance(error, OSError) or _NOT_DAMAGE.search(str(error))):
                raise self._damaged(error) from error
            remedy = (
                "Try again." if "locked" in str(error) else "Check its disk's free space and permissions."
            )
            raise StorageError(f"Cannot {verb} the memory {self.path}: {error}. {remedy}") from error


def pack(arrays: Arrays, *, compressed: bool = False) -> bytes:
    buffer = io.BytesIO()
    (np.savez_compressed if compressed else np.savez)(buffer, **arrays)
    return buffer.getvalue()


def unpack(data: bytes, most_bytes: float = math.inf, without: tuple[str, ...] = ()) -> Arrays:
    """Raise ValueError for damage, and for arrays that would take more than `most_bytes`."""
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:  # `np.load` would parse before it checks.
            if sum(file.file_size for file in archive.infolist()) > most_bytes:
                raise ValueError(f"its arrays are over {most_bytes} bytes")
            names = {name.removesuffix(".npy"): name for name in archive.namelist()}
            files = {name: archive.read(file) for name, file in names.items() if name not in without}
        return {name: np.lib.format.read_array(io.BytesIO(file)) for name, file in files.items()}
    except (zipfile.BadZipFile, zlib.error, EOFError, MemoryError, OSError, RuntimeError, TypeError) as error:
        raise ValueError(error) from error
