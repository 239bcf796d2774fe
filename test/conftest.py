import os
import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from hypothesis import settings

from object_views import View

os.environ["ROS_PYTHON_CHECK_FIELDS"] = "1"  # As Humble always does. The nodes inherit it.

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def data():
    """Public recordings and data sets, which their terms keep outside this repository."""
    folder = Path(__file__).resolve().parents[2] / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("needs the public test data in ../shared/data")
    return folder


@pytest.fixture(scope="session")
def examples():
    """Returns the blocks of Python on a page of the manual."""
    docs = Path(__file__).parents[1] / "docs"
    return lambda page: re.findall(
        r"```python\n(.*?)```", (docs / f"{page}.md").read_text("utf-8"), re.DOTALL
    )


@pytest.fixture(scope="session")
def simulation():
    pytest.importorskip("open3d")
    return pytest.importorskip("teachable.simulation")


@pytest.fixture(scope="session")
def dome():
    """Makes a view of a two-coloured dome. `kind` gives its shape and colours; `noise` seeds the sensor."""

    def make(kind, noise=0, x=0.0, **keywords):
        looks, sensor = np.random.default_rng(kind), np.random.default_rng([kind, noise])
        v, u = np.mgrid[-1:1:40j, -1:1:40j]
        mask = u**2 + v**2 < 1
        u, v = u[mask], v[mask]
        points = np.column_stack([u, v, -np.sqrt(1 - u**2 - v**2)]) * looks.uniform(0.02, 0.09, 3)
        points += np.array([x, 0, 0.7]) + sensor.normal(0, 0.0003, points.shape)
        colors = looks.integers(20, 236, (2, 3))[(v > 0).astype(int)] + sensor.integers(-4, 5, points.shape)
        return View(points, colors.astype(np.uint8), mask=mask, viewpoint=np.zeros(3), **keywords)

    return make


@pytest.fixture(scope="session")
def copy_of(dome):
    """Makes numbered copies of a dome, each with 0.01 mm of noise."""

    def make(kind, number):
        view = dome(kind)
        return replace(
            view, points=view.points + np.random.default_rng(number).normal(0, 1e-5, view.points.shape)
        )

    return make


@pytest.fixture(scope="session")
def models():
    """The real pretrained models. The first run downloads and converts them."""
    from teachable_core.config.settings import NodeSettings
    from teachable_core.models import required_models

    try:
        loaded = required_models(NodeSettings())
    except ImportError:
        pytest.skip("needs the extra `models`")
    loaded.warm_up()
    return loaded
