"""Everything that was taught, and the last changes to it."""

from __future__ import annotations

import logging
import sqlite3
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from object_views import View
from teachable.category_table import CategoryTable
from teachable.errors import DamagedError, ErrorCode, RequestError, StorageError
from teachable.limits import MAX_CATEGORIES, MAX_STORED_VIEWS
from teachable.memory import LESSONS_FILE
from teachable.memory.database import Database
from teachable.memory.packing import pack, view_arrays

UNDO_DEPTH = 20

# A NULL label marks a category that is gone, and a NULL category a view that only `undo` can bring back.
_SCHEMA = """
    CREATE TABLE categories (id INTEGER PRIMARY KEY, label TEXT, successor INTEGER);
    CREATE INDEX categories_by_label ON categories (label);
    CREATE TABLE lessons (
        number INTEGER PRIMARY KEY AUTOINCREMENT, view_id INTEGER NOT NULL UNIQUE,
        category INTEGER REFERENCES categories);
    CREATE INDEX lessons_by_category ON lessons (category);
    CREATE TABLE views (
        view_id INTEGER PRIMARY KEY REFERENCES lessons (view_id) ON DELETE CASCADE, arrays BLOB NOT NULL);
    CREATE TABLE encodings (
        view_id INTEGER NOT NULL REFERENCES lessons (view_id) ON DELETE CASCADE, encoder TEXT NOT NULL,
        vector BLOB NOT NULL, PRIMARY KEY (view_id, encoder));
    CREATE TABLE changes (number INTEGER PRIMARY KEY, description TEXT NOT NULL);
    CREATE TABLE categories_before (
        change INTEGER NOT NULL REFERENCES changes ON DELETE CASCADE, id INTEGER NOT NULL,
        label TEXT, successor INTEGER, PRIMARY KEY (change, id));
    CREATE TABLE lessons_before (
        change INTEGER NOT NULL REFERENCES changes ON DELETE CASCADE, view_id INTEGER NOT NULL,
        category INTEGER, PRIMARY KEY (change, view_id));
"""


class Lesson(NamedTuple):
    """A stored view with its label. Lessons are numbered in the order of teaching."""

    number: int
    label: str
    view_id: int
    view: View


class LessonBook:
    """The recognizer's file.

    Attributes:
        table: Current after every change.
        unreadable: The views that were found damaged. One of those does not lock away all the others.
    """

    def __init__(self, path: Path, *, read_only: bool = False) -> None:
        self.database = Database(path, _SCHEMA, read_only=read_only)
        self.unreadable: dict[int, str] = {}
        with self.database.closed_on_error():
            if not self.database.rows("SELECT 1 FROM sqlite_master WHERE name = 'lessons'"):
                raise StorageError(f"{path} is not a file of lessons, such as {LESSONS_FILE} or an export.")
            self.table = self._read_table()

    def close(self) -> None:
        self.database.close()

    def view(self, view_id: int) -> View:
        if self.category_of(view_id) is None:
            raise RequestError(
                ErrorCode.UNKNOWN_ID,
                f"View {view_id} is not stored. Give the id of a lesson, or of an ask in the last minute.",
            )
        ((data,),) = self.database.rows("SELECT arrays FROM views WHERE view_id = ?", view_id)
        return self._unpacked(view_id, data)

    def category_of(self, view_id: int) -> int | None:
        if not 0 < view_id < 2**63:
            return None
        found = self.database.rows("SELECT category FROM lessons WHERE view_id = ?", view_id)
        return found[0][0] if found else None

    def view_ids(self, category: int | None = None) -> list[int]:
        """List the views of one category, or of all, oldest first."""
        query = "SELECT view_id FROM lessons WHERE category = coalesce(?, category) ORDER BY number"
        return [view_id for (view_id,) in self.database.rows(query, category)]

    def lessons(self, after: int = 0) -> Iterator[Lesson]:
        """Stream the readable lessons, each by itself, so that a slow reader never holds up the writer."""
        query = """SELECT number, label, view_id, arrays FROM lessons JOIN views USING (view_id)
            JOIN categories ON id = category WHERE number > ? ORDER BY number LIMIT 1"""
        while found := self.database.rows(query, after):
            after, label, view_id, data = found[0]
            try:
                view = self._unpacked(view_id, data)
            except DamagedError:
                continue
            yield Lesson(after, label, view_id, view)

    @contextmanager
    def change(self, description: str) -> Iterator[Change]:
        """Make one change that `undo` can take back: whole and synced when the block ends, or not at all."""
        with self.database.transaction() as sql:
            number = sql.execute("INSERT INTO changes (description) VALUES (?)", (description,)).lastrowid
            assert number is not None
            change = Change(sql, number)
            yield change
            change.retire_emptied_categories()
            sql.execute("DELETE FROM changes WHERE number <= ?", (number - UNDO_DEPTH,))
            table = self._tidy(sql)
        self.table = table

    def undo(self) -> tuple[str, list[int]]:
        """Take back the last change. Return its description and the views that it had touched."""
        last = self.database.rows("SELECT number, description FROM changes ORDER BY number DESC LIMIT 1")
        if not last:
            raise RequestError(
                ErrorCode.INVALID, f"There is nothing to undo. The last {UNDO_DEPTH} changes are kept."
            )
        number, description = last[0]
        with self.database.transaction() as sql:
            categories = sql.execute(
                "SELECT label, successor, id FROM categories_before WHERE change = ?", (number,)
            ).fetchall()
            lessons = sql.execute(
                "SELECT category, view_id FROM lessons_before WHERE change = ?", (number,)
            ).fetchall()
            sql.executemany("UPDATE categories SET label = ?, successor = ? WHERE id = ?", categories)
            sql.executemany("UPDATE lessons SET category = ? WHERE view_id = ?", lessons)
            sql.execute("DELETE FROM changes WHERE number = ?", (number,))
            table = self._tidy(sql)
        self.table = table
        return description, [view_id for _, view_id in lessons]

    def _unpacked(self, view_id: int, data: bytes) -> View:
        try:
            return View(**self.database.unpacked(data))
        except DamagedError as error:
            if view_id not in self.unreadable:
                self.unreadable[view_id] = (
                    f"View {view_id} in {self.database.path} is damaged and left out. Forget it by its id."
                )
                logging.getLogger(__name__).warning(self.unreadable[view_id])
            raise DamagedError(self.unreadable[view_id]) from error

    def _tidy(self, sql: sqlite3.Connection) -> CategoryTable:
        """Delete the views that no undo can bring back, and check the limits."""
        sql.execute(
            """DELETE FROM lessons
            WHERE category IS NULL AND view_id NOT IN (SELECT view_id FROM lessons_before)"""
        )
        table = self._read_table()
        for count, limit, what in (
            (len(table.labels), MAX_CATEGORIES, "categories"),
            (sum(table.view_counts.values()), MAX_STORED_VIEWS, "views"),
        ):
            if count > limit:
                raise RequestError(ErrorCode.LIMIT, f"A memory holds {limit} {what}. Forget some first.")
        return table

    def _read_table(self) -> CategoryTable:
        rows = self.database.rows(
            """SELECT id, label, successor, count(number), max(number) FROM categories
            LEFT JOIN lessons ON category = id WHERE label IS NOT NULL OR successor IS NOT NULL GROUP BY id"""
        )
        labels = {category: label for category, label, *_ in rows if label is not None}
        merges = {category: successor for category, label, successor, *_ in rows if label is None}
        return CategoryTable(
            memory_id=self.database.memory_id,
            labels=labels,
            view_counts={category: count for category, _, _, count, _ in rows if category in labels},
            successors=_final_successors(merges, labels),
            last_lesson=max((newest or 0 for *_, newest in rows), default=0),
        )


