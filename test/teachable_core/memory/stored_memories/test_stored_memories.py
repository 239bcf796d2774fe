"""A memory that a release has stored opens, whole, in every later one. The files here never change."""

import io
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest

from teachable import Perception, RequestError
from teachable.cli import main
from teachable_core.memory.folder import LESSONS_FILE, VIEWS_FILE
from teachable_core.memory.lessons import StoredLessons
from teachable_core.memory.views import view_id_of
from teachable_core.seeing.finder import ObjectIdReserve

HERE = Path(__file__).parent
LABELS = ["Tasse ☕", "kettle", "drill", "drill", "paint can"]


@pytest.fixture
def format_1(tmp_path):
    return shutil.copytree(HERE / "format_1", tmp_path / "memory")


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def query(path, statement):
    with closing(sqlite3.connect(path)) as connection:
        return connection.execute(statement).fetchall()


@pytest.mark.parametrize("number", [1, 2, 3])
def test_each_format_opens_whole(tmp_path, number, caplog):
    folder = shutil.copytree(HERE / f"format_{number}", tmp_path / "memory")
    with closing(StoredLessons(folder / LESSONS_FILE)) as store:
        lessons = list(store.lessons())
    assert [lesson.label for lesson in lessons] == LABELS
    for _, _, view_id, view in lessons:
        assert view_id_of(view) == view_id if number == 1 else view.crop.image.any()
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
    assert not caplog.text


@pytest.mark.parametrize("read_only", [True, False])
def test_the_map_and_the_homes_of_format_2_open_whole(tmp_path, read_only):
    folder = shutil.copytree(HERE / "format_2_with_a_map", tmp_path / "memory")
    for _ in range(2):
        with Perception(folder, read_only=read_only) as perception:
            kitchen = perception.query_context(["kettle"])
            assert {(entry.label, entry.context_id) for entry in perception.locate()} == {
                ("mug", kitchen.id),
                ("kettle", kitchen.id),
            }
            (mug,) = perception.misplaced()
            assert (mug.label, mug.belongs_in_name, mug.home.tolist()) == ("mug", "kitchen", [2, 0, 1])


def test_a_migrated_file_has_the_tables_of_a_new_one(format_1, tmp_path):
    layout = """SELECT m.name, c.name, c.type, c.dflt_value FROM sqlite_master AS m
        LEFT JOIN pragma_table_info(m.name) AS c ORDER BY 1, 2"""
    for folder in (format_1, tmp_path / "new"):
        StoredLessons(folder / LESSONS_FILE).close()
        assert query(folder / LESSONS_FILE, "PRAGMA user_version") == [(3,)]
    assert query(format_1 / LESSONS_FILE, layout) == query(tmp_path / "new" / LESSONS_FILE, layout)


def test_a_reader_leaves_format_1_as_it_is_and_outlasts_a_migration(format_1, tmp_path):
    with Perception(format_1, read_only=True) as reader:
        assert reader.query_context(["kettle"]).name == "kitchen"
        assert reader.export_lessons(tmp_path / "before") == 5
        assert contents(format_1) == contents(HERE / "format_1")
        with closing(StoredLessons(format_1 / LESSONS_FILE)) as store:
            kettle = store.view(store.view_ids()[1])
        assert reader.ask(kettle).label == "kettle"
        assert reader.export_lessons(tmp_path / "after") == 5


@pytest.mark.parametrize("sync", [False, True])
@pytest.mark.parametrize("name", ["format_1_export.sqlite", f"format_1/{LESSONS_FILE}"])
def test_format_1_is_imported_and_left_as_it_is(tmp_path, name, sync):
    source = Path(shutil.copy(HERE / name, tmp_path))
    with Perception(tmp_path / "memory") as perception:
        assert perception.import_lessons(source, sync=sync).added == 5
    with closing(StoredLessons(tmp_path / "memory" / LESSONS_FILE)) as store:
        lessons = list(store.lessons())
    assert [lesson.label for lesson in lessons] == LABELS
    assert all(view_id_of(lesson.view) == lesson.view_id for lesson in lessons)
    assert source.read_bytes() == (HERE / name).read_bytes()


KILLED_AT_EACH_STEP = """
import itertools, os, shutil, signal, sqlite3, sys
from pathlib import Path
from teachable_core.memory.lessons import StoredLessons

def doomed_connection(*arguments, connect=sqlite3.connect, **keywords):
    connection = connect(*arguments, **keywords)
    connection.execute("PRAGMA cache_size = 1")  # So that half a transaction reaches the file.
    connection.set_trace_callback(lambda _: next(steps) == step and os.kill(os.getpid(), signal.SIGKILL))
    return connection

sqlite3.connect, steps = doomed_connection, itertools.count()
for step in itertools.count():
    path = Path(shutil.copy(sys.argv[1], f"{sys.argv[2]}/killed_{step}.sqlite"))
    if not os.fork():
        StoredLessons(path)
        os._exit(0)
    if not os.WIFSIGNALED(os.wait()[1]):
        break
"""


@pytest.mark.slow
def test_a_migration_survives_a_kill_at_each_of_its_statements(tmp_path):
    original = HERE / "format_1" / LESSONS_FILE
    subprocess.run(
        [sys.executable, "-c", KILLED_AT_EACH_STEP, original, tmp_path], cwd=HERE.parents[3], check=True
    )
    assert any(path.stat().st_size for path in tmp_path.glob("*.new-journal"))
    for path in tmp_path.glob("*.sqlite"):
        for read_only in (True, False):
            with closing(StoredLessons(path, read_only=read_only)) as store:
                assert [lesson.label for lesson in store.lessons()] == LABELS
                assert read_only or store.undo()[0] == "forget 'apple'"


def test_a_released_memorys_views_come_through_migration_and_export_bit_for_bit(format_1, tmp_path):
    blobs = dict(query(format_1 / LESSONS_FILE, "SELECT view_id, arrays FROM views"))
    with Perception(format_1) as perception:
        perception.undo()  # Brings back a forgotten view.
        assert perception.export_lessons(tmp_path / "export") == len(blobs)
    for path in (format_1 / LESSONS_FILE, tmp_path / "export"):
        with closing(StoredLessons(path)) as store:
            for view_id, blob in blobs.items():
                for name, released in np.load(io.BytesIO(blob)).items():
                    today = getattr(store.view(view_id), name)
                    assert (today.dtype, today.shape) == (released.dtype, released.shape)
                    assert today.tobytes() == released.tobytes()


@pytest.mark.parametrize("by", ["command", "method"])
def test_a_backup_beside_the_writer_is_a_whole_memory(format_1, tmp_path, by):
    with Perception(format_1) as perception:
        perception.name_context("shed", perception.query_context(["drill"]).id)
        expected = perception.list_categories(), perception.list_contexts(), perception.list_changes()
        if by == "command":
            assert main(["memory", "backup", str(tmp_path / "copy"), "--memory-dir", str(format_1)]) == 0
        else:
            assert len(perception.backup(tmp_path / "copy")) == 5
        with pytest.raises(RequestError, match="exists"):
            perception.backup(tmp_path / "copy")
    with Perception(tmp_path / "copy") as perception:
        assert (
            perception.list_categories(),
            perception.list_contexts(),
            perception.list_changes(),
        ) == expected
