"""Files that last as long as their process: shared memory and profiles."""

from __future__ import annotations

import atexit
import fcntl
import re
import tempfile
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import IO

from teachable_ros.runtime.transport.profiles import PROFILE_PREFIX

SHARED_MEMORY = Path("/dev/shm")
_CLAIM_PREFIX = "teachable_owns_"
_SEGMENT_LOCK = re.compile(r"(fast(?:rtps|dds)_[0-9a-f]{16})_el")


def claim_segments() -> None:
    """Mark this process's shared memory as ours, with an empty file beside it. Call it once a node exists."""
    for descriptor in Path("/proc/self/fd").glob("*"):
        with suppress(OSError):
            if lock := _SEGMENT_LOCK.fullmatch(descriptor.readlink().name):
                claim = SHARED_MEMORY / (_CLAIM_PREFIX + lock[1])
                claim.touch()
                atexit.register(claim.unlink, missing_ok=True)


def remove_leftovers() -> None:
    """Remove the shared memory and the profiles of our own killed processes.

    Fast DDS locks `SEGMENT_el` before it creates `SEGMENT` and until it has removed it, so a segment
    whose lock can be taken has no owner. A profile is locked before it is written.
    """
    for claim in SHARED_MEMORY.glob(f"{_CLAIM_PREFIX}fast*"):
        segment = claim.with_name(claim.name.removeprefix(_CLAIM_PREFIX))
        _remove_if_unlocked(segment, lock=segment.with_name(f"{segment.name}_el"))
        if not segment.exists():
            with suppress(OSError):  # Gone, or another user's.
                claim.unlink()
    for profile in written_profiles():
        _remove_if_unlocked(profile, lock=profile)


def written_profiles() -> Iterator[Path]:
    return Path(tempfile.gettempdir()).glob(f"{PROFILE_PREFIX}*.xml")


def locked_file(prefix: str, profile: str) -> IO[bytes]:
    """A file that holds the profile until it is closed."""
    file = tempfile.NamedTemporaryFile(prefix=prefix, suffix=".xml", buffering=0)  # noqa: SIM115
    fcntl.flock(file, fcntl.LOCK_EX)
    file.write(profile.encode())
    return file


def _remove_if_unlocked(path: Path, lock: Path) -> None:
    with suppress(OSError):  # In use, gone, or another user's.
        if path.stat().st_size:
            with lock.open("rb") as file:
                fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
                path.unlink()
                lock.unlink(missing_ok=True)
