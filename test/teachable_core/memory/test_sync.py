"""Robots that exchange files with `sync=True`."""

import itertools
import random
import time
from contextlib import ExitStack, closing, suppress

import pytest

from codebook_learner import ObjectSettings
from teachable import Perception, RequestError
from teachable.cli import main
from teachable_core.memory.exchange import export_lessons, import_lessons
from teachable_core.memory.folder import LESSONS_FILE
from teachable_core.memory.lessons import StoredLessons
from teachable_core.objects.recognizer import Recognizer
from teachable_core.results import Imported

YEAR = 365 * 86400.0


def lessons_of(store):
    return [(view_id, store.table.labels[store.category_of(view_id)]) for view_id in store.view_ids()]


def labels_of(robot):
    return [label for _, label in lessons_of(robot._store)]


def sync(robot, source):
    return robot.import_lessons(source.database.path, sync=True)


@pytest.fixture
def robots(tmp_path, dome):
    """Two robots that both know a mug and a can."""
    with ExitStack() as stack:
        first, second = (
            stack.enter_context(closing(Recognizer(tmp_path / name, ObjectSettings()))) for name in "ab"
        )
        first.teach("mug", dome(1))
        first.teach("can", dome(2))
        assert sync(second, first) == Imported(added=2)
        yield first, second


def test_changes_travel_from_a_robot_whose_clock_is_years_behind(robots, dome, monkeypatch):
    first, second = robots
    monkeypatch.setattr(time, "time", lambda: 0.0)
    second.correct("cup", dome(1))
    second.forget("can")
    assert sync(second, first) == Imported(conflicts=1, left_out=1)
    assert sync(first, second) == Imported(relabelled=1, forgotten=1)
    assert labels_of(first) == labels_of(second) == ["cup"]
    assert [first.ask(dome(kind)).label for kind in (1, 2)] == ["cup", ""]


def test_of_two_corrections_the_later_wins(robots, dome):
    first, second = robots
    second.correct("beaker", dome(1))
    first.correct("cup", dome(1))
    sync(first, second), sync(second, first)
    assert labels_of(first) == labels_of(second) == ["can", "cup"]


def test_a_renamed_category_keeps_its_id_and_a_merged_one_is_succeeded(robots):
    first, second = robots
    mug, can = second.table.ids["mug"], second.table.ids["can"]
    for old, new in (("mug", "spare"), ("can", "mug"), ("spare", "can")):
        first.rename(old, new)
    sync(second, first)
    assert second.table.ids == {"can": mug, "mug": can}
    first.rename("can", "mug", merge=True)
    sync(second, first)
    assert (second.table.ids, second.table.successors) == ({"mug": can}, {mug: can})


def test_a_rename_overrules_no_correction_or_deletion(robots, dome):
    first, second = robots
    first.correct("cup", dome(1))
    first.forget("can")
    second.rename("mug", "beaker")
    second.rename("can", "tin")
    sync(first, second), sync(second, first)
    assert labels_of(first) == labels_of(second) == ["cup"]


@pytest.mark.parametrize("change", ["teach", "correct", "forget", "rename", "merge"])
def test_an_undo_travels(robots, dome, change):
    first, second = robots
    {
        "teach": lambda: first.teach("box", dome(3)),
        "correct": lambda: first.correct("cup", dome(1)),
        "forget": lambda: first.forget("mug"),
        "rename": lambda: first.rename("mug", "cup"),
        "merge": lambda: first.rename("mug", "can", merge=True),
    }[change]()
    sync(second, first)
    assert labels_of(second) == labels_of(first) != ["mug", "can"]
    first.undo()
    sync(first, second), sync(second, first)
    assert labels_of(first) == labels_of(second) == ["mug", "can"]


def test_taking_back_an_import_costs_the_other_robot_nothing(robots):
    first, second = robots
    assert sync(second, first) == Imported(already_stored=2)  # Which is no step of undo.
    assert (second.undo(), labels_of(second)) == ("import", [])
    sync(first, second), sync(second, first)
    assert labels_of(first) == labels_of(second) == ["mug", "can"]


