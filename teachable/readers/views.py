"""Files that hold one object each, and folders of them."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from object_views import View
from teachable.readers.clouds import is_cloud, read_cloud_view
from teachable.readers.crops import is_crop, read_crop
from teachable.readers.errors import ReadError, blaming
from teachable.readers.folders import entries
from teachable.readers.images import image_name

VIEW_FORMATS = ".pcd, .ply, NAME_crop.png or NAME_depthcrop.png"


class LabelledPath(NamedTuple):
    """A view file, what kind of thing it shows, and which one of that kind."""

    category: str
    instance: str
    path: Path


def read_view(path: str | Path, *, depth_scale: float | None = None) -> View:
    """Read one object from a PCD or PLY file, or from a Washington-style crop and the files beside it.

    `depth_scale` is the unit of a cloud that is not in metres, such as 0.001.
    """
    path = Path(path)
    path.stat()  # A missing file is reported as such, whatever its name.
    with blaming(path):
        if is_cloud(path):
            return read_cloud_view(path, depth_scale)
        if is_crop(path):
            return read_crop(path)
    raise ReadError(path, f"not an object view, which is {VIEW_FORMATS}")


def find_labelled_views(folder: str | Path) -> list[LabelledPath]:
    """List the views in folder/category/[instance/]file, in natural order, without reading them.

    The instance is the category where there is no such level.
    """
    folder = Path(folder)
    found = [
        LabelledPath(category.name, category.name if path.parent == category else path.parent.name, path)
        for category in filter(Path.is_dir, entries(folder))
        for subfolder in (category, *filter(Path.is_dir, entries(category)))
        for path in view_files(subfolder)
    ]
    if not found:
        raise ReadError(folder, f"no views at CATEGORY/FILE or CATEGORY/OBJECT/FILE; FILE is {VIEW_FORMATS}")
    return found


def view_files(folder: Path) -> Iterator[Path]:
    """One file for each view directly in `folder`, also where a view is stored as several."""
    seen = set()
    for path in entries(folder):
        if is_cloud(path) or is_crop(path):
            name = image_name(path) if is_crop(path) else path.stem
            if name not in seen:
                seen.add(name)
                yield path
