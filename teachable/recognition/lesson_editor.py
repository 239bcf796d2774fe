"""Reading and changing the stored lessons, which needs no frame."""

from __future__ import annotations

from pathlib import Path

from object_views import View
from teachable.errors import ErrorCode, RequestError
from teachable.memory import LESSONS_FILE
from teachable.memory.category_table import CategoryTable
from teachable.memory.exchange import Imported, export_lessons, import_lessons
from teachable.memory.labels import clean_label
from teachable.memory.lessons import StoredLessons
from teachable.memory.records import Lesson
from teachable.results import ChangeInfo, ViewInfo


class LessonEditor:
    """The services that work on the memory alone. A refusal is a `RequestError`."""

    def __init__(self, folder: Path, read_only: bool) -> None:
        self._store = StoredLessons(folder / LESSONS_FILE, read_only=read_only)
        self.database = self._store.database

    @property
    def table(self) -> CategoryTable:
        return self._store.table

    def get_lesson(self, after: int) -> Lesson | None:
        return next(self._store.lessons(min(after, self.table.last_lesson)), None)

    def list_views(self, label: str = "") -> list[ViewInfo]:
        return self._store.list_views(self.table.id_of(label) if label else None)

    def get_view(self, view_id: int) -> View:
        return self._store.view(view_id)

    def export_lessons(self, path: Path) -> int:
        return export_lessons(self._store, path)

    def forget(self, label: str = "", view_id: int = 0) -> int:
        if bool(label) == bool(view_id):
            raise RequestError(ErrorCode.INVALID, "Give either a label or a view_id to forget.")
        category = self.table.id_of(label) if label else self._store.category_of(view_id)
        if category is None:
            raise RequestError(
                ErrorCode.UNKNOWN_ID, f"View {view_id} is not stored. Give one that was taught."
            )
        view_ids = [view_id] if view_id else self._store.view_ids(category)
        name = self.table.labels.get(category, "")
        with self._store.change(f"forget a view of {name!r}" if view_id else f"forget {name!r}") as change:
            change.move(view_ids, None)
        self._revise(view_ids)
        return len(view_ids)

    def rename(self, label: str, new_label: str, merge: bool = False) -> None:
        category, new_label = self.table.id_of(label), clean_label(new_label, "new label")
        successor = self.table.ids.get(new_label)
        if successor == category:
            raise RequestError(ErrorCode.INVALID, f"The label is {new_label!r} already. Give another.")
        if successor and not merge:
            raise RequestError(ErrorCode.INVALID, f"{new_label!r} exists. Set merge to make the two one.")
        moved = self._store.view_ids(category) if successor else []
        with self._store.change(
            f"rename {self.table.labels[category]!r} to {new_label!r}", "rename"
        ) as change:
            change.rename(category, new_label)
        self._revise(moved)

    def list_changes(self) -> list[ChangeInfo]:
        return self._store.changes()

    def undo(self, change_id: int | None = None) -> str:
        description, view_ids = self._store.undo(change_id)
        self._revise(view_ids)
        return description

    def list_categories(self) -> dict[str, int]:
        return self.table.counts_by_label()

    def import_lessons(self, path: Path, sync: bool = False) -> Imported:
        imported, view_ids = import_lessons(self._store, path, sync=sync)
        self._revise(view_ids)
        return imported

    def _revise(self, view_ids: list[int]) -> None:
        """Take in that the lessons of these views have changed."""
