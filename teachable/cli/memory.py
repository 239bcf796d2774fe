"""`memory` and `report`, which show and change what has been taught."""

from __future__ import annotations

import argparse
import time
from collections.abc import Callable
from contextlib import closing
from pathlib import Path

from teachable.cli.options import add_memory_options, memory_and_settings, positive
from teachable.cli.output import note, print_json, record, shown
from teachable.coco import export_coco
from teachable.perception import Perception
from teachable.readers.groups import read_groups
from teachable.report import write_report
from teachable.report.page import ContextNode, context_tree, read_places, read_reviews
from teachable_core.errors import InUseError
from teachable_core.memory.exchange import back_up, export_lessons, request_import
from teachable_core.memory.folder import LESSONS_FILE
from teachable_core.memory.lessons import StoredLessons
from teachable_core.results import counted

UNDO_HINT = "`teachable memory undo` takes that back."


def memory_arguments(parser: argparse.ArgumentParser) -> None:
    add_memory_options(parser)
    actions = parser.add_subparsers(required=True, metavar="ACTION")

    def action(function: Callable[[argparse.Namespace], None]) -> argparse.ArgumentParser:
        subparser = actions.add_parser(
            function.__name__[1:], help=function.__doc__, description=function.__doc__
        )
        subparser.set_defaults(action=function)
        add_memory_options(subparser)
        return subparser

    listing = action(_list)
    listing.add_argument("label", nargs="?", metavar="LABEL", help="list the ids of this label's views")
    for subparser in (listing, action(_contexts), action(_changes), action(_review)):
        subparser.add_argument("--json", action="store_true", help="print JSON")
    forgotten = action(_forget).add_mutually_exclusive_group(required=True)
    forgotten.add_argument("label", nargs="?", metavar="LABEL")
    forgotten.add_argument("--view", type=positive, default=0, metavar="ID", help="only this view")
    renaming = action(_rename)
    renaming.add_argument("label", metavar="LABEL")
    renaming.add_argument("new_label", metavar="NEW_LABEL")
    renaming.add_argument("--merge", action="store_true", help="needed if NEW_LABEL exists")
    action(_undo).add_argument(
        "--change", type=positive, metavar="ID", help="only if this is the last change"
    )
    action(_redo)
    action(_groups).add_argument("path", nargs="?", type=Path, metavar="FILE", help="YAML or CSV to load")
    action(_backup).add_argument("path", type=Path, metavar="FOLDER")
    exporting = action(_export)
    exporting.add_argument("path", type=Path, metavar="FILE")
    exporting.add_argument(
        "--format",
        choices=("lessons", "coco"),
        default="lessons",
        help="coco: a folder of crops, masks and labels",
    )
    importing = action(_import)
    importing.add_argument("path", type=Path, metavar="PATH", help="an export, or a memory's folder")
    importing.add_argument("--sync", action="store_true", help="also forget what was forgotten there")
    importing.add_argument("--restore", action="store_true", help="bring back what was forgotten here later")


def memory(args: argparse.Namespace) -> None:
    """List, change, export or import what has been taught.

    `forget`, `rename`, `undo` and `redo` need the memory to themselves. The others work beside the nodes.
    """
    args.action(args)


def _list(args: argparse.Namespace) -> None:
    """List the labels, with the number of views of each."""
    folder, _ = memory_and_settings(args)
    with _lessons(folder) as store:
        table = store.table
        view_ids = [] if args.label is None else store.view_ids(table.id_of(args.label))
    counts = table.counts_by_label()
    if args.json:
        print_json(
            {"view_ids": view_ids} if view_ids else {"labels": [*counts], "view_counts": [*counts.values()]}
        )
    elif view_ids:
        print(*view_ids, sep="\n")
    elif counts:
        print("views  label", *(f"{count:>5}  {shown(label)}" for label, count in counts.items()), sep="\n")
    views, categories = counted(sum(counts.values()), "view"), counted(len(counts), "category", "categories")
    note(f"{views} of {categories} in {folder}")


def _contexts(args: argparse.Namespace) -> None:
    """Show the tree of contexts."""
    folder, settings = memory_and_settings(args)
    with _lessons(folder) as store:
        contexts = read_places(folder, store.table, settings.contexts)[0]
    if args.json:
        print_json({"contexts": record(contexts)})
    else:
        _print_tree(context_tree(contexts))
    note(f"{counted(len(contexts), 'context')} in {folder}")


