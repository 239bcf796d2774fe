"""Everything that was taught, and the last changes to it."""

from __future__ import annotations

import itertools
import json
import logging
import sqlite3
import time
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager, suppress
from pathlib import Path

import numpy as np

from object_views import View
from teachable_core.config.limits import MAX_CATEGORIES, MAX_STORED_VIEWS
from teachable_core.errors import DamagedError, ErrorCode, RequestError, StorageError
from teachable_core.memory.change import SAID, Change, Kind, put_view, tick
from teachable_core.memory.database import Database, unpack
from teachable_core.memory.folder import CONTEXTS_FILE, LESSONS_FILE, MAP_FILE
from teachable_core.memory.records import CategoryTable, Group, Labelling, Lesson, Origin, Place, ViewRow
from teachable_core.memory.schema import IGNORED, LESSONS
from teachable_core.memory.views import CROP_ARRAYS, MOST_BYTES, view_from, view_id_of
from teachable_core.results import ChangeInfo, ViewInfo

UNDO_DEPTH = 20
MAX_GROUPS = 200
_UNDONE = "undone "  # Begins the kind of a change that can be redone.
_STAGED_AT_ONCE = 64


class StoredLessons:
    """The recognizer's file.

    Attributes:
        table: Current after every change.
        unreadable: The views that were found damaged. One of those does not lock away all the others.
    """

    def __init__(self, path: Path, *, read_only: bool = False) -> None:
        if path.name == LESSONS_FILE and not path.exists():
            _check_not_lost(path)
        self.database = Database(path, LESSONS, read_only=read_only)
        self.unreadable: dict[int, str] = {}
        self._joined: tuple[str, int] | None = None
        with self.database.closed_on_error():
            self.drop_staged()
            self.table = self._read_table()
            for (view_id,) in self.database.rows(
                f"SELECT view_id FROM views WHERE NOT {self.database.intact['views']}"
            ):
                if self.category_of(view_id) is not None:
                    self._note_damage(view_id)

    def close(self) -> None:
        self.database.close()

    def view(self, view_id: int) -> View:
        return self._unpacked(self._row(view_id))

    def readable_view(self, view_id: int, *, with_crop: bool = True) -> View | None:
        with _unless_unreadable():
            return self._unpacked(self._row(view_id), () if with_crop else CROP_ARRAYS)
        return None

    def origin(self, view_id: int) -> Origin:
        _, _, seconds, robot, place, _ = self._row(view_id)
        where = json.loads(place) if place else None
        return Origin(seconds, robot, Place(where["frame"], tuple(where["position"])) if where else None)

    def view_row(self, view_id: int) -> ViewRow | None:
        """Return a readable view as it is stored."""
        with _unless_unreadable():
            self._unpacked(row := self._row(view_id))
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
        return self.lesson_of(view_id)[0]

    def lesson_of(self, view_id: int) -> tuple[int | None, int, int]:
        """Return a view's category, its position in the order of teaching, and whether it is a correction."""
        query = "SELECT category, position, corrected FROM lessons WHERE view_id = ?"
        found = self.database.rows(query, view_id) if 0 < view_id < 2**63 else []
        return found[0] if found else (None, 0, 0)

    def view_ids(self, category: int | None = None) -> list[int]:
        """List the views of one category, or of all but `IGNORED`, in the order of teaching."""
        chosen = f"!= {IGNORED}" if category is None else f"= {category:d}"
        query = f"SELECT view_id FROM lessons WHERE category {chosen} ORDER BY position, view_id"
        return [view_id for (view_id,) in self.database.rows(query)]

    def taught_with(self, view_ids: Iterable[int]) -> list[int]:
        """Return these views, and then those of the same category that one request stored along with them."""
        query = """SELECT other.view_id FROM lessons AS own JOIN views AS one USING (view_id)
            JOIN lessons AS other USING (category) JOIN views AS stored ON stored.view_id = other.view_id
            WHERE own.view_id = ? AND stored.time = one.time ORDER BY other.position"""
        found = list(view_ids)
        found += [other for view_id in found for (other,) in self.database.rows(query, view_id)]
        return list(dict.fromkeys(found))

    def list_views(self, category: int | None = None) -> list[ViewInfo]:
        """List the views of one category, or of all and `IGNORED`, in the order of teaching."""
        query = """SELECT view_id, label, ifnull(time, 0.0) FROM lessons JOIN views USING (view_id)
            JOIN categories ON id = category WHERE id = ifnull(?, id) ORDER BY position, view_id"""
        return [ViewInfo(*row) for row in self.database.rows(query, category)]

    def labellings(self) -> dict[int, Labelling]:
        """Return what is said about each view, forgotten ones too, as of one moment."""
        query = f"""SELECT view_id, label, {SAID} FROM lessons
            LEFT JOIN categories ON id = category WHERE clock > 0 OR category IS NOT NULL
            ORDER BY position, view_id"""
        return {view_id: Labelling(*said) for view_id, *said in self.database.rows(query)}

    def lessons(self, after: int = 0) -> Iterator[Lesson]:
        """Stream the readable lessons, each by itself, so that a slow reader never holds up the writer."""
        query = f"""SELECT number, label, view_id FROM lessons JOIN categories ON id = category
            WHERE number > ? AND id != {IGNORED} ORDER BY number LIMIT 1"""
        while found := self.database.rows(query, after):
            after, label, view_id = found[0]
            if view := self.readable_view(view_id):
                yield Lesson(after, label, view_id, view)

    def stage(self, rows: Iterable[ViewRow]) -> set[int]:
        """Write views for a coming change, in short transactions that let readers in. Return their ids."""
        staged, rows = set(), iter(rows)
        while batch := list(itertools.islice(rows, _STAGED_AT_ONCE)):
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
            earlier, undone = ([change.id for change in self.changes(kind)] for kind in (False, True))
            number = max([tick(sql), *(one + 1 for one in earlier + undone)])  # So none is given out twice.
            if self._joined:
                description, kind = self._joined[0], "lesson"
                number = earlier.pop(0) if earlier and earlier[0] > self._joined[1] else number
            sql.execute(
                "INSERT OR IGNORE INTO changes (number, description, kind, time) VALUES (?, ?, ?, ?)",
                (number, description, kind, time.time()),
            )
            change = Change(sql, number, self.database.memory_id)
            yield change
            if not change.finish() and kind == "import":
                _drop_changes(sql, [number])
            else:
                _drop_changes(sql, undone + earlier[UNDO_DEPTH - 1 :])
            table = self._checked_table()
        self.table = table
        for view_id in list(self.unreadable):  # It may have been stored anew.
            self.readable_view(view_id)

    @contextmanager
    def one_change(self, description: str) -> Iterator[None]:
        """Make the changes of the block one step of `undo`. Each is still synced by itself."""
        outer = self._joined
        self._joined = outer or (description, max((change.id for change in self.changes()), default=0))
        try:
            yield
        finally:
            self._joined = outer

    def set_groups(self, changed: Mapping[str, Sequence[str]]) -> None:
        """Store groups. A member that is taught is kept by its id too, so that it stays one when renamed."""
        groups, ids = dict(self.table.groups) | dict(changed), self.table.ids
        table = CategoryTable(groups=tuple(Group(name, tuple(members)) for name, members in groups.items()))
        if sum(map(len, groups.values())) > MAX_CATEGORIES or sum(map(bool, groups.values())) > MAX_GROUPS:
            limits = f"{MAX_GROUPS} groups, with {MAX_CATEGORIES} members in all"
            raise RequestError(ErrorCode.LIMIT, f"A memory holds {limits}. Remove some first.")
        for name in filter(changed.get, changed):
            if name in ids or name in table.within[name]:
                fault = "is a label" if name in ids else "would be a member of itself"
                raise RequestError(ErrorCode.INVALID, f"{name!r} {fault}. Give the group another name.")
        rows = [(name, one, ids.get(one, 0)) for name, members in groups.items() for one in members]
        self.database.save({"groups": {"json": np.frombuffer(json.dumps(rows).encode(), np.uint8)}})
        self.table = self._read_table()

    def _members(self) -> list[tuple[str, str, int]]:
        try:
            return list(json.loads(bytes((self.database.load("groups") or {"json": b"[]"})["json"])))
        except DamagedError as error:  # That must not lock away the lessons.
            logging.getLogger(__name__).warning(f"The groups are left out. Set them again. {error}")
            return []

    def changes(self, undone: bool = False) -> list[ChangeInfo]:
        """List what `undo` can take back, or what has been taken back and can be redone; the next first."""
        query = f"""SELECT number, description, ifnull(time, 0.0) FROM changes
            WHERE (kind LIKE '{_UNDONE}%') = ? ORDER BY number {"ASC" if undone else "DESC"}"""
        return [ChangeInfo(*row) for row in self.database.rows(query, undone)]

    def undo(self, change_id: int = 0, *, redo: bool = False) -> tuple[str, list[int]]:
        """Take back the last change, or with `redo` the last undo. That must be `change_id` if one is given.

        Return its description and the views whose lessons that changes.
        """
        if not (changes := self.changes(redo)):
            none = "redo. A new change ends that" if redo else f"undo. The last {UNDO_DEPTH} changes are kept"
            raise RequestError(ErrorCode.INVALID, f"There is nothing to {none}.")
        number, description = changes[0].id, changes[0].description
        if change_id not in (0, number):
            next_is = f"The change to {'redo' if redo else 'undo'} is {number} ({description})"
            raise RequestError(ErrorCode.INVALID, f"{next_is}, not {change_id}. List the changes again.")
        with self.database.transaction() as sql:
            moved = """SELECT view_id FROM lessons_before AS old JOIN lessons AS new USING (view_id)
                WHERE change = ? AND (old.category, old.position) IS NOT (new.category, new.position)
                ORDER BY old.position, view_id"""
            view_ids = [view_id for (view_id,) in sql.execute(moved, (number,))]
            (kind,) = sql.execute("SELECT kind FROM changes WHERE number = ?", (number,)).fetchone()
            kind = kind.removeprefix(_UNDONE)
            Change(sql, number, self.database.memory_id).take_back(kind)
            sql.execute(
                "UPDATE changes SET kind = ? WHERE number = ?", (kind if redo else _UNDONE + kind, number)
            )
            table = self._checked_table()
        self.table = table
        return description, view_ids

    def _row(self, view_id: int) -> ViewRow:
        if self.category_of(view_id) is not None:
            names, intact = ", ".join(ViewRow._fields), self.database.intact["views"]
            for row in self.database.rows(
                f"SELECT {names} FROM views WHERE view_id = ? AND {intact}", view_id
            ):
                return ViewRow(*row)
        if self.category_of(view_id) is not None:  # Another process may have forgotten it just now.
            raise self._note_damage(view_id)
        raise RequestError(
            ErrorCode.UNKNOWN_ID,
            f"View {view_id} is not stored. Give the id of a lesson, or of an ask in the last minute.",
        )

    def _unpacked(self, row: ViewRow, without: tuple[str, ...] = ()) -> View:
        try:
            view = view_from(unpack(row.arrays, MOST_BYTES, without))
        except (ValueError, KeyError, TypeError) as error:
            raise self._note_damage(row.view_id) from error
        self.unreadable.pop(row.view_id, None)
        return view

    def _note_damage(self, view_id: int) -> DamagedError:
        text = f"View {view_id} in {self.database.path} is damaged and left out. Forget it by its id."
        if view_id not in self.unreadable:
            self.unreadable[view_id] = text
            logging.getLogger(__name__).warning(text)
        return DamagedError(text)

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
        successors, groups = _final_successors(merges, labels), defaultdict(list)
        for name, member, category in self._members():
            groups[name].append(labels.get(successors.get(category, category), member))
        return CategoryTable(
            groups=tuple(Group(name, tuple(dict.fromkeys(groups[name]))) for name in sorted(groups)),
            memory_id=self.database.memory_id,
            labels=labels,
            view_counts={category: count for category, _, _, count, _ in rows if category in labels},
            successors=successors,
            last_lesson=max((newest or 0 for *_, newest in rows), default=0),
        )


