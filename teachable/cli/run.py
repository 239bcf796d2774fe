"""`run` and `locate`: what a recording shows, and where things are."""

from __future__ import annotations

import argparse
import re
from collections.abc import Mapping, Sequence
from datetime import datetime
from itertools import islice
from pathlib import Path

import numpy as np
from PIL import Image

from object_map import DepthSample
from object_views import Frame
from teachable.cli.options import (
    add_memory_options,
    add_read_options,
    memory_and_settings,
    positive,
    read_options,
)
from teachable.cli.output import note, print_json, record, shown
from teachable.drawing import annotate, map_picture
from teachable.perception import Perception
from teachable.readers.frames import FRAME_FORMATS, count_frames, find_recordings, read_named_frames
from teachable_core.progress import progress
from teachable_core.results import MapEntry, RecognizedObject, Scene, counted

HEADING = f"{'id':>6}  {'position (m)':<20}  {'size (cm)':<14}  {'confidence':<10}  label"
_MAP_HEADING = (
    f"{'entry':>6}  {'position (m)':<23}  {'size (cm)':<14}  {'frames':>6}  {'last seen':<19}  label"
)
_FIRST_DATE, _LAST_DATE = 1e9, 1e10  # Other stamps do not count from 1970.


def run_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "paths", nargs="+", type=Path, metavar="PATH", help=f"{FRAME_FORMATS}; or a folder of them"
    )
    parser.add_argument("--json", action="store_true", help="print one line of JSON for each frame")
    parser.add_argument(
        "--pictures", type=Path, metavar="FOLDER", help="write an annotated PNG of each frame, and map.png"
    )
    parser.add_argument(
        "--learn", action="store_true", help="learn words and contexts, and keep a map of the recording"
    )
    parser.add_argument("--frames", type=positive, metavar="N", help="stop after N frames")
    add_read_options(parser)
    add_memory_options(parser)


def run(args: argparse.Namespace) -> None:
    """Find and name the objects in a recording.

    The memory is only read, so this works while the nodes run, unless --learn is given.
    Where the recording has the camera's poses, it ends with a map of the objects, which is its own.
    """
    folder, settings = memory_and_settings(args)
    recordings = [recording for path in args.paths for recording in find_recordings(path)]
    total = count_frames(recordings, args.topic)
    frames = islice(read_named_frames(recordings, **read_options(args)), args.frames)
    if args.pictures:
        args.pictures.mkdir(parents=True, exist_ok=True)

    table, empty, number, mapped = _Table(), _EmptyFrames(), 0, ""
    path: list[np.ndarray] = []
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
            empty.explain(f"Frame {number}", scene)
            if frame.pose is not None:
                path, mapped = path if frame.fixed_frame == mapped else [], frame.fixed_frame
                path.append(DepthSample(frame).viewpoint)
            if args.pictures:
                _save_picture(args.pictures / f"{number:04d}_{name}.png", frame, scene)
        if table.unchanged:
            note(f"Not listed: {counted(table.unchanged, 'frame')} with the same objects as the one before.")
        if path:
            _show_map(perception, path, args)
        elif args.pictures:
            note("The recording has no camera poses, so there is no map of the objects.")
    if args.pictures:
        note(f"Wrote {counted(number, 'picture')}{' and map.png' * bool(path)} to {args.pictures}.")


def _show_map(perception: Perception, path: list[np.ndarray], args: argparse.Namespace) -> None:
    entries, misplaced = perception.locate(), perception.misplaced()
    if not args.json:
        print(f"\nmap: {counted(len(entries), 'thing')}, in the frame of the poses")
        print_entries(entries, {context.id: context.name for context in perception.list_contexts()})
        for entry in misplaced:
            print(shown(entry.sentence))
    if args.pictures:
        Image.fromarray(map_picture(entries, misplaced, path)).save(args.pictures / "map.png")
    else:
        note("--pictures FOLDER draws the map from above.")


class _EmptyFrames:
    """Says why frames give no object, once for each cause.

    Finding a cause is slow, so of empty frames in a row only the 1st, 4th, 16th and so on are looked at.
    """

    def __init__(self) -> None:
        self._in_a_row, self._next = 0, 1
        self._causes: set[str] = set()

    def explain(self, title: str, scene: Scene) -> None:
        self._in_a_row, self._next = (0, 1) if scene.objects else (self._in_a_row + 1, self._next)
        if self._in_a_row == self._next:
            self._next *= 4
            text = scene.why_empty
            if (cause := re.sub(r"[\d.]+", "", text)) not in self._causes:
                self._causes.add(cause)
                note(f"{title} gave no object. {text}")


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


def locate_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("label", nargs="?", default="", help="default: every thing on the map")
    parser.add_argument("--misplaced", action="store_true", help="only what is not where it belongs")
    parser.add_argument("--json", action="store_true", help="print one line of JSON for each thing")
    parser.add_argument("--picture", type=Path, metavar="FILE", help="also draw the whole map, as a PNG")
    add_memory_options(parser)


def locate(args: argparse.Namespace) -> None:
    """Tell where things were last seen. The memory is only read, so this works while the nodes run.

    The map is that of map_node. If there is none, it is that of the last `teachable run --learn` with poses.
    """
    folder, settings = memory_and_settings(args, existing=True)
    with Perception(folder, settings, read_only=True) as perception:
        entries, misplaced = perception.locate(args.label), perception.misplaced()
        names = {context.id: context.name for context in perception.list_contexts()}
        if args.picture:
            Image.fromarray(map_picture(perception.locate(), misplaced)).save(args.picture)
    wanted = {entry.id for entry in entries}
    misplaced = [entry for entry in misplaced if entry.id in wanted]
    if args.json:
        for entry in misplaced if args.misplaced else entries:
            print_json(record(entry))
        return
    if not args.misplaced:
        print_entries(entries, names)
    for entry in misplaced:
        print(shown(entry.sentence))
    if not (misplaced if args.misplaced else entries):
        note("Nothing is misplaced." if args.misplaced else "The map is empty.")


def print_entries(entries: Sequence[MapEntry], context_names: Mapping[int, str]) -> None:
    if entries:
        print(_MAP_HEADING)
    for entry in entries:
        position = " ".join(f"{value:+7.3f}" for value in entry.box.center)
        size = " x ".join(f"{100 * value:2.0f}" for value in entry.box.size)
        label = f"{entry.label} ({entry.confidence:.2f})" if entry.label else "unknown"
        label += f", in {context_names[entry.context_id]!r}" if entry.context_id else ""
        when = _time(entry.last_seen)
        print(f"{entry.id:>6}  {position:<23}  {size:<14}  {entry.sightings:>6}  {when:<19}  {shown(label)}")


def _time(stamp: float) -> str:
    if _FIRST_DATE < stamp < _LAST_DATE:
        return f"{datetime.fromtimestamp(stamp):%Y-%m-%d %H:%M:%S}"
    return f"at {stamp:.1f} s"
