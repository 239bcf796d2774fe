"""Files of format 1: migrated by their writer, and left as they are by a reader."""

from __future__ import annotations

import sqlite3

from teachable.memory.schema import ADDED_IN_FORMAT_2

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


def migrate(connection: sqlite3.Connection) -> None:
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
