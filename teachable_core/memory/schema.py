"""The tables of each kind of file, their checksums, and the way here from older formats.

identity: A random id of the file.
states: Named sets of arrays, such as `learner/default`. Each method has its own, so switching back loses
    nothing, and a new kind of state needs no new format.
categories: A new id is a hash, so that an older file gives none out again. `successor` is the category that
    one was merged into.
lessons: A view id is 53 bits of a SHA-256 of the points and colours as taught. `position` is in the order of
    teaching. A sync compares `clock`, and then `rename_clock`.
views: `place` is JSON, and `views.py` has the arrays. One without a category or a change is left from an
    interrupted import, and the next writer deletes it.
clock: A hybrid logical clock: microseconds of wall time, but past every clock that a sync has brought.
changes, *_before: What `undo` restores, or `redo` if the kind begins with "undone ".
encodings: A cache of vectors and embeddings by view and encoder, two for each `kind` of encoder.
map: JSON for each entry, by the lessons' identity and the fixed frame. Row 0 has the homes. A context's id
    has a random mark from `context.sqlite` in its upper 32 bits.
"""

from __future__ import annotations

import sqlite3
import zlib
from typing import NamedTuple

FORMAT = 3
IGNORED = 0
"""The category of things to ignore. Its label is empty, which no taught label is."""


class Layout(NamedTuple):
    """A kind of file.

    Attributes:
        contents: What messages call them.
        tables: Those beside `identity` and `states`.
        first_rows: Adds what a new file, or one of an older format, lacks.
        checked_on_use: Tables in which a damaged row costs only itself. Other damage refuses the file.
    """

    contents: str
    tables: str = ""
    first_rows: str = ""
    checked_on_use: tuple[str, ...] = ()


EVERY_FILE = """
    CREATE TABLE identity (memory_id TEXT NOT NULL, checksum INTEGER);
    CREATE TABLE states (name TEXT PRIMARY KEY, arrays BLOB NOT NULL, checksum INTEGER);
"""
STATES = Layout("states")
RENEWABLE_STATES = Layout("states", checked_on_use=("states",))
MAP = Layout(
    "maps",
    """CREATE TABLE map (
        memory_id TEXT NOT NULL, frame TEXT NOT NULL, id INTEGER NOT NULL, json BLOB NOT NULL,
        checksum INTEGER, PRIMARY KEY (memory_id, frame, id));""",
)
_SAID = """position INTEGER DEFAULT 0, clock INTEGER DEFAULT 0, rename_clock INTEGER DEFAULT 0,
        corrected INTEGER DEFAULT 0"""
# A NULL label marks a category that is gone, and a NULL category a view that was forgotten.
LESSONS = Layout(
    "lessons",
    f"""
    CREATE TABLE categories (id INTEGER PRIMARY KEY, label TEXT, successor INTEGER, checksum INTEGER);
    CREATE INDEX categories_by_label ON categories (label);
    CREATE TABLE lessons (
        number INTEGER PRIMARY KEY AUTOINCREMENT, view_id INTEGER NOT NULL UNIQUE,
        category INTEGER REFERENCES categories, {_SAID}, checksum INTEGER);
    CREATE INDEX lessons_by_category ON lessons (category);
    CREATE TABLE views (
        view_id INTEGER PRIMARY KEY REFERENCES lessons (view_id) ON DELETE CASCADE, rounded_id INTEGER,
        time REAL, robot TEXT, place TEXT, checksum INTEGER, arrays BLOB NOT NULL);
    CREATE INDEX views_by_rounded_id ON views (rounded_id);
    CREATE TABLE changes (
        number INTEGER PRIMARY KEY, description TEXT NOT NULL, kind TEXT, time REAL, checksum INTEGER);
    CREATE TABLE categories_before (
        change INTEGER NOT NULL REFERENCES changes ON DELETE CASCADE, id INTEGER NOT NULL,
        label TEXT, successor INTEGER, checksum INTEGER, PRIMARY KEY (change, id));
    CREATE TABLE lessons_before (
        change INTEGER NOT NULL REFERENCES changes ON DELETE CASCADE, view_id INTEGER NOT NULL,
        category INTEGER, {_SAID}, checksum INTEGER, PRIMARY KEY (change, view_id));
    CREATE TABLE clock (latest INTEGER NOT NULL, checksum INTEGER);
    CREATE TABLE encodings (
        view_id INTEGER NOT NULL REFERENCES views ON DELETE CASCADE, encoder TEXT NOT NULL,
        kind TEXT NOT NULL, checksum INTEGER, vector BLOB NOT NULL, PRIMARY KEY (view_id, encoder));
    """,
    f"""
    INSERT OR IGNORE INTO categories (id, label) VALUES ({IGNORED}, '');
    INSERT INTO clock (latest) SELECT (SELECT ifnull(max(clock), 0) FROM lessons)
        WHERE NOT EXISTS (SELECT 1 FROM clock);
    """,
    checked_on_use=("views", "encodings", "states"),
)

