import sys

import pytest

from object_views import find_views
from teachable_models import runtimes
from teachable_models.embedders import Dinov2
from teachable_models.models import DINOV2_SIDE
from teachable_models.pictures import squared
from teachable_models.weights import DINOV2, Weights


@pytest.mark.slow
def test_eight_bit_weights_give_what_pytorch_gives(models, simulation):
    shot = simulation.SimulatedCamera(320, 240).render(simulation.make_room(), simulation.facing_table())
    plain, fast = (
        Dinov2(Weights.find(DINOV2), DINOV2_SIDE, r) for r in (runtimes.pytorch, runtimes.openvino)
    )
    one, other = (squared(view.crop, DINOV2_SIDE) for view in find_views(shot.frame)[:2])
    assert plain.embed_masked(*one) @ fast.embed_masked(*one) > 0.99
    assert plain.embed_masked(*one) @ fast.embed_masked(*other) < 0.9
    assert sys.modules["openvino_telemetry"] is None
