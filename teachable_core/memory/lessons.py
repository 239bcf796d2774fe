"""Everything that was taught, and the last changes to it."""

from __future__ import annotations

import json
import logging
import sqlite3
import time
import zlib
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from typing import Literal

from object_views import View
from teachable_core.config.limits import MAX_CATEGORIES, MAX_STORED_VIEWS
from teachable_core.errors import DamagedError, ErrorCode, RequestError, StorageError
from teachable_core.memory.database import LESSONS_FILE, Database, pack, unpack
from teachable_core.memory.records import CategoryTable, Labelling, Lesson, Origin, Place, ViewRow
from teachable_core.memory.schema import IGNORED, LESSONS
from teachable_core.memory.views import rounded, view_arrays, view_from, view_id_of
from teachable_core.results import ChangeInfo, ViewInfo

UNDO_DEPTH = 20
_STAGED_AT_ONCE = 64
Kind = Literal["lesson", "rename", "import"]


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

    def undo(self, change_id: int = 0) -> tuple[str, list[int]]:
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
        if change_id not in (0, number):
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


def tick(sql: sqlite3.Connection) -> int:
    """Advance a hybrid logical clock: microseconds of wall time, but past every clock heard of."""
    sql.execute("UPDATE clock SET latest = max(latest + 1, ?)", (int(time.time() * 1e6),))
    return int(sql.execute("SELECT latest FROM clock").fetchone()[0])


def put_view(sql: sqlite3.Connection, row: ViewRow) -> None:
    """Write a view, which is no lesson until it is labelled. One that had left gets a new number."""
    sql.execute(
        """REPLACE INTO lessons (view_id, category, position, clock, rename_clock)
        SELECT view_id, category, ifnull(position, 0), ifnull(clock, 0), ifnull(rename_clock, 0)
        FROM (SELECT ? AS view_id) LEFT JOIN lessons USING (view_id)
        WHERE view_id NOT IN (SELECT view_id FROM views)""",
        (row.view_id,),
    )
    sql.execute(
        f"REPLACE INTO views ({', '.join(row._fields)}) VALUES (?, ?, ?, ?, ?, ?, ?)",
        row._replace(checksum=zlib.crc32(row.arrays)),
    )


