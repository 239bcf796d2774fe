"""Carrying lessons from one memory to another."""

from __future__ import annotations

import tempfile
from collections import Counter
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

from teachable.errors import DamagedError, ErrorCode, RequestError, StorageError
from teachable.memory import LESSONS_FILE
from teachable.memory.change import Change
from teachable.memory.database import sync_folder
from teachable.memory.labels import clean_label
from teachable.memory.lessons import StoredLessons
from teachable.memory.records import Labelling
from teachable.terminal.progress import progress

_LAST_CLOCK = 2**62  # Leaves room to count on in SQLite's integers.


@dataclass(frozen=True)
class Imported:
    """Numbers of views.

    Attributes:
        conflicts: Kept as they are here, though the other memory says otherwise.
        relabelled, forgotten: By a sync.
    """

    added: int = 0
    already_stored: int = 0
    conflicts: int = 0
    relabelled: int = 0
    forgotten: int = 0


def export_lessons(store: StoredLessons, path: Path) -> int:
    """Write all lessons to a new file, which has the format of a recognizer's. Return their number."""
    if path.exists():
        raise RequestError(ErrorCode.INVALID, f"{path} exists. Choose another name, or remove it first.")
    try:
        with tempfile.TemporaryDirectory(dir=path.parent) as folder:
            draft = Path(folder) / LESSONS_FILE
            with closing(StoredLessons(draft)) as copy:
                count = _merge(copy, store, "Exporting", sync=True).added
            draft.rename(path)
        sync_folder(path.parent)
    except OSError as error:
        raise StorageError(f"Cannot write {path}: {error.strerror}.") from error
    return count


def import_lessons(store: StoredLessons, path: Path, *, sync: bool = False) -> Imported:
    """Merge, by label and as one change, the lessons of an exported file or another memory's folder.

    Args:
        sync: Also take over later renames, corrections and deletions, and leave forgotten what was
            forgotten later here. Memories that exchange files so, in any order, end with the same lessons.
    """
    path = path / LESSONS_FILE if path.is_dir() else path
    if not path.is_file() or not path.stat().st_size:
        raise RequestError(ErrorCode.INVALID, f"There are no lessons at {path}. Give an exported file.")
    if store.database.path.exists() and path.samefile(store.database.path):
        raise RequestError(ErrorCode.INVALID, f"{path} is this memory itself. Give another one.")
    with closing(StoredLessons(path, read_only=True)) as source:
        return _merge(store, source, "Importing", sync)


def _merge(store: StoredLessons, source: StoredLessons, activity: str, sync: bool) -> Imported:
    ours, theirs = store.labellings(), {key: _checked(said) for key, said in source.labellings().items()}
    unheard_of, counts = Labelling(None, 0, -1, 0), Counter[str]()
    with store.change("import", "import") as change:
        if sync:
            _keep_renamed_ids(change, store, ours, theirs)
        for view_id, there in progress(theirs.items(), activity, len(theirs)):
            here = ours.get(view_id, unheard_of)
            new = here.label is None and there.label is not None
            if new and not sync and there.rank < here.rank:  # Bringing it back is a change made here.
                there = there._replace(clock=change.tick())
            adopted = there.rank > here.rank and (sync or new)
            if adopted and new:
                if (row := source.view_row(view_id)) is None:
                    continue
                change.put_view(row)
            if adopted:
                change.adopt(view_id, there)
            if there.label is None:
                counts["forgotten" if adopted else "conflicts"] += sync and here.label is not None
            elif there.label == here.label:
                counts["already_stored"] += 1
            else:
                counts["conflicts" if not adopted else "added" if new else "relabelled"] += 1
    return Imported(**counts)


def _keep_renamed_ids(
    change: Change, store: StoredLessons, ours: dict[int, Labelling], theirs: dict[int, Labelling]
) -> None:
    """A category that a rename takes whole keeps its id, and with it what the contexts know of it."""
    kept, renamed = set(), {}
    for view_id, here in ours.items():
        final = max(here, theirs.get(view_id, here), key=lambda said: said.rank)
        if final.label == here.label:
            kept.add(here.label)
        elif here.label and final.label and final.rename_clock > here.rename_clock:
            renamed[here.label] = final.label
    change.relabel({store.table.ids[old]: new for old, new in renamed.items() if old not in kept})


def _checked(said: Labelling) -> Labelling:
    label, *clocks = said
    if not isinstance(label, str | None) or not all(
        isinstance(c, int) and 0 <= c < _LAST_CLOCK for c in clocks
    ):
        raise DamagedError(
            f"The lessons to be merged are damaged: one reads {tuple(said)}. Export them again."
        )
    return said._replace(label=label and clean_label(label))
