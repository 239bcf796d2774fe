"""Find and name the objects in a recording.

The memory is only read, so this works while the nodes run, unless --learn is given.
"""

from __future__ import annotations

import argparse
from itertools import islice
from pathlib import Path

from PIL import Image

from object_views import Frame
from teachable.cli.options import add_memory_options, add_topic_option, memory_and_settings, positive
from teachable.cli.output import counted, note, print_json, shown
from teachable.cli.records import record
from teachable.drawing import annotate
from teachable.perception import Perception
from teachable.readers.frames import FRAME_FORMATS, count_frames, find_recordings, read_named_frames
from teachable.results import RecognizedObject, Scene
from teachable.terminal.progress import progress

HEADING = f"{'id':>6}  {'position (m)':<20}  {'size (cm)':<14}  {'confidence':<10}  label"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "paths", nargs="+", type=Path, metavar="PATH", help=f"{FRAME_FORMATS}; or a folder of them"
    )
    parser.add_argument("--json", action="store_true", help="print one line of JSON for each frame")
    parser.add_argument(
        "--pictures", type=Path, metavar="FOLDER", help="write an annotated PNG of each frame"
    )
    parser.add_argument(
        "--learn", action="store_true", help="learn visual words and contexts, and store them"
    )
    parser.add_argument("--frames", type=positive, metavar="N", help="stop after N frames")
    add_topic_option(parser)
    add_memory_options(parser)


def run(args: argparse.Namespace) -> None:
    folder, settings = memory_and_settings(args)
    recordings = [recording for path in args.paths for recording in find_recordings(path)]
    total = count_frames(recordings, args.topic)
    frames = islice(read_named_frames(recordings, args.topic), args.frames)
    if args.pictures:
        args.pictures.mkdir(parents=True, exist_ok=True)

    table, number = _Table(), 0
    with Perception(folder, settings, read_only=not args.learn) as perception:
        if not perception.list_categories():
            note(f"Nothing has been taught in {folder}, so every object is unknown.")
        for number, (name, frame) in enumerate(
            progress(frames, "Looking", min(total, args.frames or total)), 1
        ):
            scene = perception.observe(frame)
            if args.json:
                header = {"stamp": frame.stamp, "frame_id": frame.frame_id}
                print_json({"frame": number, "source": name, "header": header, **record(scene)})
            else:
                table.show(f"frame {number}, {name}", scene)
            if args.pictures:
                _save_picture(args.pictures / f"{number:04d}_{name}.png", frame, scene)
    if table.unchanged:
        note(f"Not listed: {counted(table.unchanged, 'frame')} with the same objects as the one before.")
    if args.pictures:
        note(f"Wrote {counted(number, 'picture')} to {args.pictures}.")


class _Table:
    """Prints the frames in which an object, a label or the context has changed."""

    def __init__(self) -> None:
        self.unchanged = 0
        self._last: object = None

    def show(self, title: str, scene: Scene) -> None:
        gist = {item.id: item.label for item in scene.objects}, scene.context.id
        if gist == self._last:
            self.unchanged += 1
            return
        self._last = gist
        context = f"; context: {_context_path(scene)}" if scene.context.id else ""
        lines = [shown(f"{title}: {counted(len(scene.objects), 'object')}{context}")]
        if scene.objects:
            lines += [HEADING, *map(_row, sorted(scene.objects, key=lambda item: item.id))]
        print(*lines, sep="\n", flush=True)


def _row(item: RecognizedObject) -> str:
    position = " ".join(f"{value:+6.3f}" for value in item.box.center)
    size = " x ".join(f"{100 * value:2.0f}" for value in item.box.size)
    remarks = [
        remark
        for remark, applies in (
            (f"nearest: {item.best_guess}", item.best_guess and not item.known),
            ("held up", not item.supported),
            ("cut by the edge", item.truncated),
        )
        if applies
    ]
    label = (item.label or "unknown") + (f" ({'; '.join(remarks)})" if remarks else "")
    return f"{item.id:>6}  {position:<20}  {size:<14}  {item.confidence:<10.2f}  {shown(label)}"


def _context_path(scene: Scene) -> str:
    return " > ".join([*(above.name for above in scene.context.ancestors), scene.context.name])


def _save_picture(path: Path, frame: Frame, scene: Scene) -> None:
    tags = [
        (f"{item.id} {item.label} {item.confidence:.2f}" if item.known else str(item.id), item.view)
        for item in scene.objects
    ]
    Image.fromarray(annotate(frame, tags, _context_path(scene))).save(path, compress_level=1)
