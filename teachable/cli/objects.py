"""`teach`, `teach-folder` and `ask`, on whole files or on objects that are cut out of scenes."""

from __future__ import annotations

import argparse
import sys
from pathlib import Path
from tempfile import NamedTemporaryFile
from typing import NamedTuple

import numpy as np
from PIL import Image

from object_views import View, ViewSettings
from teachable.cli.options import (
    add_memory_options,
    add_read_options,
    memory_and_settings,
    positive,
    read_options,
)
from teachable.cli.output import print_json, record, shown
from teachable.drawing import contact_sheet
from teachable.perception import Perception
from teachable.readers import ReadError, find_labelled_views, read_view
from teachable.readers.clouds import is_cloud
from teachable.readers.frames import find_recordings, read_named_frames
from teachable.readers.views import is_crop, is_photograph, view_files
from teachable_core.config.limits import clean_label
from teachable_core.errors import ErrorCode, RequestError
from teachable_core.progress import progress
from teachable_core.results import Recognition, counted
from teachable_core.seeing.finder import ViewFinder
from teachable_core.seeing.sight import ObjectsInSight

SEE_THE_IDS = "`teachable run PATH --pictures FOLDER` shows the ids"


def teach_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("label", metavar="LABEL", help="any text")
    _add_picture_option(parser)
    add_view_arguments(parser)
    add_memory_options(parser)


def teach(args: argparse.Namespace) -> None:
    """Store views or photographs of an object under a label. A stored view takes the new label."""
    folder, settings = memory_and_settings(args)
    label, paths = clean_label(args.label), view_paths(args)
    description = f"teach {label!r}" + f" from {len(paths)} files" * (len(paths) > 1)
    with Perception(folder, settings) as perception:
        views = [
            read_chosen_view(path, args, settings.views, perception) for path in progress(paths, "Reading")
        ]
        with perception.one_change(description):
            for chosen in progress(views, "Teaching"):
                taught = perception.teach(label, chosen.view)
                if args.json:
                    print_json({"source": chosen.source, **record(taught), "object_id": chosen.object_id})
                else:
                    print(shown(f"{chosen.source}: {taught.message}"))
    _show_cut_outs(
        [(label, path, chosen.view) for path, chosen in zip(paths, views, strict=True)], args.picture
    )


def teach_folder_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", type=Path, metavar="FOLDER")
    _add_picture_option(parser)
    add_memory_options(parser)


def teach_folder(args: argparse.Namespace) -> None:
    """Teach every photograph and view in FOLDER/LABEL/ and FOLDER/LABEL/OBJECT/, as one step of undo."""
    found = find_labelled_views(args.folder)
    description = f"teach the folder {args.folder.absolute().name!r}"
    with Perception(*memory_and_settings(args)) as perception:
        lessons = [
            (clean_label(label), path, read_view(path, cut_out=perception.cut_out).thinned())
            for label, _, path in progress(found, "Reading")
        ]
        with perception.one_change(description):
            labels = {perception.teach(label, view).label for label, _, view in progress(lessons, "Teaching")}
    print(f"Taught {counted(len(found), 'view')} under {counted(len(labels), 'label')}.")
    _show_cut_outs(lessons, args.picture)


def _add_picture_option(parser: argparse.ArgumentParser) -> None:
    text = "where to show what was cut out of photographs (default: a temporary PNG)"
    parser.add_argument("--picture", type=Path, metavar="FILE", help=text)


def _show_cut_outs(lessons: list[tuple[str, Path, View]], target: Path | None) -> None:
    cut = [
        (f"{label}: {path.name}", view.crop)
        for label, path, view in lessons
        if view.crop and is_photograph(path)
    ]
    if cut:
        with (
            target.open("wb")
            if target
            else NamedTemporaryFile(prefix="cut_", suffix=".png", delete=False) as file
        ):
            Image.fromarray(contact_sheet(cut)).save(file, "PNG")
        print(
            f"{file.name} shows what was cut out. `teachable memory undo` takes it all back.", file=sys.stderr
        )


def ask_arguments(parser: argparse.ArgumentParser) -> None:
    add_view_arguments(parser)
    add_memory_options(parser)