@dataclass
class Change:
    """The steps of one change. Each notes what was there before, so that `take_back` can restore it."""

    _sql: sqlite3.Connection
    _number: int
    _robot: str
    _successors: dict[int, int | None] = field(default_factory=dict)

    def category(self, label: str) -> int:
        """Return the id of `label`, which is new if the label is."""
        category = self._id_of(label)
        if category is None:
            category = self._sql.execute("INSERT INTO categories DEFAULT VALUES").lastrowid
            assert category is not None
            self._set_category(category, label)
        return category

    def store(self, view_id: int, view: View, category: int, place: Place | None = None) -> None:
        view = rounded(view)
        data = pack(view_arrays(view), compressed=True)
        where = None if place is None else json.dumps(place._asdict())
        put_view(self._sql, ViewRow(view_id, view_id_of(view), time.time(), self._robot, where, None, data))
        self.move([view_id], category)

    def move(self, view_ids: Iterable[int], category: int | None) -> None:
        """Put stored views into a category, or with None forget them."""
        for view_id in view_ids:
            now = self.tick()
            self._set_lesson(view_id, category, now, now, 0)

    def rename(self, category: int, label: str) -> None:
        """Give a category another label. If that has a category already, the views go there."""
        now, successor = self.tick(), self._id_of(label)
        query = "SELECT view_id, position, clock FROM lessons WHERE category = ?"
        for view_id, position, clock in self._sql.execute(query, (category,)).fetchall():
            self._set_lesson(view_id, successor or category, position, clock, now)
        self.relabel({category: label})

    def relabel(self, labels: dict[int, str]) -> None:
        """Let categories keep their ids under new labels. One whose label is taken is succeeded."""
        for category in labels:
            self._set_category(category, None)
        for category, label in labels.items():
            successor = self._id_of(label)
            self._set_category(category, None if successor else label, successor)

    def adopt(self, view_id: int, labelling: Labelling) -> None:
        """Take over what another memory says about a view, with that memory's clocks."""
        label, *clocks = labelling
        self._set_lesson(view_id, None if label is None else self.category(label), *clocks)
        self._sql.execute("UPDATE clock SET latest = max(latest, ?)", (max(clocks),))

    def tick(self) -> int:
        return tick(self._sql)

    def finish(self) -> bool:
        """Retire the categories that lost their last view. Tell whether any label or view has changed."""
        emptied = f"""SELECT id FROM categories WHERE label IS NOT NULL AND id != {IGNORED}
            AND NOT EXISTS (SELECT 1 FROM lessons WHERE category = id)"""
        for (category,) in self._sql.execute(emptied).fetchall():
            self._set_category(category, None, self._successors.get(category))
        changed = """SELECT 1 FROM categories_before WHERE change = ? UNION ALL
            SELECT 1 FROM lessons_before AS old JOIN lessons AS new USING (view_id)
            WHERE change = ? AND old.category IS NOT new.category LIMIT 1"""
        return bool(self._sql.execute(changed, (self._number,) * 2).fetchall())

    def take_back(self, kind: Kind) -> None:
        """Restore what was there before.

        For other robots that is a new change, and gets a new clock. But an import is taken back as if it had
        never been, or its views would be forgotten on the robot that they came from.
        """
        sql, change = self._sql, (self._number,)
        categories = sql.execute(
            "SELECT label, successor, id FROM categories_before WHERE change = ?", change
        )
        sql.executemany("UPDATE categories SET label = ?, successor = ? WHERE id = ?", categories.fetchall())
        now = self.tick()
        clocks = {"lesson": f"{now}, 0", "rename": "lessons.clock, 0", "import": "clock, rename_clock"}[kind]
        sql.execute(
            f"""UPDATE lessons SET (category, position, clock, rename_clock) = (
                SELECT category, position, {clocks} FROM lessons_before
                WHERE change = ? AND view_id = lessons.view_id)
            WHERE view_id IN (SELECT view_id FROM lessons_before WHERE change = ?)""",
            change * 2,
        )
        if kind == "rename":
            sql.execute(
                """UPDATE lessons SET rename_clock = ?
                WHERE category IN (SELECT id FROM categories_before WHERE change = ?)""",
                (now, *change),
            )

    def _id_of(self, label: str) -> int | None:
        found = self._sql.execute("SELECT id FROM categories WHERE label = ?", (label,)).fetchone()
        return found[0] if found else None

    def _set_category(self, category: int, label: str | None, successor: int | None = None) -> None:
        self._sql.execute(
            """INSERT OR IGNORE INTO categories_before
            SELECT ?, id, label, successor FROM categories WHERE id = ?""",
            (self._number, category),
        )
        self._sql.execute(
            "UPDATE categories SET label = ?, successor = ? WHERE id = ?", (label, successor, category)
        )

    def _note_lesson(self, view_id: int) -> int | None:
        """Note a lesson as it is, making an empty one if there is none. Return its category."""
        query = "SELECT category FROM lessons WHERE view_id = ?"
        if not (found := self._sql.execute(query, (view_id,)).fetchone()):
            self._sql.execute("INSERT INTO lessons (view_id) VALUES (?)", (view_id,))
        self._sql.execute(
            """INSERT OR IGNORE INTO lessons_before
            SELECT ?, view_id, category, position, clock, rename_clock FROM lessons WHERE view_id = ?""",
            (self._number, view_id),
        )
        return found[0] if found else None

    def _set_lesson(self, view_id: int, category: int | None, *clocks: int) -> None:
        if (old := self._note_lesson(view_id)) and category:
            self._successors[old] = category
        self._sql.execute(
            "UPDATE lessons SET category = ?, position = ?, clock = ?, rename_clock = ? WHERE view_id = ?",
            (category, *clocks, view_id),
        )
