"""Carrying lessons from one memory to another."""

from __future__ import annotations

import tempfile
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

from teachable.errors import ErrorCode, RequestError, StorageError
from teachable.labels import clean_label
from teachable.memory import LESSONS_FILE
from teachable.memory.database import sync_folder
from teachable.memory.lessons import LessonBook
from teachable.progress import progress


@dataclass(frozen=True)
class Imported:
    """How many views were added, were already there, and were kept under the label that they have here."""

    added: int
    already_stored: int
    conflicts: int


def export_lessons(book: LessonBook, path: Path) -> int:
    """Write all lessons to a new file, which has the format of a recognizer's. Return their number."""
    if path.exists():
        raise RequestError(ErrorCode.INVALID, f"{path} exists. Choose another name, or remove it first.")
    try:
        with tempfile.TemporaryDirectory(dir=path.parent) as folder:
            draft = Path(folder) / LESSONS_FILE
            with closing(LessonBook(draft)) as copy:
                count = _merge(copy, book, "Exporting").added
            draft.rename(path)
        sync_folder(path.parent)
    except OSError as error:
        raise StorageError(f"Cannot write {path}: {error.strerror}.") from error
    return count


def import_lessons(book: LessonBook, path: Path) -> Imported:
    """Merge, by label and as one change, the lessons of an exported file or another memory's folder."""
    path = path / LESSONS_FILE if path.is_dir() else path
    if not path.is_file() or not path.stat().st_size:
        raise RequestError(ErrorCode.INVALID, f"There are no lessons at {path}. Give an exported file.")
    if book.database.path.exists() and path.samefile(book.database.path):
        raise RequestError(ErrorCode.INVALID, f"{path} is this memory itself. Give another one.")
    with closing(LessonBook(path, read_only=True)) as source:
        return _merge(book, source, "Importing")


def _merge(book: LessonBook, source: LessonBook, activity: str) -> Imported:
    added = already_stored = conflicts = 0
    with book.change("import") as change:
        for lesson in progress(source.lessons(), activity, sum(source.table.view_counts.values())):
            label = clean_label(lesson.label)
            category = book.category_of(lesson.view_id)
            if category is None:
                change.store(lesson.view_id, lesson.view, change.category(label))
                added += 1
            elif book.table.labels[category] == label:
                already_stored += 1
            else:
                conflicts += 1
    return Imported(added, already_stored, conflicts)
