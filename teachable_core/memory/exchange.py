"""Copying a memory, and carrying lessons from one to another."""

from __future__ import annotations

import fcntl
import json
import tempfile
import time
import uuid
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import asdict
from pathlib import Path

from teachable_core.config.limits import clean_label
from teachable_core.errors import DamagedError, ErrorCode, RequestError, StorageError
from teachable_core.memory.change import Change
from teachable_core.memory.database import Database
from teachable_core.memory.folder import LAYOUTS, LESSONS_FILE, sync_folder
from teachable_core.memory.lessons import StoredLessons
from teachable_core.memory.records import Labelling
from teachable_core.progress import progress
from teachable_core.results import Imported

_UNHEARD_OF = Labelling(None, 0, -1, 0, 0)
_LAST_CLOCK = 2**62  # Leaves room to count on in SQLite's integers.
_TIMEOUT = 10.0  # Seconds that the node has to take a request.


def export_lessons(store: StoredLessons, path: Path) -> int:
    """Write all lessons to a new file, which has the format of a recognizer's. Return their number."""
    with made_whole(path) as draft, closing(StoredLessons(draft)) as copy:
        return _merge(copy, store, "Exporting", sync=True, restore=False)[0].added


def back_up(folder: Path, path: Path) -> list[str]:
    """Copy the files of a memory to a new folder, also beside their writers. Return their names.

    A memory with damage is refused, as its copy could take the place of a sound one.
    """
    names = [name for name in LAYOUTS if (folder / name).exists()]
    with made_whole(path) as draft:
        draft.mkdir(0o700)
        for name in names:
            with closing(Database(folder / name, read_only=True)) as database:
                database.copy_to(draft / name)
        with closing(StoredLessons(folder / LESSONS_FILE, read_only=True)) as lessons:
            for damage in lessons.unreadable.values():
                raise DamagedError(f"No backup was made. {damage} An export saves the other lessons.")
        sync_folder(draft)
    return names


@contextmanager
def made_whole(path: Path) -> Iterator[Path]:
    """Yield where to make a new file or folder, which then gets the name `path`."""
    try:
        if path.exists():
            raise RequestError(ErrorCode.INVALID, f"{path} exists. Choose another name, or remove it first.")
        with tempfile.TemporaryDirectory(dir=path.parent) as folder:
            try:
                yield Path(folder, path.name)
            except StorageError as error:
                if folder not in str(error):
                    raise
                raise OSError(None, str(error.__cause__ or "its disk is full")) from error
            Path(folder, path.name).rename(path)
        sync_folder(path.parent)
    except OSError as error:
        raise StorageError(f"Cannot write {path}: {error.strerror}. Choose another place.") from error


def import_lessons(
    store: StoredLessons, path: Path, *, sync: bool = False, restore: bool = False
) -> tuple[Imported, list[int]]:
    """Merge, by label and as one change, the lessons of an exported file or another memory's folder.

    Where the two disagree about a view, the later change wins.

    Args:
        sync: Also forget what was forgotten there. Memories that exchange files so, in any order, end with
            the same lessons.
        restore: Bring back views although they were forgotten here later.

    Returns:
        The counts, and the views whose lessons have changed.
    """
    path = path / LESSONS_FILE if path.is_dir() else path
    if not path.is_file() or not path.stat().st_size:
        raise RequestError(ErrorCode.INVALID, f"There are no lessons at {path}. Give an exported file.")
    if store.database.path.exists() and path.samefile(store.database.path):
        raise RequestError(ErrorCode.INVALID, f"{path} is this memory itself. Give another one.")
    try:
        source = StoredLessons(path, read_only=True)
    except DamagedError as error:
        if "not a database" in error.cause:
            text = f"{path} is not a file of lessons. Give one that was exported or downloaded."
            raise RequestError(ErrorCode.INVALID, text) from error
        text = f"{path} is damaged ({error.cause}), so nothing was imported. Export the lessons again."
        raise DamagedError(text) from error
    with closing(source):
        return _merge(store, source, "Importing", sync, restore)