@contextmanager
def _unless_unreadable() -> Iterator[None]:
    """Leave the block at a view that is damaged, or that a writer has just forgotten."""
    try:
        yield
    except RequestError as error:
        if type(error) is StorageError:
            raise


def _check_not_lost(path: Path) -> None:
    """New lessons in the place of lost ones would hide the contexts and the map, which refer to those."""
    with (
        closing(Database(path.with_name(CONTEXTS_FILE), read_only=True)) as contexts,
        closing(Database(path.with_name(MAP_FILE), read_only=True)) as places,
    ):
        labels = (contexts.load("categories") or {}).get("labels", ())
        if len(labels) or places.rows("SELECT 1 FROM map LIMIT 1"):
            raise StorageError(
                f"The memory {path} is missing, and the contexts or the map beside it need its lessons. "
                "Put a copy in its place, or move the whole folder away to start afresh."
            )


def _drop_changes(sql: sqlite3.Connection, numbers: list[int]) -> None:
    """Delete changes, and the forgotten views that only they could bring back. Their lessons' rows stay."""
    listed = f"IN ({', '.join(map(str, numbers))})"
    sql.execute(
        f"""DELETE FROM views WHERE view_id IN (
            SELECT view_id FROM lessons_before JOIN lessons USING (view_id)
            WHERE change {listed} AND +lessons.category IS NULL
            AND view_id NOT IN (SELECT view_id FROM lessons_before WHERE NOT change {listed}))"""
    )
    sql.execute(f"DELETE FROM changes WHERE number {listed}")


def _final_successors(merges: Mapping[int, int], labels: Mapping[int, str]) -> dict[int, int]:
    final = {}
    for category, successor in merges.items():
        while successor in merges:
            successor = merges[successor]
        if successor in labels:
            final[category] = successor
    return final
