"""A flipped bit in any file is noticed, or changes nothing that the file says."""

import random
import shutil
from contextlib import closing, suppress
from itertools import groupby
from pathlib import Path
from types import SimpleNamespace

import pytest

from teachable import Perception, RequestError
from teachable_console.sightings import Sightings
from teachable_core.memory.database import Database
from teachable_core.memory.exchange import back_up, import_lessons
from teachable_core.memory.folder import LAYOUTS, LESSONS_FILE, MAP_FILE, VIEWS_FILE
from teachable_core.memory.lessons import StoredLessons
from teachable_core.seeing.finder import ObjectIdReserve

STORED = Path(__file__).parent / "stored_memories"


@pytest.fixture(scope="module")
def memory(tmp_path_factory, dome):
    """Has every kind of file, and an export."""
    folder = shutil.copytree(STORED / "format_2_with_a_map", tmp_path_factory.mktemp("bits") / "memory")
    with Perception(folder) as robot:
        robot.teach("bowl", dome(1).thinned(50))
        robot.export_lessons(folder.parent / "export")
    ObjectIdReserve(folder / VIEWS_FILE).close()
    with closing(Sightings(folder)) as sightings:
        sightings.look(0, [SimpleNamespace(id=1, kind_id=0, confidence=0.0, truncated=False)], {1: dome(2)})
    return folder


def flipped_copies(path, copy, count):
    """Yield after each flip. Most go to the ends of pages, where SQLite keeps its headers and short rows."""
    data, chance = path.read_bytes(), random.Random(path.name)
    used = [at for at in range(len(data)) if any(data[max(at - 2, 0) : at + 3])]
    by_page = [list(page) for _, page in groupby(used, lambda at: at // 4096)]
    short = [at for page in by_page if len(page) < 2500 for at in page]
    for at in [
        *chance.choices(range(100), k=count // 10),
        *chance.choices(used, k=count // 5),
        *chance.choices(short, k=count),
    ]:
        copy.write_bytes(data[:at] + bytes([data[at] ^ 1 << chance.randrange(8)]) + data[at + 1 :])
        yield at


def trusted_rows(path, layout):
    """Return the rows that the product would use, and whether it would leave out others."""
    with closing(Database(path, layout, read_only=True)) as database:
        rows, left_out = set(), False
        for table, intact in database.intact.items():
            rows |= {(table, *row) for row in database.rows(f"SELECT * FROM {table} WHERE {intact}")}
            left_out |= bool(database.rows(f"SELECT 1 FROM {table} WHERE NOT {intact}"))
        return rows, left_out


@pytest.mark.parametrize("count", [60, pytest.param(1500, marks=pytest.mark.slow)])
@pytest.mark.parametrize("name", LAYOUTS)
def test_no_file_gives_a_row_that_was_not_written_or_silently_lacks_one(memory, tmp_path, name, count):
    written, noticed = trusted_rows(memory / name, LAYOUTS[name])[0], 0
    for at in flipped_copies(memory / name, tmp_path / name, count):
        try:
            rows, left_out = trusted_rows(tmp_path / name, LAYOUTS[name])
        except RequestError as error:
            assert name in str(error)
            noticed += 1
        else:
            assert rows <= written and (left_out or rows == written), at
    assert noticed > count / 2 or LAYOUTS[name].checked_on_use


@pytest.mark.parametrize("count", [30, pytest.param(400, marks=pytest.mark.slow)])
def test_an_export_never_imports_as_something_else(memory, tmp_path, count):
    def imported(path):
        shutil.rmtree(tmp_path / "other", ignore_errors=True)
        with closing(StoredLessons(tmp_path / "other" / LESSONS_FILE)) as store:
            reply = import_lessons(store, path)[0]
            return {(one.label, one.view.points.tobytes()) for one in store.lessons()}, reply.damaged

    lessons = imported(memory.parent / "export")[0]
    for at in flipped_copies(memory.parent / "export", tmp_path / "export", count):
        with suppress(RequestError):
            found, damaged = imported(tmp_path / "export")
            assert found <= lessons and len(found) + damaged == len(lessons), at


@pytest.mark.parametrize("source", ["format_1_export.sqlite", f"format_2/{LESSONS_FILE}"])
def test_a_changed_label_is_noticed_in_older_formats_too(tmp_path, source):
    (tmp_path / "export").write_bytes((STORED / source).read_bytes().replace(b"kettle", b"cettle", 1))
    with Perception(tmp_path / "memory") as robot:
        with pytest.raises(RequestError, match=r"export is damaged .* nothing was imported"):
            robot.import_lessons(tmp_path / "export")
        assert robot.list_categories() == {}


@pytest.mark.parametrize("migrated", [True, False])
def test_a_damaged_map_is_neither_backed_up_nor_migrated(memory, tmp_path, migrated):
    folder = shutil.copytree(memory if migrated else STORED / "format_2_with_a_map", tmp_path / "memory")
    damaged = (folder / MAP_FILE).read_bytes().replace(b'"sightings"', b'"sightingS"')
    (folder / MAP_FILE).write_bytes(damaged)
    for attempt in (lambda: back_up(folder, tmp_path / "copy"), lambda: Perception(folder)):
        with pytest.raises(RequestError, match=f"{MAP_FILE} is damaged"):
            attempt()
    assert (folder / MAP_FILE).read_bytes() == damaged and not (tmp_path / "copy").exists()


def test_a_flipped_bit_in_the_identity_is_noticed(memory, tmp_path):
    folder = shutil.copytree(memory, tmp_path / "memory")
    with closing(Database(folder / LESSONS_FILE)) as database:
        identity = database.memory_id.encode()
    other = bytes([identity[0] ^ 1]) + identity[1:]
    (folder / LESSONS_FILE).write_bytes((folder / LESSONS_FILE).read_bytes().replace(identity, other, 1))
    with pytest.raises(RequestError, match="identity"):
        Perception(folder)
