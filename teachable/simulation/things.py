"""Objects that the simulated camera can be shown."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from object_views import Box
from teachable.simulation.meshes import Mesh, turn


@dataclass(frozen=True, eq=False)
class Thing:
    """A named object, and the true box round all of it."""

    name: str
    meshes: tuple[Mesh, ...]
    box: Box

    @classmethod
    def of(cls, name: str, meshes: Sequence[Mesh]) -> Thing:
        """Assemble a thing that stands on the origin, with its longer side along x."""
        corners = np.vstack([mesh.corners.reshape(-1, 3) for mesh in meshes])
        low, high = corners.min(axis=0), corners.max(axis=0)
        size = high - low
        if size[1] > size[0] + 1e-6:
            return cls.of(name, [mesh.turned("z", 90) for mesh in meshes])
        center = np.array([0, 0, size[2] / 2])
        shift = center - (low + high) / 2
        return cls(name, tuple(mesh.at(*shift) for mesh in meshes), Box(center, np.eye(3), size))

    def standing_at(self, base: np.ndarray, yaw: float) -> Thing:
        """The same thing with the middle of its underside at `base` (3,), turned by `yaw` degrees."""
        rotation = turn("z", yaw) @ self.box.axes.T
        translation = base - rotation @ self.base
        meshes = tuple(mesh.transformed(rotation, translation) for mesh in self.meshes)
        return Thing(self.name, meshes, self.box.transformed(rotation, translation))

    @property
    def base(self) -> np.ndarray:
        return self.box.center - (0, 0, self.box.size[2] / 2)

    @property
    def yaw(self) -> float:
        return float(np.degrees(np.arctan2(self.box.axes[1, 0], self.box.axes[0, 0])))
