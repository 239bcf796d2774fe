"""Runs each method on each frame, and sums up."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np

from teachable.evaluation.labelled_frames import LabelledFrame, LabelledFrames
from teachable.evaluation.segmentation.methods import Method
from teachable.evaluation.segmentation.scores import cut_out_counts, objects_alone, overlap_scores
from teachable.terminal.progress import progress


def measure(frames: LabelledFrames, methods: Mapping[str, Method]) -> dict[str, dict[str, Any]]:
    """Return for each method its scores and `median_ms`, and the counts behind them for each frame.

    The methods take turns on every frame, so that a busy machine slows them alike.
    """
    rows: dict[str, dict[str, dict[str, float]]] = {name: {} for name in methods}
    for labelled in progress(frames, "Finding objects", total=len(frames)):
        for name, method in methods.items():
            rows[name][labelled.name] = _score(labelled, *method(labelled.frame))
    return {
        name: {**_summary(list(by_frame.values())), "frames": by_frame} for name, by_frame in rows.items()
    }


def _score(labelled: LabelledFrame, segments: list[np.ndarray], seconds: float) -> dict[str, float]:
    row = {"views": len(segments), "ms": seconds * 1000}
    if labelled.labels is not None:
        row["f"], row["matched"] = overlap_scores(segments, labelled.labels)
        row |= cut_out_counts(segments, labelled.labels)
    if labelled.pixels:
        row["alone"] = len(objects_alone(segments, labelled.frame.points.shape[:2], labelled.pixels))
        row["listed"] = len(labelled.pixels)
    return row


def _summary(rows: list[dict[str, float]]) -> dict[str, float]:
    def column(key: str) -> list[float]:
        return [row[key] for row in rows if key in row]

    means = {key: float(np.mean(column(key))) for key in ("f", "matched", "spurious") if column(key)}
    sums = {key: sum(column(key)) for key in ("alone", "listed", "views") if column(key)}
    objects = sum(column("objects"))
    shares = {key: sum(column(key)) / objects for key in ("cut_out", "roughly") if objects}
    return {**means, **shares, **sums, "median_ms": float(np.median(column("ms")))}
