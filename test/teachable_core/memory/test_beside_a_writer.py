"""Readers, exports and backups while the memory is being changed."""

import json
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import numpy as np
import pytest

from object_views import View
from teachable import Perception, RequestError
from teachable.cli import main
from teachable_core.memory import exchange
from teachable_core.memory.exchange import import_lessons
from teachable_core.memory.folder import LESSONS_FILE
from teachable_core.memory.lessons import UNDO_DEPTH, StoredLessons


@pytest.fixture
def writer(tmp_path, dome):
    with Perception(tmp_path / "memory") as perception:
        for kind in range(3):
            perception.teach("mug", dome(kind))
        yield perception


@pytest.fixture(scope="module")
def large_export(tmp_path_factory):
    """Larger than SQLite's cache, past which a transaction locks readers out."""
    path, random = tmp_path_factory.mktemp("large") / LESSONS_FILE, np.random.default_rng(0)
    with closing(StoredLessons(path)) as store, store.change("fill") as change:
        for view_id in range(1, 151):
            change.store(view_id, View(random.random((5000, 3))), "noise")
    return path


def before_each_view_is_copied(monkeypatch, action):
    view_row = StoredLessons.view_row
    monkeypatch.setattr(StoredLessons, "view_row", lambda *arguments: (action(), view_row(*arguments))[1])


def counts(path):
    with closing(StoredLessons(path, read_only=True)) as store:
        return store.table.counts_by_label()


def test_an_export_is_of_one_moment(writer, tmp_path, monkeypatch):
    names = iter([("mug", "cup"), ("cup", "jug"), ("jug", "pot")])
    before_each_view_is_copied(monkeypatch, lambda: writer.rename(*next(names)))
    assert main(["memory", "--memory-dir", str(writer.memory_dir), "export", str(tmp_path / "export")]) == 0
    assert (counts(tmp_path / "export"), writer.list_categories()) == ({"mug": 3}, {"pot": 3})


def test_a_large_import_neither_locks_readers_out_nor_shows_in_part(large_export, tmp_path, monkeypatch):
    path, seen = tmp_path / LESSONS_FILE, []

    def read_without_waiting():
        with closing(sqlite3.connect(path, timeout=0)) as connection:
            seen.append(connection.execute("SELECT count(category) FROM lessons").fetchone()[0])

    with closing(StoredLessons(path)) as store:
        before_each_view_is_copied(monkeypatch, read_without_waiting)
        import_lessons(store, large_export)
    assert (seen, counts(path)) == ([0] * 150, {"noise": 150})


def test_a_refused_import_leaves_no_view_behind(large_export, tmp_path, monkeypatch):
    monkeypatch.setattr("teachable_core.memory.lessons.MAX_STORED_VIEWS", 100)
    with closing(StoredLessons(tmp_path / LESSONS_FILE)) as store:
        with pytest.raises(RequestError, match="holds 100 views"):
            import_lessons(store, large_export)
        assert (store.database.rows("SELECT count(*) FROM views"), store.changes()) == ([(0,)], [])


def test_a_reader_answers_after_the_writer_has_forgotten_its_views(writer, dome):
    with Perception(writer.memory_dir, read_only=True) as reader:
        writer.forget("mug")
        assert reader.ask(dome(1)).label == "mug"
        for turn in range(UNDO_DEPTH):  # Until they have left the file.
            writer.teach("ab"[turn % 2], dome(5))
        assert reader.ask(dome(1)).label == "mug"


def test_the_commands_list_changes_and_undo_only_the_one_meant(writer, capsys):
    memory = ["memory", "--memory-dir", str(writer.memory_dir)]
    assert main([*memory, "changes", "--json"]) == 0
    ids = [str(change["id"]) for change in json.loads(capsys.readouterr().out)["changes"]]
    writer.close()
    assert [main([*memory, "undo", "--change", one]) for one in (ids[1], ids[0])] == [1, 0]
    capsys.readouterr()
    assert main([*memory, "changes"]) == 0
    assert [line.split()[0] for line in capsys.readouterr().out.splitlines()] == ids[1:]


def test_an_import_that_no_node_takes_is_refused_and_withdrawn(writer, large_export, monkeypatch, capsys):
    monkeypatch.setattr(exchange, "_TIMEOUT", 0.0)
    assert main(["memory", "--memory-dir", str(writer.memory_dir), "import", str(large_export)]) == 1
    assert "in use by another writer" in capsys.readouterr().err
    assert not list(writer.memory_dir.glob("*.import"))


def test_a_node_that_fails_in_an_import_does_not_leave_the_command_waiting(tmp_path):
    def fail(path, sync, restore):
        raise MemoryError

    with ThreadPoolExecutor(1) as thread:
        request = thread.submit(exchange.request_import, tmp_path, tmp_path / "export", False, False)
        with pytest.raises(MemoryError):
            while not request.done():
                exchange.serve_import_requests(tmp_path, fail)
        with pytest.raises(RequestError, match="gave no reply"):
            request.result()