def _merge(
    store: StoredLessons, source: StoredLessons, activity: str, sync: bool, restore: bool
) -> tuple[Imported, list[int]]:
    """The source's labels are read at one moment, and its views never change, so this takes a snapshot."""
    ours = defaultdict(lambda: _UNHEARD_OF, store.labellings())
    theirs = {key: _checked(said) for key, said in source.labellings().items()}
    counts, changed = Counter[str](), []
    if not sync:
        gone = [key for key, there in theirs.items() if there.label is None]
        counts["conflicts"] = sum(
            ours[key].label is not None and ours[key].rank < theirs[key].rank for key in gone
        )
        theirs = {key: there for key, there in theirs.items() if there.label is not None}
    wanted = [
        view_id
        for view_id, there in theirs.items()
        if there.label is not None
        and (
            view_id in store.unreadable
            or (ours[view_id].label is None and (restore or there.rank > ours[view_id].rank))
        )
    ]
    try:
        staged = store.stage(filter(None, map(source.view_row, progress(wanted, activity))))
        for view_id in set(wanted) - staged:  # Damaged, or gone from the source by now.
            counts["damaged"] += view_id in source.unreadable
            del theirs[view_id]
        with store.change("import", "import") as change:
            _keep_renamed_ids(change, store, ours, theirs)
            for view_id, there in theirs.items():
                here = ours[view_id]
                if restore and view_id in staged and here.label is None and there.rank < here.rank:
                    there = there._replace(clock=change.tick())  # Bringing it back is a change made here.
                if adopted := there.rank > here.rank:
                    change.adopt(view_id, there)
                if adopted or view_id in staged:
                    changed.append(view_id)
                counts[_outcome(here.label, there.label, adopted)] += 1
    finally:
        store.drop_staged()
    del counts[""]
    return Imported(**counts), changed


def _outcome(here: str | None, there: str | None, adopted: bool) -> str:
    """Return the field of `Imported` in which a view counts, if any."""
    if here == there:
        return "" if here is None else "already_stored"
    if here is None:
        return "added" if adopted else "left_out"
    if adopted:
        return "forgotten" if there is None else "relabelled"
    return "conflicts"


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


def request_import(folder: Path, path: Path, sync: bool, restore: bool) -> Imported | None:
    """Have a running `recognizer_node` import a file, without ROS. None if no node takes the request.

    The request is a file in the memory's folder, and whoever removes that first owns it: the node, which
    locks it until it has appended the reply, or this function when it stops waiting.
    """
    draft = folder / f"{uuid.uuid4().hex}.draft"
    with draft.open("x+") as file:
        print(
            json.dumps([str(path.absolute()), sync, restore, time.time() + _TIMEOUT]), file=file, flush=True
        )
        request, deadline = draft.rename(draft.with_suffix(".import")), time.monotonic() + _TIMEOUT
        while request.exists() and time.monotonic() < deadline:
            time.sleep(0.05)
        with suppress(FileNotFoundError):
            request.unlink()
            return None
        fcntl.flock(file, fcntl.LOCK_EX)
        reply = json.loads(file.read() or "null")
    if reply is None:
        raise StorageError("recognizer_node gave no reply; see its log. Importing again does no harm.")
    if "code" in reply:
        raise RequestError(ErrorCode(reply["code"]), reply["message"])
    return Imported(**reply)


def serve_import_requests(folder: Path, import_lessons: Callable[[Path, bool, bool], Imported]) -> None:
    for request in folder.glob("*.import"):
        with suppress(FileNotFoundError), request.open("r+") as file:
            fcntl.flock(file, fcntl.LOCK_EX)
            request.unlink()
            path, sync, restore, deadline = json.loads(file.read())
            if time.time() < deadline:  # Or the command was killed while it waited.
                try:
                    json.dump(asdict(import_lessons(Path(path), sync, restore)), file)
                except RequestError as error:
                    json.dump({"code": error.code, "message": str(error)}, file)
