"""The memory's folder: where it is, which files it has, and who may read them."""

from __future__ import annotations

import os
from contextlib import suppress
from pathlib import Path

from teachable_core.memory import schema

DEFAULT_NAMESPACE = "teachable"
VIEWS_FILE = "views.sqlite"
CODEBOOK_FILE = "codebook.sqlite"
LESSONS_FILE = "recognizer.sqlite"
CONTEXTS_FILE = "context.sqlite"
MAP_FILE = "map.sqlite"
QUESTIONS_FILE = "questions.sqlite"
TOKEN_FILE = "console.token"
CERTIFICATE_FILE = "console.pem"
LAYOUTS = {
    MAP_FILE: schema.MAP,
    CONTEXTS_FILE: schema.STATES,
    CODEBOOK_FILE: schema.RENEWABLE_STATES,
    LESSONS_FILE: schema.LESSONS,
    VIEWS_FILE: schema.STATES,
    QUESTIONS_FILE: schema.RENEWABLE_STATES,
}
"""Files that refer to others come first, so that in a backup they know of nothing that the others lack."""


def memory_folder(given: str | Path | None = None, namespace: str = DEFAULT_NAMESPACE) -> Path:
    """Return the folder that was given, or else the default one of a ROS namespace."""
    ros_home = Path(os.environ.get("ROS_HOME") or "~/.ros")
    return Path(given or ros_home / "teachable_perception" / namespace.strip("/")).expanduser().absolute()


def make_private_folder(folder: Path) -> None:
    """Make a memory's folder, or close one to other users. One that holds other things too keeps its mode."""
    missing = [path for path in (folder, *folder.parents) if not path.exists()]
    folder.mkdir(0o700, parents=True, exist_ok=True)
    for made in missing:
        sync_folder(made.parent)
    inside = list(folder.iterdir())
    ours = [path for path in inside if path.name.startswith((*LAYOUTS, TOKEN_FILE, CERTIFICATE_FILE))]
    for path in [*ours, folder] if ours == inside else ours:
        with suppress(OSError):  # It is another user's, on a read-only disk, or a journal that has just gone.
            if (mode := path.stat().st_mode) & 0o077:
                path.chmod(mode & 0o7700)


def write_private(path: Path, text: str) -> None:
    """Write a file that only its owner can read."""
    with open(path, "w", encoding="utf-8", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
        os.fchmod(file.fileno(), 0o600)
        file.write(text)


def sync_folder(folder: Path) -> None:
    """Make the names in `folder` survive a power cut."""
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
