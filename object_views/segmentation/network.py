"""Runs the network that `training/` makes, with OpenCV."""

from __future__ import annotations

from pathlib import Path
from queue import Empty, SimpleQueue
from typing import NamedTuple

import cv2
import numpy as np
from scipy.special import expit

from object_views.grid.grid import RangeImage
from object_views.grid.turning import turned_cells, usual_turns
from object_views.segmentation.features import network_input

WEIGHTS = Path(__file__).with_name("network.onnx")
STRIDE = 16
"""The sides of the network's input are multiples of this."""
VOTE_UNIT = 32
"""The network gives lengths in so many cells."""
COARSE = 4
"""Cells a side in a value of the coarse outputs."""

_idle: SimpleQueue[cv2.dnn.Net] = SimpleQueue()  # A Net serves one thread at a time.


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
    votes, kinds = (
        VOTE_UNIT * np.array([coarse[0], coarse[1], np.exp(coarse[2].clip(-5, 5))]),
        expit(coarse[3:]),
    )
    _idle.put(network)
    (thing, outline, contact), (held, body, level) = fine[:, :height, :width], kinds
    return Prediction(features[:, :height, :width], thing, outline, contact, votes, held, body, level)
