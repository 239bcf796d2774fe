"""Finds things unasked: the default segmenter prompts SAM, and then competes with SAM's masks."""

from __future__ import annotations

import cv2
import numpy as np

from object_views import Frame
from object_views.grid.grid import Grid
from object_views.segmentation.grouping import wholeness
from object_views.segmentation.masks import Outlines, refined
from object_views.segmentation.measures import Regions
from object_views.segmentation.network import Prediction, predict
from teachable_models.sam import Sam

MAX_BOXES, MAX_PROMPTS = 20, 48
FAINT = -2.0
"""SAM is also prompted where the network's logit of a thing is only above this."""
LEAST_SPACING = 5
"""Between prompts, in cells."""
OWN_VOTE, STABILITY_POWER = 0.5, 4
"""A mask votes for those like it: one of the default's with the first, and one of SAM's with that power of
its stability."""
ALIKE = 0.77, 0.9
"""A vote rises from nothing to full between these shares of two masks' union."""
CLASSIFIER_WEIGHT, LEAST_WORTH = 0.9, -0.5
"""A mask's worth is the log of its votes, plus the first times the logit that it is a whole thing."""
MAX_TAKEN = 0.35
"""A mask is left out if better ones have more than this share of it."""


def segment(sam: Sam, frame: Frame) -> np.ndarray:
    """Return labels in the shape of the frame's points."""
    if (grid := Grid.of(frame)) is None:
        return np.zeros(frame.points.shape[:-1], np.uint16)
    prediction = predict(grid.cells)
    own = Outlines.of(prediction, grid.cells)
    own_labels, (boxes, clicks) = own.in_pixels(grid), _prompts(prediction, own.labels)
    if frame.colors is None or not len(boxes) + len(clicks):
        return grid.labels_of_points(own_labels)
    logits, stability = sam.at_prompts(grid.pixels.colors, grid.step * boxes, grid.step * clicks)
    count, labels = int(own.labels.max()), np.zeros_like(own_labels)
    masks = [own.labels == label for label in range(1, count + 1)]
    masks += [cv2.resize(square, own.labels.shape[::-1]) > 0 for square in logits]
    votes = _votes(np.array(masks), np.r_[np.full(count, OWN_VOTE), stability**STABILITY_POWER])
    worth = np.log(votes + 1e-6) + CLASSIFIER_WEIGHT * _wholeness(masks, prediction, grid)
    for label, chosen in enumerate(_best_first(masks, worth), 1):
        if chosen < count:
            pixels = own_labels == chosen + 1
        else:
            pixels = cv2.resize(logits[chosen - count], labels.shape[::-1]) > 0
        labels[pixels & (labels == 0)] = label
    return grid.labels_of_points(refined(labels, grid))


def _prompts(prediction: Prediction, labels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return (B, 4) boxes round the largest things, and (P, 2) points spread over all that may be things."""
    largest = np.argsort(-np.bincount(labels.ravel())[1:])[:MAX_BOXES] + 1
    corners = [cv2.boundingRect((labels == label).view(np.uint8)) for label in largest]
    boxes = np.array([(x, y, x + width, y + height) for x, y, width, height in corners]).reshape(-1, 4)
    likely = (prediction.thing > FAINT) & (prediction.contact < FAINT)
    inset = cv2.distanceTransform(np.pad(likely, 1).view(np.uint8), cv2.DIST_L2, 3)[1:-1, 1:-1]
    spacing = max(np.sqrt(likely.sum() / (MAX_PROMPTS - len(boxes))), LEAST_SPACING)
    (rows, columns), room = np.nonzero(likely), np.minimum(inset[likely], spacing / 2)
    promise = np.sqrt(room) * (prediction.thing[likely].clip(max=0) - 2 * FAINT)
    free, clicks = np.full(len(rows), 2 * spacing), []
    for _ in range(MAX_PROMPTS - len(boxes)):
        if not (worth := promise * free * (free > LEAST_SPACING + room)).any():
            break
        best = worth.argmax()
        clicks.append((columns[best] + 0.5, rows[best] + 0.5))
        free = np.minimum(free, np.hypot(rows - rows[best], columns - columns[best]))
    return boxes, np.array(clicks).reshape(-1, 2)


def _votes(masks: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """A true thing is drawn alike from several prompts, and a part or a group of things seldom is."""
    cells = masks[:, ::2, ::2].reshape(len(masks), -1).astype(np.float32)
    shared, sizes = cells @ cells.T, cells.sum(axis=1)
    return np.interp(shared / (sizes[:, None] + sizes - shared + 1e-6), ALIKE, (0, 1)) @ weights


def _wholeness(masks: list[np.ndarray], prediction: Prediction, grid: Grid) -> np.ndarray:
    """Return the default's logit that each mask is a whole thing, by its depth and the network's maps."""
    regions = (Regions.of(mask.astype(np.int32), prediction, grid.cells) for mask in masks)
    return np.array([wholeness(each)[-1] for each in regions])


def _best_first(masks: list[np.ndarray], worth: np.ndarray) -> list[int]:
    taken, chosen = np.zeros_like(masks[0]), []
    for number in np.argsort(-worth)[: np.count_nonzero(worth > LEAST_WORTH)]:
        if np.count_nonzero(taken & masks[number]) < MAX_TAKEN * np.count_nonzero(masks[number]):
            taken |= masks[number]
            chosen.append(number)
    return chosen
