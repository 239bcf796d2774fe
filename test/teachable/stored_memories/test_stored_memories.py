"""A memory that a release has stored opens, whole, in every later one. The files here never change."""

import shutil
from contextlib import closing
from pathlib import Path

from teachable import Perception
from teachable.memory import LESSONS_FILE, VIEWS_FILE
from teachable.memory.lessons import LessonBook
from teachable.memory.object_ids import ObjectIdReserve
from teachable.view_identity import view_id_of


def test_format_1_opens_whole(tmp_path):
    folder = shutil.copytree(Path(__file__).parent / "format_1", tmp_path / "memory")
    with closing(LessonBook(folder / LESSONS_FILE)) as book:
        lessons = list(book.lessons())
    assert [lesson.label for lesson in lessons] == ["Tasse ☕", "kettle", "drill", "drill", "paint can"]
    for _, _, view_id, view in lessons:
        assert view_id_of(view) == view_id
        assert all(
            part is not None for part in (view.points, view.colors, view.mask, view.viewpoint, view.up)
        )
    with closing(ObjectIdReserve(folder / VIEWS_FILE)) as ids:
        assert ids.first_id == 1001

    with Perception(folder) as perception:
        for lesson in lessons:
            assert perception.ask(lesson.view.thinned(len(lesson.view) - 1)).best_guess == lesson.label
        rooms = [perception.query_context([label]).name for label in ("kettle", "paint can")]
        assert rooms == ["kitchen", "workshop"]
        assert [perception.undo(), perception.undo()] == ["forget 'apple'", "rename 'mallet' to 'drill'"]
        labels = ["Tasse ☕", "apple", "drill", "kettle", "mallet", "paint can"]
        assert perception.list_categories() == dict.fromkeys(labels, 1)
