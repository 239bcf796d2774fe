"""Makes a small memory from the simulated camera. Run it once for each new format."""

import sys
from pathlib import Path

import numpy as np

from teachable import Perception
from teachable.simulation import SimulatedCamera, facing_table, make_room
from teachable_core.memory.folder import VIEWS_FILE
from teachable_core.seeing.finder import ObjectIdReserve

ROOMS = {"kitchen": ["mug", "kettle", "apple"], "workshop": ["drill", "mallet", "paint can"]}

folder, camera, tick = Path(sys.argv[1]), SimulatedCamera(320, 240), 0
with Perception(folder) as perception:
    for kind, things in ROOMS.items():
        room = make_room(kind, 0, things=things)
        shot = camera.render(room, facing_table(), tick / 5)
        objects = perception.observe(shot.frame).objects
        for name, box in zip(shot.names, shot.boxes, strict=True):
            nearest = min(objects, key=lambda item: np.linalg.norm(item.box.center - box.center))
            perception.teach(name, object_id=nearest.id)
        perception.reset_scene()
        for _ in range(15):
            tick += 1
            perception.observe(camera.render(room, facing_table(), tick / 5).frame)
        perception.name_context(kind)
    perception.rename("mug", "Tasse ☕")
    perception.rename("mallet", "drill", merge=True)
    perception.forget("apple")
ObjectIdReserve(folder / VIEWS_FILE).close()
for lock in folder.glob("*.lock"):
    lock.unlink()
