import os
import resource
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing, contextmanager
from pathlib import Path

import numpy as np
import pytest

from codebook_learner import ObjectSettings
from codebook_learner.features.cues import CUES, VERSION
from teachable import ErrorCode, Perception, RequestError, Settings
from teachable.report import write_report
from teachable_core.memory.database import Database
from teachable_core.memory.folder import CODEBOOK_FILE, CONTEXTS_FILE, LESSONS_FILE, memory_folder
from teachable_core.memory.lessons import UNDO_DEPTH, StoredLessons
from teachable_core.memory.views import view_id_of
from teachable_core.objects.words import StoredCodebook
from teachable_core.seeing.finder import ObjectIdReserve


@pytest.fixture(scope="module")
def original(tmp_path_factory, dome):
    folder = tmp_path_factory.mktemp("memory")
    with Perception(folder) as perception:
        perception.teach("mug", dome(1, up=(0, -1, 0)))
        perception.teach("can", dome(2))
    return folder


@pytest.fixture
def memory(original, tmp_path):
    return shutil.copytree(original, tmp_path / "memory")


def test_the_default_folder_follows_ros_home_and_the_namespace(monkeypatch, tmp_path):
    monkeypatch.setenv("ROS_HOME", str(tmp_path))
    assert memory_folder("", "/lab/robot_2") == tmp_path / "teachable_perception" / "lab" / "robot_2"
    monkeypatch.delenv("ROS_HOME")
    assert memory_folder() == Path.home() / ".ros" / "teachable_perception" / "teachable"


def test_a_view_is_stored_as_it_was_sensed(memory, dome):
    with closing(StoredLessons(memory / LESSONS_FILE)) as store:
        stored = next(store.lessons()).view
    np.testing.assert_allclose(stored.points, dome(1).points, rtol=0, atol=0.000_031)
    sensed = dome(1, up=(0, -1, 0))
    np.testing.assert_array_equal(stored.mask, sensed.mask[1:-1, 1:-1])
    for name in ("colors", "viewpoint", "up"):
        np.testing.assert_array_equal(getattr(stored, name), getattr(sensed, name))


def test_a_change_of_method_keeps_every_lesson(memory, dome):
    for method in ("paper", "default"):
        with Perception(memory, Settings.from_parameters({"objects.method": method})) as perception:
            assert [perception.ask(dome(kind, noise=1)).best_guess for kind in (1, 2)] == ["mug", "can"]


def test_a_second_writer_is_refused_and_a_reader_is_not(memory, dome):
    with Perception(memory) as writer:
        with pytest.raises(RequestError, match=r"recognizer\.sqlite is in use by another writer"):
            Perception(memory)
        with Perception(memory, read_only=True) as reader:
            assert reader.ask(dome(1)).label == "mug"
            with pytest.raises(RequestError, match="read-only"):
                reader.forget("mug")
            assert writer.forget("mug") == 1


def test_reading_a_memory_that_does_not_exist_makes_none(tmp_path):
    with Perception(tmp_path / "none", read_only=True) as perception:
        assert perception.list_categories() == {}
    assert not (tmp_path / "none").exists()


def run_sql(path, statement):
    with closing(sqlite3.connect(path)) as connection, connection:
        connection.execute(statement)