# The value of a column in a row of a format that lacks it, where that is not the column's default.
_OLDER_VALUES = {
    "lessons": {
        "position": "number",
        "clock": "number + ((category IS NULL) << 32)",  # Forgetting came after any teaching.
        "corrected": "1",  # Of two lookalikes, the later has always won.
    },
    "lessons_before": {
        "position": "(SELECT number FROM lessons WHERE view_id = lessons_before.view_id)",
        "corrected": "1",
    },
    "changes": {
        "kind": "iif(substr(description, 1, 6) IN ('rename', 'import'), substr(description, 1, 6), 'lesson')"
    },
    "map": {
        "frame": """(SELECT json_extract(CAST(json AS TEXT), '$.frame') FROM map AS summary
            WHERE summary.memory_id = map.memory_id AND summary.id = 0)"""
    },
}
_CHECKED_IN_FORMAT_2 = {"states": "arrays", "views": "arrays", "encodings": "vector", "map": "json"}


def crc(*values: object) -> int:
    """The SQL function of this name."""
    total = 0
    for value in values:
        total = zlib.crc32(value if isinstance(value, bytes) else repr(value).encode(), total)
    return total


def columns(connection: sqlite3.Connection) -> dict[str, list[str]]:
    """Return the columns of each table, in the order in which the tables were made."""
    query = """SELECT owner.name, field.name
        FROM sqlite_master AS owner, pragma_table_info(owner.name) AS field
        WHERE owner.type = 'table' AND owner.name NOT LIKE 'sqlite%' ORDER BY owner.rowid, field.cid"""
    found: dict[str, list[str]] = {}
    for table, column in connection.execute(query):
        found.setdefault(table, []).append(column)
    return found


def keep_checksums(connection: sqlite3.Connection) -> dict[str, str]:
    """Have the connection give each row that it writes a checksum over all its values and their types.

    Returns:
        For each table, the SQL condition that a row is as it was written.
    """
    conditions = {}
    for table, names in columns(connection).items():
        names.remove("checksum")
        # Damaged text may not be UTF-8 any more, so it goes to Python as bytes.
        values = (f"typeof({n}), iif(typeof({n}) = 'text', CAST({n} AS BLOB), {n})" for n in names)
        checksum = f"crc({', '.join(values)})"
        write = f"BEGIN UPDATE {table} SET checksum = {checksum} WHERE rowid = new.rowid; END"
        connection.executescript(
            f"""CREATE TEMP TRIGGER new_{table} AFTER INSERT ON {table} WHEN new.checksum IS NULL {write};
            CREATE TEMP TRIGGER changed_{table} AFTER UPDATE OF {", ".join(names)} ON {table} {write};"""
        )
        conditions[table] = f"checksum IS {checksum}"
    return conditions


def copy_older_format(old: sqlite3.Connection, new: sqlite3.Connection) -> None:
    """Fill a new file from one of format 1 or 2. A row that fails its old checksum fails the new one too."""
    had = columns(old)
    for table, names in columns(new).items():
        present = had.get(table, [])
        if not present or (table == "encodings" and "checksum" not in present):
            continue
        values = _OLDER_VALUES.get(table, {}) | {name: name for name in names if name in present}
        if "checksum" in present:
            blob = f"CAST({_CHECKED_IN_FORMAT_2[table]} AS BLOB)"
            values["checksum"] = f"iif(checksum != crc({blob}), -1, NULL)"
        new.executemany(
            f"INSERT INTO {table} ({', '.join(values)}) VALUES ({', '.join('?' * len(values))})",
            old.execute(f"SELECT {', '.join(values.values())} FROM {table}"),
        )
