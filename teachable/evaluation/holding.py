"""Measure how well things are cut out of a video in which they are picked up and held.

FOLDER holds NAME_depth.png, NAME_color.*, camera.json, and NAME_label.png, which is not 0 on the things.
A frame is right if the views that lie mostly on the label, taken together, overlap it with an F above 0.7.
"""

from __future__ import annotations

import argparse
from collections import Counter
from dataclasses import replace

import numpy as np

from teachable.cli.options import add_rate_option
from teachable.evaluation.labelled_frames import LabelledFrames
from teachable.evaluation.robot import add_robot_arguments, new_robot, print_table, share
from teachable.evaluation.tables import Table
from teachable.terminal.progress import progress

RIGHT_F = 0.7


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_robot_arguments(parser, "a labelled video")
    add_rate_option(parser, 10)


def run(args: argparse.Namespace) -> None:
    frames, tally = LabelledFrames(args.folder), Counter[str]()
    with new_robot(args.settings) as robot:
        for number, labelled in enumerate(progress(frames, "Looking", len(frames))):
            objects = robot.observe(replace(labelled.frame, stamp=number / args.rate)).objects
            if labelled.labels is None:
                continue
            truth = labelled.labels.ravel() > 0
            mostly_on = [truth[item.view.indices].mean() > 0.5 for item in objects]
            pixels = [truth[item.view.indices] for item, on in zip(objects, mostly_on, strict=True) if on]
            found = np.concatenate([[], *pixels])
            held = [on for item, on in zip(objects, mostly_on, strict=True) if not item.supported]
            right = bool(2 * found.sum() > RIGHT_F * (len(found) + truth.sum()))
            tally.update(frames=1, right=right, something_else_held=not all(held))
    scores = {key: share(tally[key], tally["frames"]) for key in ("right", "something_else_held")}
    print_table(Table("holding", "Share of the frames", [{"frames": tally["frames"], **scores}]), args.json)
