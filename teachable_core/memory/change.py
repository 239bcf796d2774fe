"""The steps of one change to the lessons, and taking them back."""

from __future__ import annotations

import hashlib
import itertools
import json
import sqlite3
import time
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Literal

from object_views import View
from teachable_core.memory.database import pack
from teachable_core.memory.records import Labelling, Place, ViewRow
from teachable_core.memory.schema import IGNORED
from teachable_core.memory.views import rounded, view_arrays, view_id_of

SAID = "position, clock, rename_clock, corrected"
"""The columns of a `Labelling`, after its label."""
Kind = Literal["lesson", "rename", "import"]


def tick(sql: sqlite3.Connection) -> int:
    """Advance a hybrid logical clock: microseconds of wall time, but past every clock heard of."""
    sql.execute("UPDATE clock SET latest = max(latest + 1, ?)", (int(time.time() * 1e6),))
    return int(sql.execute("SELECT latest FROM clock").fetchone()[0])


def put_view(sql: sqlite3.Connection, row: ViewRow) -> None:
    """Write a view, which is no lesson until it is labelled. One that had left gets a new number."""
    sql.execute(
        f"""REPLACE INTO lessons (view_id, category, {SAID})
        SELECT view_id, category, ifnull(position, 0), ifnull(clock, 0), ifnull(rename_clock, 0), 0
        FROM (SELECT ? AS view_id) LEFT JOIN lessons USING (view_id)
        WHERE view_id NOT IN (SELECT view_id FROM views)""",
        (row.view_id,),
    )
    sql.execute(f"REPLACE INTO views ({', '.join(row._fields)}) VALUES (?, ?, ?, ?, ?, ?)", row)


@dataclass
class Change:
    """The steps of one change. Each notes what was there before, so that `take_back` can restore it."""

    _sql: sqlite3.Connection
    _number: int
    _robot: str
    _successors: dict[int, int | None] = field(default_factory=dict)
    _time: float = field(
        default_factory=time.time
    )  # The same for all its views, which shows them as one lesson.

    def category(self, label: str, view_id: int) -> int:
        """Return the id of `label`. A new label gets a hash of itself, its first view and its number.

        A count alone would give out an id again after an older file was put back, and the map and the
        contexts would take the new label for the one that had it.
        """
        if (category := self._id_of(label)) is not None:
            return category
        (count,) = self._sql.execute("SELECT count(*) FROM categories").fetchone()
        for number in itertools.count(count):
            digest = hashlib.sha256(repr((label, view_id, number)).encode()).digest()
            category = int.from_bytes(digest[:4], "big")
            if self._sql.execute("INSERT OR IGNORE INTO categories (id) VALUES (?)", (category,)).rowcount:
                break
        assert category
        self._set_category(category, label)
        return category

    def store(
        self, view_id: int, view: View, label: str, place: Place | None = None, *, corrected: bool = False
    ) -> None:
        view = rounded(view)
        data = pack(view_arrays(view), compressed=True)
        where = None if place is None else json.dumps(place._asdict())
        put_view(self._sql, ViewRow(view_id, view_id_of(view), self._time, self._robot, where, data))
        self.move([view_id], label, corrected=corrected)

    def move(self, view_ids: Iterable[int], label: str | None, *, corrected: bool = False) -> None:
        """Give stored views a label, or with None forget them."""
        for view_id in view_ids:
            now = self.tick()
            self.adopt(view_id, Labelling(label, now, now, 0, corrected))

    def rename(self, category: int, label: str) -> None:
        """Give a category another label. If that has a category already, the views go there."""
        now, successor = self.tick(), self._id_of(label)
        query = "SELECT view_id, position, clock, corrected FROM lessons WHERE category = ?"
        for view_id, position, clock, corrected in self._sql.execute(query, (category,)).fetchall():
            self._set_lesson(view_id, successor or category, position, clock, now, corrected)
        self.relabel({category: label})

    def relabel(self, labels: dict[int, str]) -> None:
        """Let categories keep their ids under new labels. One whose label is taken is succeeded."""
        for category in labels:
            self._set_category(category, None)
        for category, label in labels.items():
            successor = self._id_of(label)
            self._set_category(category, None if successor else label, successor)

    def adopt(self, view_id: int, labelling: Labelling) -> None:
        """Take over what is said about a view, here or in another memory, with its clocks."""
        label, *said = labelling
        self._set_lesson(view_id, None if label is None else self.category(label, view_id), *said)
        self._sql.execute("UPDATE clock SET latest = ?1 WHERE latest < ?1", (max(said),))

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
        """Restore what was there before, and note what it replaces, so that a second call redoes the change.

        For other robots that is a new change, and gets a new clock. But an import is taken back as if it had
        never been, or its views would be forgotten on the robot that they came from.
        """
        sql, change = self._sql, (self._number,)
        query = "SELECT id, label, successor FROM categories_before WHERE change = ?"
        categories = sql.execute(query, change).fetchall()
        sql.execute("DELETE FROM categories_before WHERE change = ?", change)
        for category in categories:
            self._set_category(*category)
        now = self.tick()
        clocks = {
            "lesson": f"{now}, 0",
            "rename": "lessons.clock, 0",
            "import": "old.clock, old.rename_clock",
        }[kind]
        query = f"""SELECT view_id, old.category, old.position, {clocks}, old.corrected
            FROM lessons_before AS old JOIN lessons USING (view_id) WHERE change = ?"""
        lessons = sql.execute(query, change).fetchall()
        sql.execute("DELETE FROM lessons_before WHERE change = ?", change)
        for lesson in lessons:
            self._set_lesson(*lesson)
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
            """INSERT OR IGNORE INTO categories_before (change, id, label, successor)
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
            f"""INSERT OR IGNORE INTO lessons_before (change, view_id, category, {SAID})
            SELECT ?, view_id, category, {SAID} FROM lessons WHERE view_id = ?""",
            (self._number, view_id),
        )
        return found[0] if found else None

    def _set_lesson(self, view_id: int, category: int | None, *said: int) -> None:
        if (old := self._note_lesson(view_id)) and category:
            self._successors[old] = category
        self._sql.execute(
            f"UPDATE lessons SET (category, {SAID}) = (?, ?, ?, ?, ?) WHERE view_id = ?",
            (category, *said, view_id),
        )
