"""Measure how well `pick` cuts out the things of labelled frames.

FOLDER holds NAME_depth.png, NAME_color.*, camera.json, and NAME_label.png, which numbers the things.
A click is on a thing's innermost pixel, and a box is its bounding box grown by 4 pixels. Each is made on a
frame in which nothing was picked yet, and is right if the view overlaps the thing with an F above 0.75.
With `models: true` in the settings, SAM helps.
"""

from __future__ import annotations

import argparse
from collections import Counter
from contextlib import suppress

import cv2
import numpy as np

from teachable.config.settings import Settings
from teachable.errors import RequestError
from teachable.evaluation.labelled_frames import LabelledFrames
from teachable.evaluation.robot import add_robot_arguments, print_table, share
from teachable.evaluation.segmentation.scores import MATCHED_F
from teachable.evaluation.tables import Table
from teachable.pretrained.local_models import outline, required_models
from teachable.recognition.view_finder import ViewFinder
from teachable.terminal.progress import progress

BOX_MARGIN = 4


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_robot_arguments(parser, "labelled frames")


def run(args: argparse.Namespace) -> None:
    settings = Settings.load(args.settings) if args.settings else Settings()
    frames, tally = LabelledFrames(args.folder), Counter[str]()
    models = required_models(settings.nodes) if settings.nodes.models else None
    for labelled in progress(frames, "Pointing", len(frames)):
        if labelled.labels is None:
            continue
        finder = ViewFinder(settings.views)
        found_ids = finder.look(labelled.frame).views.keys()
        for number in np.unique(labelled.labels[labelled.labels > 0]):
            truth = labelled.labels == number
            tally["things"] += 1
            for way, where in gestures(truth).items():
                with suppress(RequestError):
                    aim = finder.aim(**{way: where})
                    object_id, sight = finder.pick_at(aim, outline(models, aim))
                    found = truth.ravel()[sight.full_views[object_id].indices]
                    tally[way] += bool(2 * found.sum() > MATCHED_F * (len(found) + truth.sum()))
                    if object_id not in found_ids:
                        finder = ViewFinder(settings.views)
                        finder.look(labelled.frame)
    scores = {"click": share(tally["pixel"], tally["things"]), "box": share(tally["box"], tally["things"])}
    print_table(Table("pointing", "Share of the things", [{"things": tally["things"], **scores}]), args.json)


def gestures(mask: np.ndarray) -> dict[str, list[int]]:
    """Return the `pixel` and the `box` by which a person would point at the thing in an (H, W) mask."""
    inset = cv2.distanceTransform(np.pad(mask, 1).view(np.uint8), cv2.DIST_L2, 3)[1:-1, 1:-1]
    left, top, width, height = cv2.boundingRect(mask.view(np.uint8))
    box = [left - BOX_MARGIN, top - BOX_MARGIN, left + width + BOX_MARGIN, top + height + BOX_MARGIN]
    return {"pixel": list(cv2.minMaxLoc(inset)[3]), "box": box}
