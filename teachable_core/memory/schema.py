"""The tables of the current format, and the way there from format 1. `docs/memory.md` explains them."""

from __future__ import annotations

import sqlite3

FORMAT = 2
IGNORED = 0
"""The category of things to ignore. Its label is empty, which no taught label is."""
EVERY_FILE = """
    CREATE TABLE identity (memory_id TEXT NOT NULL);
    CREATE TABLE states (name TEXT PRIMARY KEY, arrays BLOB NOT NULL, checksum INTEGER);
"""
ADDED_IN_FORMAT_2 = f"""
    INSERT INTO categories (id, label) VALUES ({IGNORED}, '');
    CREATE INDEX views_by_rounded_id ON views (rounded_id);
    CREATE TABLE clock (latest INTEGER NOT NULL);
    INSERT INTO clock SELECT coalesce(max(clock), 0) FROM lessons;
    CREATE TABLE encodings (
        view_id INTEGER NOT NULL REFERENCES views ON DELETE CASCADE, encoder TEXT NOT NULL,
        kind TEXT NOT NULL, checksum INTEGER NOT NULL, vector BLOB NOT NULL, PRIMARY KEY (view_id, encoder));
"""
# A NULL label marks a category that is gone, and a NULL category a view that was forgotten.
LESSONS = f"""
    CREATE TABLE categories (id INTEGER PRIMARY KEY, label TEXT, successor INTEGER);
    CREATE INDEX categories_by_label ON categories (label);
    CREATE TABLE lessons (
        number INTEGER PRIMARY KEY AUTOINCREMENT, view_id INTEGER NOT NULL UNIQUE,
        category INTEGER REFERENCES categories,
        position INTEGER DEFAULT 0, clock INTEGER DEFAULT 0, rename_clock INTEGER DEFAULT 0);
    CREATE INDEX lessons_by_category ON lessons (category);
    CREATE TABLE views (
        view_id INTEGER PRIMARY KEY REFERENCES lessons (view_id) ON DELETE CASCADE, rounded_id INTEGER,
        time REAL, robot TEXT, place TEXT, checksum INTEGER, arrays BLOB NOT NULL);
    CREATE TABLE changes (number INTEGER PRIMARY KEY, description TEXT NOT NULL, kind TEXT, time REAL);
    CREATE TABLE categories_before (
        change INTEGER NOT NULL REFERENCES changes ON DELETE CASCADE, id INTEGER NOT NULL,
        label TEXT, successor INTEGER, PRIMARY KEY (change, id));
    CREATE TABLE lessons_before (
        change INTEGER NOT NULL REFERENCES changes ON DELETE CASCADE, view_id INTEGER NOT NULL,
        category INTEGER, position INTEGER DEFAULT 0, clock INTEGER DEFAULT 0, rename_clock INTEGER DEFAULT 0,
        PRIMARY KEY (change, view_id));
    {ADDED_IN_FORMAT_2}
"""
_COUNTER = "INTEGER DEFAULT 0"
_NUMBER = "(SELECT number FROM main.lessons WHERE view_id = lessons_before.view_id)"
# The type of each column that format 2 adds, and its value in a row of format 1. Views stay as they are,
# so a migration is quick and needs little room, however large the file.
_NEW_COLUMNS = {
    "states": {"checksum": ("INTEGER", "NULL")},
    "lessons": {
        "position": (_COUNTER, "number"),
        "clock": (_COUNTER, "number + ((category IS NULL) << 32)"),  # Forgetting came after any teaching.
        "rename_clock": (_COUNTER, "0"),
    },
    "views": {
        "rounded_id": ("INTEGER", "NULL"),
        "time": ("REAL", "NULL"),
        "robot": ("TEXT", "NULL"),
        "place": ("TEXT", "NULL"),
        "checksum": ("INTEGER", "NULL"),
    },
    "changes": {
        "kind": (
            "TEXT",
            "CASE substr(description, 1, 6) WHEN 'rename' THEN 'rename' "
            "WHEN 'import' THEN 'import' ELSE 'lesson' END",
        ),
        "time": ("REAL", "NULL"),
    },
    "lessons_before": {
        "position": (_COUNTER, _NUMBER),
        "clock": (_COUNTER, "0"),
        "rename_clock": (_COUNTER, "0"),
    },
}


def migrate_format_1(connection: sqlite3.Connection) -> None:
    """Make the file one of format 2, in one transaction."""
    tables, script = _tables(connection), "BEGIN IMMEDIATE;"
    for table in tables:
        for column, (kind, value) in _NEW_COLUMNS[table].items():
            script += f"ALTER TABLE {table} ADD COLUMN {column} {kind};"
            script += "" if value in ("NULL", "0") else f"UPDATE {table} SET {column} = {value};"
    if "lessons" in tables:
        script += f"DROP TABLE encodings; {ADDED_IN_FORMAT_2}"  # They had no checksums.
    with connection:
        connection.executescript(f"{script} PRAGMA user_version = 2;")


def read_as_format_2(connection: sqlite3.Connection) -> None:
    """Put views with the new columns in front of the tables, for this connection only."""
    connection.execute("PRAGMA temp_store = MEMORY")
    for table in _tables(connection):
        old = [name for _, name, *_ in connection.execute(f"PRAGMA table_info({table})")]
        new = {column: f"{value} AS {column}" for column, (_, value) in _NEW_COLUMNS[table].items()}
        columns = [*(name for name in old if name not in new), *new.values()]
        connection.execute(f"CREATE TEMP VIEW {table} AS SELECT {', '.join(columns)} FROM main.{table}")
    connection.execute("CREATE TEMP TABLE encodings (view_id, encoder, checksum, vector)")


def _tables(connection: sqlite3.Connection) -> list[str]:
    return [name for (name,) in connection.execute("SELECT name FROM sqlite_master") if name in _NEW_COLUMNS]
