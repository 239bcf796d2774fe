"""What the network that `training/` makes sees of a range image, and its run with OpenCV."""

from __future__ import annotations

from pathlib import Path
from queue import Empty, SimpleQueue
from typing import NamedTuple

import cv2
import numpy as np
from scipy.special import expit

from object_views.grid.grid import RangeImage, turned_cells, usual_turns
from object_views.kernel import kernel

CHANNELS = 10
NEAR_WINDOW, WIDE_WINDOW = 5, 21
"""Relief is measured against the mean of so many cells a side."""
WEIGHTS = Path(__file__).with_name("network.onnx")
STRIDE = 16
"""The sides of the network's input are multiples of this."""
VOTE_UNIT = 32
"""The network gives lengths in so many cells."""
COARSE = 4
"""Cells a side in a value of the coarse outputs."""
_idle: SimpleQueue[cv2.dnn.Net] = SimpleQueue()  # A Net serves one thread at a time.


def network_input(depth: np.ndarray, colors: np.ndarray, rays: np.ndarray) -> np.ndarray:
    """Return (10, h, w) float32: colour, local contrast, holes, normals, two reliefs and the size of a cell.

    The weights were trained on exactly this, so a change here needs a new training.

    Args:
        depth: (h, w) float32 metres along the optical axis, 0 in a hole.
        colors: (h, w, 3) uint8, black where there is none.
        rays: x / z of column 0, its step per column, y / z of row 0 and its step per row.
    """
    seen = (depth > 0).astype(np.float32)
    inverse = seen / (depth + (1 - seen))  # Linear across a plane, which therefore has no relief.
    near, wide = (
        cv2.blur(inverse, (side, side)) / (cv2.blur(seen, (side, side)) + 1e-6)
        for side in (NEAR_WINDOW, WIDE_WINDOW)
    )
    grey = cv2.cvtColor(colors, cv2.COLOR_RGB2GRAY)
    exposure = cv2.sumElems(grey)[0] / max(cv2.countNonZero(grey), 1) + 20
    features = np.zeros((CHANNELS, *depth.shape), np.float32)
    for channel, plane in enumerate(cv2.split(colors)):
        cv2.addWeighted(plane, 1.5 / exposure, plane, 0, -1.2, features[channel], cv2.CV_32F)
    contrast = grey - cv2.boxFilter(grey, cv2.CV_32F, (NEAR_WINDOW, NEAR_WINDOW))
    features[3] = 2 * contrast / (abs(contrast) + 0.1 * exposure)
    features[4] = 1 - seen
    cell = (rays[1] + rays[3]) / 2
    features[5] = seen * cv2.log(depth * np.float32(cell / 0.003) + (1 - seen))
    _add_shape(features[6:], depth, np.pad(inverse, 1), near, wide, rays.astype(np.float32))
    return features


@kernel
def _add_shape(
    features: np.ndarray,
    depth: np.ndarray,
    inverse: np.ndarray,
    near: np.ndarray,
    wide: np.ndarray,
    rays: np.ndarray,
) -> None:
    """Write the normals' x and y, and both reliefs. `inverse` has a border of holes."""
    zero, two = np.float32(0), np.float32(2)
    for v in range(depth.shape[0]):
        above, row, below, y = inverse[v], inverse[v + 1], inverse[v + 2], rays[2] + rays[3] * np.float32(v)
        for u in range(depth.shape[1]):
            here, z = row[u + 1], depth[v, u]
            if z > zero:
                a = _slope(row[u], here, row[u + 2]) / rays[1]
                b = _slope(above[u + 1], here, below[u + 1]) / rays[3]
                c = here - a * (rays[0] + rays[1] * np.float32(u)) - b * y
                scale = two / np.sqrt(a * a + b * b + c * c)
                small, large = (here - near[v, u]) * z * z, (here - wide[v, u]) * z * z
                features[0, v, u], features[1, v, u] = a * scale, b * scale
                features[2, v, u] = two * small / (abs(small) + np.float32(0.003))
                features[3, v, u] = two * large / (abs(large) + np.float32(0.012))


@kernel
def _slope(before: float, here: float, after: float) -> float | np.floating:
    """The central difference, or a one-sided one beside a hole."""
    if before > 0 and after > 0:
        return (after - before) * np.float32(0.5)
    return after - here if after > 0 else here - before if before > 0 else np.float32(0)


class Prediction(NamedTuple):
    """`thing`, `outline` and `contact` are (h, w) logits. Those after them are `COARSE` times as coarse.

    Attributes:
        features: The network's input.
        thing: That a cell shows a thing, and not furniture, a person or a robot.
        outline: That it is on the outline of a thing.
        contact: That it is on a border between two things.
        votes: (3, ...) the cells to the right and down to the centre of the thing there, and its radius.
        held: Probability that the thing there is held.
        body: Probability of a person or a robot.
        level: Probability of furniture that faces up.
    """

    features: np.ndarray
    thing: np.ndarray
    outline: np.ndarray
    contact: np.ndarray
    votes: np.ndarray
    held: np.ndarray
    body: np.ndarray
    level: np.ndarray


def predict(cells: RangeImage) -> Prediction:
    """Run the network on the cells, turned as in most of its training, and turn its maps back."""
    turns = usual_turns(cells)
    prediction = _predict(turned_cells(cells, turns))
    right, down, radius = prediction.votes
    for _ in range(turns):
        right, down = -down, right
    prediction = prediction._replace(votes=np.array([right, down, radius]))
    return Prediction(*(np.ascontiguousarray(np.rot90(maps, -turns, (-2, -1))) for maps in prediction))


def _predict(cells: RangeImage) -> Prediction:
    height, width = cells.depth.shape
    features = network_input(cells.depth, cells.colors, cells.rays)
    if height % STRIDE or width % STRIDE:
        features = np.pad(features, ((0, 0), (0, -height % STRIDE), (0, -width % STRIDE)), "edge")
    try:
        network = _idle.get_nowait()
    except Empty:
        network = cv2.dnn.readNetFromONNX(np.fromfile(WEIGHTS, np.uint8))
    network.setInput(features[None])
    (quarters,), (coarse,) = network.forward(["fine", "coarse"])
    fine = np.empty((3, *features.shape[1:]), np.float32)
    for row, column in np.ndindex(2, 2):  # Each of four channels holds one cell in every 2 × 2.
        fine[:, row::2, column::2] = quarters[2 * row + column :: 4]
    coarse = coarse[:, : -(-height // COARSE), : -(-width // COARSE)]
    votes = VOTE_UNIT * np.array([coarse[0], coarse[1], np.exp(coarse[2].clip(-5, 5))])
    kinds = expit(coarse[3:])
    _idle.put(network)
    (thing, outline, contact), (held, body, level) = fine[:, :height, :width], kinds
    return Prediction(features[:, :height, :width], thing, outline, contact, votes, held, body, level)