@pytest.mark.parametrize("name", [LESSONS_FILE, CODEBOOK_FILE, CONTEXTS_FILE])
@pytest.mark.parametrize(
    ("harm", "complaint"),
    [
        (lambda path: path.write_bytes(b"shopping list" * 99), "is damaged"),
        (lambda path: path.write_bytes(b"x"), "is damaged"),
        (lambda path: path.write_bytes(b""), "is damaged"),
        (lambda path: os.truncate(path, path.stat().st_size // 2), "is damaged"),
        (lambda path: run_sql(path, "PRAGMA user_version = 4"), "has format 4"),
        (lambda path: run_sql(path, "PRAGMA application_id = 7"), "is not a memory"),
    ],
    ids=["text", "one byte", "empty", "cut short", "newer", "another program's"],
)
def test_a_harmed_file_is_refused_by_name_and_left_alone(memory, original, name, harm, complaint):
    harm(memory / name)
    harmed = (memory / name).read_bytes()
    with pytest.raises(RequestError, match=f"{name} {complaint}"):
        Perception(memory)
    assert (memory / name).read_bytes() == harmed
    shutil.copy(original / name, memory)
    with Perception(memory) as perception:
        assert perception.list_categories() == {"can": 1, "mug": 1}


def test_a_flipped_bit_in_a_label_is_noticed(memory):
    path = memory / LESSONS_FILE
    path.write_bytes(path.read_bytes().replace(b"mug", b"mue", 1))
    with pytest.raises(RequestError, match="is damaged"):
        Perception(memory)


def test_damaged_contexts_are_refused_since_they_cannot_be_learned_again(memory):
    run_sql(memory / CONTEXTS_FILE, "UPDATE states SET arrays = substr(arrays, 1, 200)")
    with pytest.raises(RequestError, match=f"{CONTEXTS_FILE} is damaged"):
        Perception(memory)


@pytest.mark.parametrize("cause", ["damage", "new version", "renamed cue"])
def test_words_that_no_longer_fit_are_learned_again(memory, dome, monkeypatch, caplog, cause):
    caplog.set_level("INFO", "teachable_core")
    if cause == "damage":
        for name in (LESSONS_FILE, CODEBOOK_FILE):
            run_sql(memory / name, "UPDATE states SET arrays = substr(arrays, 1, 200)")
    elif cause == "new version":
        monkeypatch.setattr("teachable_core.objects.words.VERSION", VERSION + 1)
    else:
        for name in (LESSONS_FILE, CODEBOOK_FILE):
            rename_a_cue(memory / name)
    with closing(StoredCodebook(memory, ObjectSettings())) as words:
        assert words.codebook is None
    for warnings in (2, 0):
        caplog.clear()
        with Perception(memory) as perception:
            assert [perception.ask(dome(kind, noise=1)).best_guess for kind in (1, 2)] == ["mug", "can"]
        assert caplog.text.count("learned again") == warnings
        assert ("damaged" in caplog.text) == (cause == "damage" and warnings > 0)


def rename_a_cue(path):
    cue = next(iter(CUES["default"]))
    with closing(Database(path)) as database:
        for (name,) in database.rows("SELECT name FROM states"):
            arrays = {key.replace(f"{cue}.", "gone."): value for key, value in database.load(name).items()}
            if "cues" in arrays:
                arrays["cues"] = ["gone" if stored == cue else stored for stored in arrays["cues"]]
            database.save({name: arrays})


@contextmanager
def no_room_to_write():
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (0, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)


def test_without_room_a_lesson_fails_and_recognition_goes_on(memory, dome):
    with Perception(memory) as perception:
        with no_room_to_write(), pytest.raises(RequestError) as caught:
            perception.teach("box", dome(3))
        assert caught.value.code == ErrorCode.STORAGE
        assert perception.list_categories() == {"can": 1, "mug": 1}
        assert perception.ask(dome(1, noise=1)).label == "mug"
        assert perception.teach("box", dome(3)).view_count == 1


ON_A_BAD_DISK = """
import sys, teachable, teachable_core.memory.lessons as lessons, pathlib
store = lessons.StoredLessons(pathlib.Path(sys.argv[1], "recognizer.sqlite"), read_only=True)
view = next(store.lessons()).view
with teachable.Perception(sys.argv[1]) as perception:
    try:
        perception.forget(perception.ask(view).label)
    except teachable.RequestError as error:
        print(error.code.value, perception.ask(view).label)
"""


@pytest.mark.slow
@pytest.mark.parametrize("old", [False, True], ids=["format 3", "format 1"])
@pytest.mark.parametrize("harm", ["mount -o remount,ro disk", "! cat /dev/zero > disk/filler"])
def test_a_memory_opens_on_a_read_only_or_full_disk(memory, harm, old):
    if old:
        shutil.copytree(Path(__file__).parent / "stored_memories/format_1", memory, dirs_exist_ok=True)
    if not shutil.which("unshare") or subprocess.run(["unshare", "-m", "true"]).returncode:
        pytest.skip("needs the right to make a mount namespace")
    prepare = f"mkdir disk && mount -t tmpfs -o size=8m tmpfs disk && cp memory/* disk && {harm}"
    done = subprocess.run(
        [
            "unshare",
            "-m",
            "sh",
            "-c",
            f'{prepare} && "$@"',
            "sh",
            sys.executable,
            "-c",
            ON_A_BAD_DISK,
            "disk",
        ],
        cwd=memory.parent,
        env={**os.environ, "PYTHONPATH": os.pathsep.join(sys.path)},
        capture_output=True,
        text=True,
    )
    assert done.stdout == f"STORAGE {'Tasse ☕' if old else 'mug'}\n", done.stderr


def test_a_forgotten_view_leaves_the_file_with_the_last_undo_for_it(memory):
    with Perception(memory) as perception:
        perception.forget("mug")
        for _ in range(UNDO_DEPTH // 2):
            perception.rename("can", "tin")
            perception.rename("tin", "can")
    with closing(sqlite3.connect(memory / LESSONS_FILE)) as connection:
        assert connection.execute("SELECT count(*) FROM views").fetchone() == (1,)


def test_lessons_travel_to_another_robot_and_merge(memory, tmp_path, dome):
    with Perception(memory) as first:
        first.teach("box", dome(3))
        assert first.export_lessons(tmp_path / "lessons") == 3
        with pytest.raises(RequestError, match="exists"):
            first.export_lessons(tmp_path / "lessons")
    with Perception(tmp_path / "second") as second:
        second.teach("mug", dome(4))
        second.teach("tin", dome(2))
        second.teach("box", dome(3))
        imported = second.import_lessons(tmp_path / "lessons")
        assert (imported.added, imported.already_stored, imported.conflicts) == (1, 1, 1)
        assert second.list_categories() == {"box": 1, "mug": 2, "tin": 1}
        assert second.ask(dome(1, noise=1)).label == "mug"
        assert second.undo() == "import"
        assert second.list_categories() == {"box": 1, "mug": 1, "tin": 1}


def test_object_ids_are_not_given_out_again_after_a_restart(tmp_path):
    with closing(ObjectIdReserve(tmp_path / "views.sqlite")) as ids:
        assert ids.first_id == 1
        ids.cover(4321)
    with closing(ObjectIdReserve(tmp_path / "views.sqlite")) as ids:
        assert ids.first_id > 4321


def test_one_damaged_view_is_named_and_locks_nothing_away(memory, tmp_path, dome, caplog):
    run_sql(memory / LESSONS_FILE, "DELETE FROM encodings")
    damage = "UPDATE views SET arrays = substr(arrays, 9) WHERE view_id = {}"
    run_sql(memory / LESSONS_FILE, damage.format(view_id_of(dome(1))))
    with Perception(memory) as perception:
        assert f"View {view_id_of(dome(1))} in {memory / LESSONS_FILE} is damaged" in caplog.text
        perception.teach("box", dome(3))
        assert perception.ask(dome(2, noise=1)).label == "can"
        assert perception.export_lessons(tmp_path / "rest") == 2
        assert perception.forget(view_id=view_id_of(dome(1))) == 1


def test_a_file_without_lessons_is_not_imported(memory, tmp_path):
    with (
        Perception(tmp_path / "other") as perception,
        pytest.raises(RequestError, match="not a file of lessons"),
    ):
        perception.import_lessons(memory / CONTEXTS_FILE)


def test_lost_lessons_are_not_silently_replaced(memory, original):
    (memory / LESSONS_FILE).unlink()
    for read_only in (True, False):
        with pytest.raises(RequestError, match=f"{LESSONS_FILE} is missing"):
            Perception(memory, read_only=read_only)
    assert not (memory / LESSONS_FILE).exists()


def test_another_robots_lessons_in_their_place_are_told_of(memory, tmp_path, caplog):
    Perception(tmp_path / "other").close()
    shutil.copy(tmp_path / "other" / LESSONS_FILE, memory)
    Perception(memory).close()
    assert "The lessons are not those that" in caplog.text


def test_all_that_holds_a_photograph_is_private(tmp_path, dome):
    old = shutil.copytree(Path(__file__).parent / "stored_memories/format_2", tmp_path / "old")
    shared = tmp_path / "shared"
    shared.mkdir(0o755)
    (shared / "notes.txt").touch(0o644)
    for folder in (tmp_path / "new", old, shared):
        with Perception(folder) as perception:
            perception.teach("mug", dome(1))
            perception.backup(backup := tmp_path / f"{folder.name} backup")
            perception.export_lessons(export := tmp_path / f"{folder.name} export")
        write_report(folder, report := tmp_path / f"{folder.name}.html")
        made = [*folder.glob("*.sqlite*"), backup, *backup.iterdir(), export, report]
        assert not any(path.stat().st_mode & 0o077 for path in made)
        assert bool(folder.stat().st_mode & 0o077) == (folder == shared)


@pytest.mark.parametrize("method", ["backup", "export_lessons"])
def test_a_copy_without_room_names_its_destination(memory, tmp_path, method):
    with Perception(memory) as perception, no_room_to_write(), pytest.raises(RequestError) as caught:
        getattr(perception, method)(tmp_path / "copy")
    assert str(caught.value).startswith(f"Cannot write {tmp_path / 'copy'}:")
    assert sorted(path.name for path in tmp_path.iterdir()) == ["memory"]


def test_a_damaged_view_stops_a_backup_is_told_by_an_import_and_is_mended_by_one(
    memory, original, tmp_path, dome
):
    run_sql(memory / LESSONS_FILE, f"UPDATE views SET time = time + 1 WHERE view_id = {view_id_of(dome(1))}")
    with Perception(tmp_path / "other") as other:
        assert "Left out 1 view with damage" in other.import_lessons(memory).message
    with Perception(memory) as perception:
        assert "is damaged" in perception.problems()[0]
        with pytest.raises(RequestError, match="No backup was made"):
            perception.backup(tmp_path / "copy")
        perception.import_lessons(original)
        assert not perception.problems() and perception.ask(dome(1, noise=1)).label == "mug"
