"""Draw the manual's pictures from the simulated camera, into docs/pictures.

Usage: python docs/scripts/pictures.py
"""

from __future__ import annotations

import tempfile
from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np
from PIL import Image
from scipy.special import expit

from object_views import Frame, find_views
from object_views.grid.grid import Grid
from object_views.segmentation.masks import Outlines
from object_views.segmentation.network import predict
from teachable import Perception
from teachable.drawing import annotate
from teachable.simulation import Room, SimulatedCamera, facing_table, make_room
from teachable_core.drawing.annotation import PALETTE

FOLDER = Path(__file__).parents[1] / "pictures"
PLACES = {
    "kettle": (-0.3, 0.17, 0),
    "cereal box": (-0.02, 0.2, 20),
    "plant pot": (0.28, 0.17, 0),
    "mug": (-0.27, -0.05, 0),
    "soda can": (-0.08, -0.01, 0),
    "bowl": (0.11, -0.03, 0),
    "apple": (0.3, -0.06, 0),
    "knife": (-0.14, -0.2, 12),
    "black mouse": (0.14, -0.2, -20),
}
"""The x, y and yaw of each thing on the table."""
UNTAUGHT = "plant pot"


def laid_table(turn: float = 0.0) -> Room:
    room = make_room("kitchen", things=[])
    for name, (x, y, yaw) in PLACES.items():
        room = room.placing(name, x, y, yaw + turn)
    return room


def named_objects() -> np.ndarray:
    """Teach each thing once, turn the things, move the camera, and draw the robot's answers."""
    camera = SimulatedCamera(960, 720)
    lesson = camera.render(laid_table(-15), facing_table(-10, 0.7, 1.25))
    frame = camera.render(laid_table(), facing_table(0, 0.62, 1.22), stamp=60).frame
    with tempfile.TemporaryDirectory() as folder, Perception(folder) as robot:
        for item in robot.observe(lesson.frame).objects:
            label = int(np.median(lesson.labels.ravel()[item.view.indices]))
            if label >= 0 and lesson.names[label] != UNTAUGHT:
                robot.teach(lesson.names[label], item.view)
        robot.observe(camera.render(make_room("kitchen", things=[]), facing_table(), stamp=30).frame)
        objects = robot.observe(frame).objects
    return annotate(frame, [(item.label or "unknown", item.view) for item in objects])


def segmentation_steps(frame: Frame) -> Iterator[tuple[str, np.ndarray]]:
    """Draw what each step of `find_views` leaves."""
    grid = Grid.of(frame)
    assert grid and frame.colors is not None
    depth = grid.to_pixels(grid.cells.depth, cv2.INTER_NEAREST)
    shades = np.interp(depth, np.quantile(depth[depth > 0], [0, 0.75]), [255, 0]).astype(np.uint8)
    yield "step1_grid", cv2.applyColorMap(shades, cv2.COLORMAP_VIRIDIS)[..., ::-1] * (depth[..., None] > 0)

    prediction = predict(grid.cells)
    level = cv2.resize(prediction.level, prediction.thing.shape[::-1])
    maps = np.dstack([expit(prediction.contact), 0.7 * expit(prediction.thing), 0.5 * level])
    yield "step2_network", grid.to_pixels((255 * maps).astype(np.uint8))

    labels = Outlines.of(prediction, grid.cells).in_pixels(grid)
    grey = cv2.cvtColor(frame.colors, cv2.COLOR_RGB2GRAY)[..., None] * 0.55
    colors = np.array(PALETTE)[labels % len(PALETTE)] * (0.6 + grey / 350)
    yield "step3_masks", np.where(labels[..., None] > 0, colors, grey).astype(np.uint8)
    sizes = [(view.box.size, view) for view in find_views(frame) if view.box]
    yield (
        "step4_views",
        annotate(frame, [("{:.0f} × {:.0f} × {:.0f} cm".format(*100 * s), v) for s, v in sizes]),
    )


def main() -> None:
    Image.fromarray(named_objects()).save(FOLDER / "named_objects.jpg", quality=88)
    frame = SimulatedCamera().render(laid_table(), facing_table(0, 0.62, 1.22)).frame
    for name, image in segmentation_steps(frame):
        Image.fromarray(image).save(FOLDER / f"{name}.jpg", quality=82)


if __name__ == "__main__":
    main()