@dataclass
class Change:
    """The steps of one change. Each notes what was there before."""

    _sql: sqlite3.Connection
    _number: int
    _destination: int | None = None

    def category(self, label: str) -> int:
        """Return the id of `label`, which is new if the label is."""
        found = self._sql.execute("SELECT id FROM categories WHERE label = ?", (label,)).fetchone()
        if found:
            return int(found[0])
        category = self._sql.execute("INSERT INTO categories DEFAULT VALUES").lastrowid
        assert category is not None
        self.set_category(category, label)
        return category

    def set_category(self, category: int, label: str | None, successor: int | None = None) -> None:
        self._sql.execute(
            """INSERT OR IGNORE INTO categories_before
            SELECT ?, id, label, successor FROM categories WHERE id = ?""",
            (self._number, category),
        )
        self._sql.execute(
            "UPDATE categories SET label = ?, successor = ? WHERE id = ?", (label, successor, category)
        )

    def store(self, view_id: int, view: View, category: int) -> None:
        self._sql.execute("INSERT OR IGNORE INTO lessons (view_id) VALUES (?)", (view_id,))
        self._sql.execute("INSERT OR IGNORE INTO views VALUES (?, ?)", (view_id, pack(view_arrays(view))))
        self.move([view_id], category)

    def move(self, view_ids: Iterable[int], category: int | None) -> None:
        """Put stored views into a category, or with None forget them."""
        self._destination = category
        for view_id in view_ids:
            self._sql.execute(
                """INSERT OR IGNORE INTO lessons_before
                SELECT ?, view_id, category FROM lessons WHERE view_id = ?""",
                (self._number, view_id),
            )
            self._sql.execute("UPDATE lessons SET category = ? WHERE view_id = ?", (category, view_id))

    def retire_emptied_categories(self) -> None:
        """A category that has lost its last view is gone, and succeeded by the one that the view went to."""
        emptied = """SELECT id FROM categories WHERE label IS NOT NULL
            AND NOT EXISTS (SELECT 1 FROM lessons WHERE category = id)"""
        for (category,) in self._sql.execute(emptied).fetchall():
            self.set_category(category, None, self._destination)


def _final_successors(merges: Mapping[int, int], labels: Mapping[int, str]) -> dict[int, int]:
    final = {}
    for category, successor in merges.items():
        while successor in merges:
            successor = merges[successor]
        if successor in labels:
            final[category] = successor
    return final