def ask(args: argparse.Namespace) -> None:
    """Tell what an object is. The memory is only read, so this works while the nodes run."""
    paths = view_paths(args)
    folder, settings = memory_and_settings(args, existing=True)
    with Perception(folder, settings, read_only=True) as perception:
        for path in progress(paths, "Asking"):
            chosen = read_chosen_view(path, args, settings.views, perception)
            answer = perception.ask(chosen.view)
            if args.json:
                print_json({"source": chosen.source, **record(answer), "object_id": chosen.object_id})
            else:
                print(shown(f"{chosen.source}: {_in_words(answer)}"))


def _in_words(answer: Recognition) -> str:
    if answer.known:
        return f"{answer.label} (confidence {answer.confidence:.2f})"
    if answer.best_guess:
        return f"unknown (nearest: {answer.best_guess}, confidence {answer.confidence:.2f})"
    return "unknown (nothing has been taught)"


class ChosenView(NamedTuple):
    """A view, and where it is from. `object_id` is 0 for a whole file."""

    view: View
    source: str
    object_id: int = 0


def add_view_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "paths",
        nargs="+",
        type=Path,
        metavar="PATH",
        help="a photograph, a view, a folder of these, or a scene",
    )
    parser.add_argument("--json", action="store_true", help="print one line of JSON for each view")
    group = parser.add_argument_group(
        "which object",
        "A crop, or a cloud no larger than views.max_size, is one object. Anything else is a scene, in whose "
        "first frame the object that is held up is meant, or else the one nearest the centre.",
    )
    group.add_argument(
        "--object", type=positive, metavar="ID", help="this object, as `teachable run` numbers it"
    )
    group.add_argument("--frame", type=positive, metavar="N", help="in this frame, counted from 1")
    group.add_argument("--whole", action="store_true", help="a cloud is one object, however large it is")
    add_read_options(parser)


def view_paths(args: argparse.Namespace) -> list[Path]:
    """One path for each view: a folder of view files stands for each of them."""
    if args.whole and _picks_from_scene(args):
        raise ValueError("--whole takes all of a file, so it cannot go with --object or --frame")
    found = []
    for path in args.paths:
        path.stat()  # A mistyped name stops the command before its first lesson.
        if is_crop(path) and _picks_from_scene(args):
            raise ReadError(path, "a crop is one object, so --object and --frame do not apply")
        files = list(view_files(path)) if path.is_dir() and not _picks_from_scene(args) else []
        found += files or [path]
    return found


def read_chosen_view(
    path: Path, args: argparse.Namespace, settings: ViewSettings, robot: Perception
) -> ChosenView:
    if args.whole or is_crop(path) or is_photograph(path):
        view = read_view(path, depth_scale=args.depth_scale, cut_out=robot.cut_out)
        return ChosenView(view.thinned(), str(path))
    if is_cloud(path) and not _picks_from_scene(args):
        view = read_view(path, depth_scale=args.depth_scale).thinned()
        if view.points is not None and np.ptp(view.points, axis=0).max() <= settings.max_size:
            return ChosenView(view, str(path))
    return _cut_out(path, args, settings)


def _picks_from_scene(args: argparse.Namespace) -> bool:
    return bool(args.object or args.frame)


def _cut_out(path: Path, args: argparse.Namespace, settings: ViewSettings) -> ChosenView:
    """Follow the objects from the first frame on, so that their ids are those that `run` prints."""
    finder, number = ViewFinder(settings), 0
    for number, (_, frame) in enumerate(read_named_frames(find_recordings(path), **read_options(args)), 1):
        sight = finder.look(frame)
        if number == args.frame or (not args.frame and args.object in (None, *sight.views)):
            key = _resolve_target(path, sight, args.object or 0)
            return ChosenView(sight.views[key], f"{path}, frame {number}, object {key}", key)
    if args.frame:
        raise ReadError(path, f"has no frame {args.frame}; its last is {number}")
    advice = SEE_THE_IDS if sight.views else f"its last frame has none. {sight.why_empty()}"
    raise ReadError(path, f"has no object {args.object}; {advice}")


def _resolve_target(path: Path, sight: ObjectsInSight, object_id: int) -> int:
    try:
        return sight.resolve_target(object_id)
    except RequestError as error:
        problem = str(error)  # For an empty frame, it holds the measured reason.
        if error.code == ErrorCode.AMBIGUOUS:
            problem = f"no object is clearly in the centre; give --object ({SEE_THE_IDS})"
        elif error.code == ErrorCode.NO_OBJECT and is_cloud(path):
            problem += " If the file is one object, give --whole."
        raise ReadError(path, problem) from error
