"""Teach and name things with masks of your own: python examples/own_segmenter.py RECORDING

The segmenter here keeps what is strongly coloured. In its place, call YOLO, Grounded-SAM or any other.
"""

import sys
import tempfile

import cv2
import numpy as np

from object_views import Frame
from teachable import Perception
from teachable.readers import read_frames


class ColourfulThings:
    def segment(self, frame: Frame) -> np.ndarray:
        """Return a label image. A list of boolean images would do as well."""
        saturation = cv2.cvtColor(frame.colors, cv2.COLOR_RGB2HSV)[..., 1]
        return cv2.connectedComponents(np.uint8(saturation > 150))[1]


with tempfile.TemporaryDirectory() as folder, Perception(folder, segmenter=ColourfulThings()) as robot:
    for frame in read_frames(sys.argv[1]):
        objects = robot.observe(frame).objects  # Or, with no segmenter given: observe(frame, masks=masks)
        if objects and not robot.list_categories():
            robot.teach("largest", object_id=max(objects, key=lambda item: len(item.view)).id)
        for item in objects:
            print(item.id, item.label or "unknown", item.view.box.center.round(3))
