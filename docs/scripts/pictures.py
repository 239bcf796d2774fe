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

from object_views import Frame, ViewSettings, find_views
from object_views.segmentation.step1_grid.gridding import lay_on_grid
from object_views.segmentation.step2_background.contrast import measure_contrast
from object_views.segmentation.step2_background.support_planes import FOREGROUND, HOLE, find_background
from object_views.segmentation.step3_parts.foreground import measure_foreground
from object_views.segmentation.step3_parts.parts import measure_parts
from object_views.segmentation.step3_parts.patches import find_patches, label_convex_parts
from object_views.segmentation.step3_parts.relief import without_ripples
from object_views.segmentation.step4_joining.joining import join_into_things
from object_views.segmentation.step5_holes import fill_holes
from object_views.segmentation.step6_selection.selection import Things, select_things
from object_views.segmentation.step7_flat_things import add_flat_things
from teachable import Perception
from teachable.drawing import annotate
from teachable.drawing.annotation import PALETTE
from teachable.simulation import Room, SimulatedCamera, facing_table, make_room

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
    """Run the steps as `segment` does, and draw what each leaves."""
    settings = ViewSettings()
    gridded = lay_on_grid(frame, settings.min_range)
    assert gridded and frame.colors is not None
    grid, grey = gridded.grid, cv2.cvtColor(frame.colors, cv2.COLOR_RGB2GRAY)[..., None] * 0.55

    def enlarged(cells: np.ndarray) -> np.ndarray:
        rows, columns = (
            (np.arange(size) - start) // grid.step
            for size, start in zip(grey.shape, grid.origin, strict=False)
        )
        return cells.reshape(grid.points.shape[:2])[np.ix_(rows, columns)]

    def painted(labels: np.ndarray) -> np.ndarray:
        pixels = enlarged(labels)
        colors = np.array(PALETTE)[pixels % len(PALETTE)] * (0.6 + grey / 350)
        image = np.where(pixels[..., None] >= 0, colors, grey)
        image[(pixels != np.roll(pixels, 1, 0)) | (pixels != np.roll(pixels, 1, 1))] = 20
        return image.astype(np.uint8)

    def chosen(things: Things) -> np.ndarray:
        return painted(np.where(np.isin(things.labels, list(things.chosen)), things.labels, -1))

    depth = enlarged(grid.points[..., 2])
    shades = np.interp(depth, np.quantile(depth[depth > 0], [0, 0.75]), [255, 0]).astype(np.uint8)
    yield "step1_grid", cv2.applyColorMap(shades, cv2.COLORMAP_VIRIDIS)[..., ::-1] * (depth[..., None] > 0)

    background = find_background(grid, None, settings)
    contrast = measure_contrast(grid, background, settings.max_size)
    is_rest = np.isin(enlarged(background.cells), (FOREGROUND, HOLE))[..., None]
    yield "step2_background", np.where(is_rest, frame.colors, painted(background.cells + 1))

    foreground = measure_foreground(grid, background)
    patches = find_patches(foreground, contrast.colors)
    parts = without_ripples(measure_parts(foreground, label_convex_parts(foreground, patches)), background)
    yield "step3_parts", painted(parts.labels)
    parts, rims = join_into_things(foreground, parts, background, settings.max_size)
    yield "step4_joining", painted(parts.labels)
    parts, labels = fill_holes(foreground, parts, background, contrast)
    yield "step5_holes", painted(labels)
    things = select_things(foreground, patches, parts, labels, rims, background, settings)
    yield "step6_selection", chosen(things)
    add_flat_things(things, grid, background, contrast)
    yield "step7_flat_things", chosen(things)
    sizes = [(view.box.size, view) for view in find_views(frame) if view.box]
    yield (
        "step8_views",
        annotate(frame, [("{:.0f} × {:.0f} × {:.0f} cm".format(*100 * s), v) for s, v in sizes]),
    )


def main() -> None:
    Image.fromarray(named_objects()).save(FOLDER / "named_objects.jpg", quality=88)
    frame = SimulatedCamera().render(laid_table(), facing_table(0, 0.62, 1.22)).frame
    for name, image in segmentation_steps(frame):
        Image.fromarray(image).save(FOLDER / f"{name}.jpg", quality=82)


if __name__ == "__main__":
    main()
