import numpy as np
import pytest

from object_views import View

SHAPES = {
    "ball": lambda u, v: 0.04 * np.stack([np.sin(u) * np.cos(v), np.sin(v), -np.cos(u) * np.cos(v)], axis=1),
    "can": lambda u, v: np.stack([0.035 * np.sin(u), 0.04 * v, -0.035 * np.cos(u)], axis=1),
    "box": lambda u, v: np.stack([0.06 * u, 0.09 * v, 0.05 * abs(u)], axis=1),
    "stick": lambda u, v: np.stack([0.08 * u, 0.01 * np.sin(v), -0.01 * np.cos(v)], axis=1),
}
PAINTS = {"red": (190, 40, 40), "green": (50, 160, 60), "blue": (40, 70, 190), "grey": (150, 150, 150)}


@pytest.fixture(scope="session")
def sight():
    """Makes a noisy view of the near side of a painted shape, such as "red can"."""

    def make(name, seed=0, count=700):
        paint, shape = name.split()
        random = np.random.default_rng(seed)
        u, v = random.uniform(-1.4, 1.4, (2, count))
        points = SHAPES[shape](u, v) + random.normal((0, 0, 0.8), 0.0005, (count, 3))
        shading = (0.75 + 0.25 * np.cos(u + random.uniform(-0.5, 0.5)))[:, None]
        colors = np.clip(shading * PAINTS[paint] + random.normal(0, 3, (count, 3)), 0, 255)
        return View(points=points, colors=colors.astype(np.uint8))

    return make