def _print_tree(nodes: list[ContextNode], indent: str = "") -> None:
    for context, children in nodes:
        print(shown(f"{indent}{context.name} (id {context.id}, {counted(context.scenes, 'scene')})"))
        _print_tree(children, indent + "  ")


def _forget(args: argparse.Namespace) -> None:
    """Forget a label, or one view."""
    with Perception(*memory_and_settings(args, existing=True)) as perception:
        count = perception.forget(args.label or "", view_id=args.view)
    print(f"Forgot {counted(count, 'view')}. {UNDO_HINT}")


def _rename(args: argparse.Namespace) -> None:
    """Change a label, or merge it into another."""
    with Perception(*memory_and_settings(args, existing=True)) as perception:
        perception.rename(args.label, args.new_label, merge=args.merge)
    print(f"Renamed {args.label!r} to {args.new_label!r}.")


def _undo(args: argparse.Namespace) -> None:
    """Take back the last lesson, forget, rename or import."""
    with Perception(*memory_and_settings(args, existing=True)) as perception:
        print(f"Took back: {perception.undo(args.change or 0)}.")


def _redo(args: argparse.Namespace) -> None:
    """Make the change again that was last taken back."""
    with Perception(*memory_and_settings(args, existing=True)) as perception:
        print(f"Made again: {perception.redo()}.")


def _groups(args: argparse.Namespace) -> None:
    """List the groups, after loading those of a file."""
    groups = read_groups(args.path) if args.path else {}
    with Perception(*memory_and_settings(args, existing=not groups), read_only=not groups) as perception:
        if groups:
            perception.set_groups(groups)
        for name, members in perception.list_groups().items():
            print(shown(f"{name}: {', '.join(members)}"))


def _changes(args: argparse.Namespace) -> None:
    """List what undo can take back, newest first."""
    with _lessons(memory_and_settings(args, existing=True)[0]) as store:
        changes = store.changes()
    if args.json:
        print_json({"changes": record(changes)})
        return
    for change in changes:
        when = time.strftime("%Y-%m-%d %H:%M:%S", time.localtime(change.time)) if change.time else ""
        print(f"{change.id:>16}  {when:19}  {shown(change.description)}")


def _backup(args: argparse.Namespace) -> None:
    """Copy the whole memory, with contexts and their names, to a new folder."""
    folder, _ = memory_and_settings(args, existing=True)
    print(f"Copied {', '.join(back_up(folder, args.path))} to {args.path}.")


def _export(args: argparse.Namespace) -> None:
    """Write all lessons to a new file."""
    with _lessons(memory_and_settings(args, existing=True)[0]) as store:
        count = (export_coco if args.format == "coco" else export_lessons)(store, args.path)
        print(f"Exported {counted(count, 'view')} to {args.path}.")
        if args.format == "coco" and (left_out := len(store.view_ids()) - count):
            note(f"Left out {counted(left_out, 'view')} without colours, or with damage.")


def _review(args: argparse.Namespace) -> None:
    """Tell which labels get confused, and how often, by matching each view as if it had not been taught."""
    reviews = read_reviews(*memory_and_settings(args, existing=True))
    if args.json:
        print_json({"reviews": record(reviews)})
        return
    for review in reviews:
        print(shown(f"{review.label} ({counted(review.view_count, 'view')}): {review.sentence or 'Fine.'}"))


def _import(args: argparse.Namespace) -> None:
    """Add the lessons of another memory, merging by label. The later change to a view wins."""
    folder, settings = memory_and_settings(args)
    try:
        with Perception(folder, settings) as perception:
            imported = perception.import_lessons(args.path, sync=args.sync, restore=args.restore)
    except InUseError:
        if (reply := request_import(folder, args.path, args.sync, args.restore)) is None:
            raise
        imported = reply
    print(imported.message)


def _lessons(folder: Path) -> closing[StoredLessons]:
    return closing(StoredLessons(folder / LESSONS_FILE, read_only=True))


def report_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "path", nargs="?", type=Path, default="report.html", metavar="FILE", help="default: report.html"
    )
    add_memory_options(parser)


def report(args: argparse.Namespace) -> None:
    """Write one HTML page of what a memory holds. This works while the nodes run."""
    if args.path.suffix.lower() not in (".html", ".htm"):
        raise ValueError(f"the page's name must end in .html, unlike {args.path}. The memory is --memory-dir")
    folder, settings = memory_and_settings(args, existing=True)
    write_report(folder, args.path, settings)
    print(f"Wrote {args.path.absolute().as_uri()}")