def test_in_a_plain_import_the_later_change_wins_but_nothing_is_forgotten(robots):
    first, second = robots
    first.rename("mug", "cup")
    second.forget("can")
    assert first.import_lessons(second.database.path) == Imported(conflicts=2)
    imported = second.import_lessons(first.database.path)
    assert (
        imported == Imported(relabelled=1, left_out=1)
        and "Left out 1 view forgotten here" in imported.message
    )
    assert (labels_of(first), labels_of(second)) == (["cup", "can"], ["cup"])


def test_an_old_export_brings_back_nothing_unless_asked_to(robots, tmp_path, dome):
    first, second = robots
    first.export_lessons(tmp_path / "old")
    first.forget("can")
    first.correct("cup", dome(1))
    assert first.import_lessons(tmp_path / "old") == Imported(conflicts=1, left_out=1)
    assert labels_of(first) == ["cup"]
    sync(second, first)
    assert first.import_lessons(tmp_path / "old", restore=True) == Imported(added=1, conflicts=1)
    sync(first, second), sync(second, first)
    assert labels_of(first) == labels_of(second) == ["can", "cup"]


def test_a_file_with_an_impossible_clock_changes_nothing(robots):
    first, second = robots
    first.forget("mug")
    with first.database.transaction() as connection:
        connection.execute("UPDATE lessons SET clock = ?", (2**63 - 1,))
    with pytest.raises(RequestError, match="damaged"):
        sync(second, first)
    assert labels_of(second) == ["mug", "can"]


def test_the_command_syncs(tmp_path, dome, capsys):
    with Perception(tmp_path / "a") as first:
        first.teach("mug", dome(1))
        with Perception(tmp_path / "b") as second:
            second.import_lessons(tmp_path / "a", sync=True)
        first.rename("mug", "cup")
    assert main(["memory", "import", str(tmp_path / "a"), "--sync", "--memory-dir", str(tmp_path / "b")]) == 0
    assert "Relabelled 1 view." in capsys.readouterr().out


def change_at_random(store, chance, views):
    label, stored = chance.choice("abcd"), store.view_ids()
    action = chance.choice(["teach", "teach", "forget", "rename", "undo"] if stored else ["teach"])
    if action == "undo":
        with suppress(RequestError):
            store.undo()
    elif action == "rename":
        if (category := store.category_of(chance.choice(stored))) != store.table.ids.get(label):
            with store.change(action, "rename") as change:
                change.rename(category, label)
    elif action == "forget":
        with store.change(action) as change:
            change.move([chance.choice(stored)], None)
    else:
        with store.change(action) as change:
            for view in chance.sample(views, 2):
                change.store(store.id_of(view), view, label)


@pytest.mark.parametrize("seed", [0, *(pytest.param(n, marks=pytest.mark.slow) for n in range(1, 12))])
def test_three_robots_converge_whatever_their_clocks_say(tmp_path, dome, monkeypatch, seed):
    chance, views = random.Random(seed), [dome(kind).thinned(20) for kind in range(8)]
    monkeypatch.setattr(time, "time", lambda: chance.choice([0.0, YEAR, chance.uniform(0, 99 * YEAR)]))
    names, files = (tmp_path / f"export {number}" for number in itertools.count()), []

    def export(store):
        files.append(next(names))
        export_lessons(store, files[-1])
        return files[-1]

    with ExitStack() as stack:
        books = [
            stack.enter_context(closing(StoredLessons(tmp_path / name / LESSONS_FILE))) for name in "abc"
        ]
        for _ in range(60):
            store, roll = chance.choice(books), chance.random()
            if roll < 0.15:
                export(store)
            elif roll < 0.4 and files:  # Also old files, and a robot's own.
                import_lessons(store, chance.choice(files), sync=roll < 0.35)
            else:
                change_at_random(store, chance, views)
            assert len(store.table.ids) == len(store.table.labels)
            assert (
                sum(store.table.view_counts.values()) == len(list(store.lessons())) == len(store.view_ids())
            )
        for store in books:
            export(store)
        for store in books:
            for file in chance.sample(files, len(files)):
                import_lessons(store, file, sync=True)
        assert lessons_of(books[0]) == lessons_of(books[1]) == lessons_of(books[2])
        assert books[0].labellings() == books[1].labellings() == books[2].labellings()
        assert all(len(list(store.lessons())) == len(store.view_ids()) for store in books)
