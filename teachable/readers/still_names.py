"""Which files are depth and colour images, by their names and those of their folders."""

from __future__ import annotations

import re
from pathlib import Path

from teachable.readers.folders import entries
from teachable.readers.images import IMAGE_SUFFIXES

DEPTH, COLOR = "depth", "colou?r|rgb"
_FOLDERS = {DEPTH: "(aligned_)?depths?", COLOR: "(colou?r|rgb|image)s?"}


def capture_name(path: Path) -> str:
    """Return what the images of one capture share: "7" for 7_depth.png, rgb-7.jpg or depth/7.png."""
    names = (_without_role(path, role) for role in (DEPTH, COLOR))
    return next((name for name in names if name is not None), path.stem)


def has_role(path: Path, role: str) -> bool:
    return path.suffix.lower() in IMAGE_SUFFIXES and _without_role(path, role) is not None


def recording_folder(image: Path) -> Path:
    """Return the folder that holds an image, or its depth/ or rgb/ folder."""
    folder = image.parent if image.parent.name not in ("", "..") else image.parent.resolve()
    if not any(_is_named(folder, role) for role in _FOLDERS):
        return image.parent
    has_both = all(any(has_role(path, role) for path in folder.iterdir()) for role in _FOLDERS)
    has_depth_folder = any(path.parent != folder.parent for path in find_images(folder.parent, DEPTH))
    return folder.parent if has_depth_folder and not has_both else image.parent


def find_images(folder: Path, role: str) -> list[Path]:
    """Return the images of a role in a folder, or else those in its subfolder for that role."""
    paths = entries(folder)
    if found := [path for path in paths if has_role(path, role)]:
        return found
    inner = next((entries(path) for path in paths if _is_named(path, role) and path.is_dir()), [])
    images = [path for path in inner if path.suffix.lower() in IMAGE_SUFFIXES]
    return [path for path in images if has_role(path, role)] or [
        path for path in images if not any(has_role(path, other) for other in _FOLDERS)
    ]


def _is_named(folder: Path, role: str) -> bool:
    return bool(re.fullmatch(_FOLDERS[role], folder.name, re.IGNORECASE))


def _without_role(path: Path, role: str) -> str | None:
    match = re.fullmatch(rf"(?:(.*)[_.-])?(?:{role})|(?:{role})[_.-]?([\d.]+)", path.stem, re.IGNORECASE)
    return match and (match[1] or match[2] or "")
