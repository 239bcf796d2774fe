"""Store views of an object under a label. Teaching a stored view under another label corrects it."""

from __future__ import annotations

import argparse
from pathlib import Path

from teachable.cli.options import add_memory_options, memory_and_settings
from teachable.cli.output import counted, print_json, shown
from teachable.cli.records import record
from teachable.cli.subjects import add_subject_options, read_subject, subject_paths
from teachable.labels import clean_label
from teachable.perception import Perception
from teachable.progress import progress
from teachable.readers import find_labelled_views


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.usage = "%(prog)s [options] LABEL PATH [PATH ...]\n       %(prog)s [options] --labelled FOLDER"
    parser.add_argument("label", nargs="?", metavar="LABEL", help="any text")
    parser.add_argument(
        "paths", nargs="*", type=Path, metavar="PATH", help="a view, a folder of views, or a scene"
    )
    parser.add_argument(
        "--labelled",
        type=Path,
        metavar="FOLDER",
        help="teach every view in FOLDER/LABEL/ and FOLDER/LABEL/OBJECT/",
    )
    parser.add_argument("--json", action="store_true", help="print one line of JSON for each view")
    add_subject_options(parser)
    add_memory_options(parser)


def run(args: argparse.Namespace) -> None:
    folder, settings = memory_and_settings(args)
    lessons = _lessons(args)
    with Perception(folder, settings) as perception:
        for label, path in progress(lessons, "Teaching"):
            subject = read_subject(path, args, settings.views)
            taught = perception.teach(label, subject.view)
            if args.json:
                print_json({"source": subject.source, **record(taught), "object_id": subject.object_id})
            else:
                stored = counted(taught.view_count, "view")
                print(shown(f"{subject.source}: taught as {taught.label} ({stored} stored)"))


def _lessons(args: argparse.Namespace) -> list[tuple[str, Path]]:
    if args.labelled and args.label is None:
        return [(clean_label(found.category), found.path) for found in find_labelled_views(args.labelled)]
    if args.paths and not args.labelled:
        return [(clean_label(args.label), path) for path in subject_paths(args.paths, args)]
    raise ValueError(
        "give a label and a file, as in `teachable teach mug mug.pcd`, or else --labelled FOLDER"
    )
