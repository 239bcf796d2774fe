"""Kills forks of a warmed-up process in the middle of their writes. A fork starts in milliseconds."""

from __future__ import annotations

import os
import select
import shutil
import signal
import time
import traceback
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import closing
from pathlib import Path
from typing import Any

import numpy as np

from context_learner import ContextSettings
from object_views import View
from teachable import Perception
from teachable.report.page import read_places
from teachable_core.memory.database import Database
from teachable_core.memory.exchange import import_lessons
from teachable_core.memory.folder import CONTEXTS_FILE, LESSONS_FILE
from teachable_core.memory.lessons import StoredLessons
from teachable_core.memory.views import view_id_of
from teachable_core.progress import progress

RELEASED_MEMORY = Path(__file__).parents[1] / "test/teachable_core/memory/stored_memories/format_1"
KILLS_PER_MEMORY = 10  # A young codebook changes often, so many kills fall into an update.
CHANGES_PER_RUN = 30  # More than a fork lives to make.
IMPORTED_VIEWS = 150  # They are written in three transactions, and labelled in a fourth.

Labels = dict[int, str]


def random_view(random: np.random.Generator) -> View:
    directions = random.normal(size=(300, 3))
    points = directions / np.linalg.norm(directions, axis=1, keepdims=True) * random.uniform(0.02, 0.1, 3)
    return View(points, random.integers(256, size=(2, 3), dtype=np.uint8)[(points[:, 0] > 0).astype(int)])


def random_change(labels: Labels, random: np.random.Generator) -> tuple[str, dict[str, Any], Labels]:
    """Return a service, its request, and the label of each view once it has succeeded."""
    label = f"kind {random.integers(12)}"
    service = str(random.choice(["teach", "correct", "forget"], p=[0.7, 0.2, 0.1])) if labels else "teach"
    if service == "teach":
        view = random_view(random)
        return service, {"label": label, "view": view}, {**labels, view_id_of(view): label}
    view_id = list(labels)[random.integers(len(labels))]
    if service == "correct":
        return service, {"label": label, "view_id": view_id}, {**labels, view_id: label}
    return service, {"label": labels[view_id]}, {k: v for k, v in labels.items() if v != labels[view_id]}


def run_and_kill(work: Iterator[object], delay: float | None) -> int:
    """Run `work` in a fork, and kill that `delay` seconds after its first yield. Count the later yields."""
    reader, writer = os.pipe()
    if not (child := os.fork()):
        try:
            for _ in work:
                os.write(writer, b".")
            if delay is not None:
                signal.pause()
        except BaseException:
            traceback.print_exc()
            os._exit(1)
        os._exit(0)
    os.close(writer)
    with os.fdopen(reader, "rb") as acknowledgements:
        select.select([reader], [], [])
        if delay is not None:
            time.sleep(delay)
            os.kill(child, signal.SIGKILL)
        if os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) == 1:
            raise ChildProcessError("A memory did not open, or refused a change.")
        return len(acknowledgements.read()) - 1


def stored_labels(folder: Path) -> Labels:
    """Open the lessons as the next writer would, which checks the file, and read every view."""
    with closing(StoredLessons(folder / LESSONS_FILE)) as store:
        return {lesson.view_id: lesson.label for lesson in store.lessons()}


def kill_during_changes(folder: Path, kills: int, random: np.random.Generator) -> Counter:
    def work(changes: list[tuple[str, dict[str, Any], Labels]]) -> Iterator[object]:
        yield
        perception = Perception(folder)
        for method, arguments, _ in changes:
            yield getattr(perception, method)(**arguments)

    tally, labels = Counter(), {}
    for kill in progress(range(kills), "Killing during changes"):
        if kill % KILLS_PER_MEMORY == 0:
            shutil.rmtree(folder, ignore_errors=True)
            labels = {}
        states, changes = [labels], []
        for _ in range(CHANGES_PER_RUN):
            changes.append(random_change(states[-1], random))
            states.append(changes[-1][2])
        acknowledged = run_and_kill(work(changes), random.uniform(0, 0.3))
        tally["kills inside a write"] += any(folder.glob("*-journal"))
        labels = stored_labels(folder)
        tally["kills that lost a change"] += labels not in states[acknowledged : acknowledged + 2]
        tally.update(kills=1, acknowledged=acknowledged)
        if (kill + 1) % KILLS_PER_MEMORY == 0:
            Perception(folder).close()
    return tally


def kill_during_one_write(
    original: Path,
    folder: Path,
    work: Callable[[], Iterator[object]],
    kills: int,
    random: np.random.Generator,
) -> Counter:
    """Kill `work` on fresh copies of a memory. Each must then be as before, or as after all of it."""

    def contents() -> tuple:
        labels = stored_labels(folder)
        with closing(StoredLessons(folder / LESSONS_FILE)) as store:
            views = store.database.rows("SELECT view_id, arrays FROM views")
            changes = [change.description for change in store.changes()]
            return labels, views, changes, read_places(folder, store.table, ContextSettings())[0]

    def copy() -> None:
        shutil.rmtree(folder, ignore_errors=True)
        shutil.copytree(original, folder)

    copy()
    before, durations, tally = contents(), [], Counter()
    for _ in range(3):
        copy()
        start = time.monotonic()
        run_and_kill(work(), None)
        durations.append(time.monotonic() - start)
    after = contents()
    for _ in progress(range(kills), "Killing during one write"):
        copy()
        acknowledged = run_and_kill(work(), random.uniform(0, min(durations)))
        tally["kills inside a write"] += any(folder.glob("*-journal")) or any(folder.glob("*.new"))
        tally["kills that lost a change"] += contents() not in ([after] if acknowledged else [before, after])
        tally.update(kills=1, acknowledged=acknowledged)
    return tally


def kill_during_migration(folder: Path, kills: int, random: np.random.Generator) -> Counter:
    def work() -> Iterator[object]:
        yield
        yield StoredLessons(folder / LESSONS_FILE), Database(folder / CONTEXTS_FILE)

    return kill_during_one_write(RELEASED_MEMORY, folder, work, kills, random)


def kill_during_import(folder: Path, kills: int, random: np.random.Generator) -> Counter:
    """The sync brings new views, a rename and a deletion."""
    here, there, copy = (folder / name for name in ("here", "there", "copy"))
    with Perception(here) as perception:
        for label in "abc":
            perception.teach(label, random_view(random))
    with Perception(there) as perception:
        perception.import_lessons(here)
        perception.rename("a", "d")
        perception.forget("b")
    with closing(StoredLessons(there / LESSONS_FILE)) as store, store.change("fill") as change:
        for number, view in enumerate(random_view(random) for _ in range(IMPORTED_VIEWS)):
            change.store(view_id_of(view), view, f"kind {number % 12}")

    def work() -> Iterator[object]:
        store = StoredLessons(copy / LESSONS_FILE)
        yield
        yield import_lessons(store, there, sync=True)

    return kill_during_one_write(here, copy, work, kills, random)
