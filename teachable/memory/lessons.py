"""Everything that was taught, and the last changes to it."""

from __future__ import annotations

import json
import logging
import sqlite3
import time
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from itertools import islice
from pathlib import Path

from object_views import View
from teachable.config.limits import MAX_CATEGORIES, MAX_STORED_VIEWS
from teachable.errors import DamagedError, ErrorCode, RequestError, StorageError
from teachable.memory import LESSONS_FILE
from teachable.memory.category_table import CategoryTable
from teachable.memory.change import Change, Kind, put_view, tick
from teachable.memory.database import Database
from teachable.memory.packing import unpack
from teachable.memory.records import Labelling, Lesson, Origin, Place, ViewRow
from teachable.memory.schema import IGNORED, LESSONS
from teachable.memory.stored_views import view_from, view_id_of
from teachable.results import ChangeInfo, ViewInfo

UNDO_DEPTH = 20
_STAGED_AT_ONCE = 64


class StoredLessons:
    """The recognizer's file.

    Attributes:
        table: Current after every change.
        unreadable: The views that were found damaged. One of those does not lock away all the others.
    """

    def __init__(self, path: Path, *, read_only: bool = False) -> None:
        self.database = Database(path, LESSONS, read_only=read_only)
        self.unreadable: dict[int, str] = {}
        with self.database.closed_on_error():
            if not self.database.rows("SELECT 1 FROM sqlite_master WHERE name = 'lessons'"):
                raise StorageError(f"{path} is not a file of lessons, such as {LESSONS_FILE} or an export.")
            self.drop_staged()
            self.table = self._read_table()

    def close(self) -> None:
        self.database.close()

    def view(self, view_id: int) -> View:
        return self._unpacked(view_id, *self._columns("arrays, checksum", view_id))

    def origin(self, view_id: int) -> Origin:
        seconds, robot, place = self._columns("time, robot, place", view_id)
        where = json.loads(place) if place else None
        return Origin(seconds, robot, Place(where["frame"], tuple(where["position"])) if where else None)

    def view_row(self, view_id: int) -> ViewRow | None:
        """Return a view as it is stored; None if it is damaged, or has left the file."""
        query = f"SELECT {', '.join(ViewRow._fields)} FROM views WHERE view_id = ?"
        for row in map(ViewRow._make, self.database.rows(query, view_id)):
            with suppress(DamagedError):
                self._unpacked(view_id, row.arrays, row.checksum)
                return row
        return None

    def id_of(self, view: View) -> int:
        """Return the id that a view has, or would get. One that was read from here has that of its lesson."""
        view_id = view_id_of(view)
        if self.database.write_refusal:  # Nothing can be stored twice, and a reader need not wait for a lock.
            return view_id
        found = self.database.rows("SELECT view_id FROM views WHERE rounded_id = ?", view_id)
        return found[0][0] if found and self.category_of(view_id) is None else view_id

    def category_of(self, view_id: int) -> int | None:
        return self.category_and_position(view_id)[0]

    def category_and_position(self, view_id: int) -> tuple[int | None, int]:
        query = "SELECT category, position FROM lessons WHERE view_id = ?"
        found = self.database.rows(query, view_id) if 0 < view_id < 2**63 else []
        return found[0] if found else (None, 0)

    def view_ids(self, category: int | None = None) -> list[int]:
        """List the views of one category, or of all but `IGNORED`, in the order of teaching."""
        chosen = f"!= {IGNORED}" if category is None else f"= {category:d}"
        query = f"SELECT view_id FROM lessons WHERE category {chosen} ORDER BY position, view_id"
        return [view_id for (view_id,) in self.database.rows(query)]

    def list_views(self, category: int | None = None) -> list[ViewInfo]:
        """List the views of one category, or of all and `IGNORED`, in the order of teaching."""
        query = """SELECT view_id, label, ifnull(time, 0.0) FROM lessons JOIN views USING (view_id)
            JOIN categories ON id = category WHERE id = ifnull(?, id) ORDER BY position, view_id"""
        return [ViewInfo(*row) for row in self.database.rows(query, category)]

    def labellings(self) -> dict[int, Labelling]:
        """Return what is said about each view, forgotten ones too, as of one moment."""
        query = """SELECT view_id, label, position, clock, rename_clock FROM lessons
            LEFT JOIN categories ON id = category WHERE clock > 0 OR category IS NOT NULL
            ORDER BY position, view_id"""
        return {view_id: Labelling(*said) for view_id, *said in self.database.rows(query)}

    def lessons(self, after: int = 0) -> Iterator[Lesson]:
        """Stream the readable lessons, each by itself, so that a slow reader never holds up the writer."""
        query = f"""SELECT number, label, view_id, arrays, checksum FROM lessons JOIN views USING (view_id)
            JOIN categories ON id = category WHERE number > ? AND id != {IGNORED} ORDER BY number LIMIT 1"""
        while found := self.database.rows(query, after):
            after, label, view_id, data, checksum = found[0]
            try:
                view = self._unpacked(view_id, data, checksum)
            except DamagedError:
                continue
            yield Lesson(after, label, view_id, view)

    def stage(self, rows: Iterable[ViewRow]) -> set[int]:
        """Write views for a coming change, in short transactions that let readers in. Return their ids."""
        staged, rows = set(), iter(rows)
        while batch := list(islice(rows, _STAGED_AT_ONCE)):
            with self.database.transaction() as sql:
                for row in batch:
                    put_view(sql, row)
            staged |= {row.view_id for row in batch}
        return staged

    def drop_staged(self) -> None:
        """Delete the views of a change that failed or was killed."""
        unused = """FROM views WHERE view_id IN (
            SELECT view_id FROM lessons WHERE category IS NULL EXCEPT SELECT view_id FROM lessons_before)"""
        with suppress(StorageError):
            if not self.database.write_refusal and self.database.rows(f"SELECT 1 {unused} LIMIT 1"):
                with self.database.transaction() as sql:
                    sql.execute(f"DELETE {unused}")

    @contextmanager
    def change(self, description: str, kind: Kind = "lesson") -> Iterator[Change]:
        """Make one change that `undo` can take back: whole and synced when the block ends, or not at all."""
        with self.database.transaction() as sql:
            earlier = [change.id for change in self.changes()]
            number = max([tick(sql), *(one + 1 for one in earlier)])  # So none is given out twice.
            sql.execute(
                "INSERT INTO changes (number, description, kind, time) VALUES (?, ?, ?, ?)",
                (number, description, kind, time.time()),
            )
            change = Change(sql, number, self.database.memory_id)
            yield change
            if not change.finish() and kind == "import":
                _drop_changes(sql, f"= {number}")
            elif len(earlier) >= UNDO_DEPTH:
                _drop_changes(sql, f"<= {earlier[UNDO_DEPTH - 1]}")
            table = self._checked_table()
        self.table = table

    def changes(self) -> list[ChangeInfo]:
        """List what `undo` can take back, newest first."""
        query = "SELECT number, description, ifnull(time, 0.0) FROM changes ORDER BY number DESC"
        return [ChangeInfo(*row) for row in self.database.rows(query)]

    def undo(self, change_id: int | None = None) -> tuple[str, list[int]]:
        """Take back the last change, which must be `change_id` if that is given.

        Return its description and the views whose lessons that changes.
        """
        last = self.database.rows(
            "SELECT number, description, kind FROM changes ORDER BY number DESC LIMIT 1"
        )
        if not last:
            raise RequestError(
                ErrorCode.INVALID, f"There is nothing to undo. The last {UNDO_DEPTH} changes are kept."
            )
        number, description, kind = last[0]
        if change_id not in (None, number):
            raise RequestError(
                ErrorCode.INVALID,
                f"The last change is {number} ({description}), not {change_id}. List the changes again.",
            )
        with self.database.transaction() as sql:
            moved = """SELECT view_id FROM lessons_before AS old JOIN lessons AS new USING (view_id)
                WHERE change = ? AND (old.category, old.position) IS NOT (new.category, new.position)
                ORDER BY old.position, view_id"""
            view_ids = [view_id for (view_id,) in sql.execute(moved, (number,))]
            Change(sql, number, self.database.memory_id).take_back(kind)
            _drop_changes(sql, f"= {number}")
            table = self._checked_table()
        self.table = table
        return description, view_ids

    def _columns(self, names: str, view_id: int) -> tuple:
        query = f"SELECT {names} FROM views WHERE view_id = ?"
        if self.category_of(view_id) is None or not (found := self.database.rows(query, view_id)):
            raise RequestError(
                ErrorCode.UNKNOWN_ID,
                f"View {view_id} is not stored. Give the id of a lesson, or of an ask in the last minute.",
            )
        return tuple(found[0])

    def _unpacked(self, view_id: int, data: bytes, checksum: int | None) -> View:
        try:
            view = view_from(unpack(data, checksum))
        except (ValueError, KeyError, TypeError) as error:
            if view_id not in self.unreadable:
                self.unreadable[view_id] = (
                    f"View {view_id} in {self.database.path} is damaged and left out. Forget it by its id."
                )
                logging.getLogger(__name__).warning(self.unreadable[view_id])
            raise DamagedError(self.unreadable[view_id]) from error
        self.unreadable.pop(view_id, None)
        return view

    def _checked_table(self) -> CategoryTable:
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
            f"""SELECT id, label, successor, count(number), max(number) FROM categories
            LEFT JOIN lessons ON category = id
            WHERE id != {IGNORED} AND (label IS NOT NULL OR successor IS NOT NULL) GROUP BY id"""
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


def _drop_changes(sql: sqlite3.Connection, numbers: str) -> None:
    """Delete changes, and the forgotten views that only they could bring back. Their lessons' rows stay."""
    sql.execute(
        f"""DELETE FROM views WHERE view_id IN (
            SELECT view_id FROM lessons_before JOIN lessons USING (view_id)
            WHERE change {numbers} AND +lessons.category IS NULL
            AND view_id NOT IN (SELECT view_id FROM lessons_before WHERE NOT change {numbers}))"""
    )
    sql.execute(f"DELETE FROM changes WHERE number {numbers}")


def _final_successors(merges: Mapping[int, int], labels: Mapping[int, str]) -> dict[int, int]:
    final = {}
    for category, successor in merges.items():
        while successor in merges:
            successor = merges[successor]
        if successor in labels:
            final[category] = successor
    return final
