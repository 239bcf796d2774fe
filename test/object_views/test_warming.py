import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

pytestmark = pytest.mark.slow

SCRIPT = """
import gc, sys
import numba, numpy as np
from object_views import Frame, Tracker, find_views, warm_up

def compiled():
    kernels = [each for each in gc.get_objects() if type(each) is numba.core.registry.CPUDispatcher]
    return sum(len(each.signatures) for each in kernels if (each.__module__ or "").startswith("object_views"))

warm_up()
before, tracker = compiled(), Tracker()
points, colors = np.load(sys.argv[1]).values()
x_forward = points[..., [2, 0, 1]] * (1, -1, -1)
frames = [Frame(points, colors), Frame(points, colors, up=(0, -0.8, -0.6)), Frame(x_forward)]
frames += [Frame(points.reshape(-1, 3) + 0.01), Frame(points[::5, ::5].reshape(-1, 3) - 0.01)]
for frame in [*frames, Frame(points[:40])]:
    tracker.update([view.thinned() for view in find_views(frame)], 0)
print(before, compiled())
"""


def test_no_frame_compiles_anything_after_warm_up(kitchen_shot, tmp_path):
    np.savez(tmp_path / "frame.npz", kitchen_shot.frame.points, kitchen_shot.color)
    command = [sys.executable, "-c", SCRIPT, tmp_path / "frame.npz"]
    before, after = subprocess.check_output(command, cwd=Path(__file__).parents[2]).split()
    assert int(before) == int(after) > 0
