import itertools
from dataclasses import dataclass, field, replace
from functools import lru_cache

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from object_map import DepthSample, ObjectMap, Sighting
from object_views import Box, Frame

_V, _U = np.mgrid[-60:60, -80:80] / 130
RAYS = np.dstack([_U, _V, np.ones_like(_U)])


@dataclass
class Thing:
    """A box on the floor. It is `found` if the segmentation would cut it out."""

    category: int
    x: float
    y: float
    size: tuple = (0.1, 0.1, 0.1)
    lift: float = 0.0
    found: bool = True
    guess: int = 0
    object_id: int = field(default_factory=itertools.count(1).__next__)

    @property
    def center(self):
        return np.array([self.x, self.y, self.lift + self.size[2] / 2])


@lru_cache
def render(at, boxes):
    """Return the camera's pose, its points, and the numbers of the boxes that it sees."""
    pose = np.eye(4)
    pose[:3, :3] = Rotation.from_euler("x", -135, degrees=True).as_matrix()
    pose[:3, 3] = at[0], at[1] - 0.8, 0.8
    rays, eye = RAYS @ pose[:3, :3].T + 1e-9, pose[:3, 3]
    depths = [-eye[2] / rays[..., 2]]
    for center, size in boxes:
        low, high = ((center + side * np.array(size) / 2 - eye) / rays for side in (-1, 1))
        near = np.minimum(low, high).max(axis=2)
        depths.append(np.where((near > 0) & (near < np.maximum(low, high).min(axis=2)), near, np.inf))
    points = RAYS * np.min(depths, axis=0)[..., None]
    return pose, points.astype(np.float32), set((np.unique(np.argmin(depths, axis=0)) - 1).tolist())


class World:
    """Boxes on a floor, and a camera that looks down on the spot `at`. Its pose is off by `error`."""

    def __init__(self, rate):
        self.map = ObjectMap()
        self.map.inventory.use_categories({key: key for key in range(1, 10)})
        self.things = []
        self.at = (0.0, 0.0)
        self.error = np.eye(4)
        self._stamps = (number / rate for number in itertools.count())
        self._rate = rate
        self._ids = itertools.count(10**6)

    def add(self, *arguments, **keywords):
        self.things.append(Thing(*arguments, **keywords))
        return self.things[-1]

    def turn_to(self, x, y=0.0):
        """Look elsewhere, which ends all tracks."""
        self.at = (x, y)
        for thing in self.things:
            thing.object_id = next(self._ids)

    def mislocalise(self, x, y, degrees=0.0):
        self.error = np.eye(4)
        self.error[:3, :3] = Rotation.from_euler("z", degrees, degrees=True).as_matrix()
        self.error[:2, 3] = x, y

    def watch(self, seconds=1.5):
        for _ in range(round(seconds * self._rate)):
            self.frame()

    def frame(self, **changes):
        """Take one frame, in which all things have these changes."""
        things = [replace(thing, **changes) for thing in self.things]
        pose, points, shown = render(self.at, tuple((tuple(thing.center), thing.size) for thing in things))
        sightings = [
            Sighting(
                thing.object_id,
                Box(thing.center, np.eye(3), thing.size).moved(self.error),
                thing.category,
                0.8,
                supported=not thing.lift,
                guess=thing.guess,
            )
            for index, thing in enumerate(things)
            if thing.found and index in shown
        ]
        frame = Frame(points, pose=self.error @ pose)
        self.map.update(sightings, DepthSample(frame), next(self._stamps))

    def entries(self):
        """Return (category, x, y) by id."""
        return {e.id: (e.category, *e.box.center[:2].round(2).tolist()) for e in self.map.entries()}


@pytest.fixture(params=[2, 15], ids=lambda rate: f"{rate} Hz")
def world(request):
    return World(request.param)
