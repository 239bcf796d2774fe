import numpy as np
import pytest

from object_views.grid.grid import RangeImage, turned_cells, usual_turns
from object_views.segmentation import network

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def pictures(simulation, tmp_path_factory):
    pytest.importorskip("torch")
    from training.pictures import Pictures

    pictures = Pictures(tmp_path_factory.mktemp("pictures"), files=6, scenes=1)
    pictures.render()
    return pictures


def test_a_batch_follows_from_its_step_alone(pictures, tmp_path):
    again = pictures._replace(folder=tmp_path)
    again.render()
    again.batch(3, 1)
    for a, b in zip(pictures.batch(9, 0), again.batch(9, 0), strict=True):
        assert np.isfinite(a).all()
        np.testing.assert_array_equal(a, b)


def test_a_stopped_training_goes_on_as_if_it_had_not_stopped(pictures, tmp_path):
    import torch

    from training.learning import train

    whole = train(pictures, 4, tmp_path / "whole.pt").state_dict()
    half = train(pictures, 4, tmp_path / "parts.pt", until=2).state_dict()
    assert not torch.equal(half["fine.weight"], whole["fine.weight"])
    torch.testing.assert_close(train(pictures, 4, tmp_path / "parts.pt").state_dict(), whole)


def test_fitted_classifiers_keep_the_things_of_a_frame_apart(pictures, simulation, tmp_path, monkeypatch):
    from object_views import NetworkSegmenter
    from object_views.segmentation import grouping
    from training.classifiers import fit_classifiers

    fit_classifiers(pictures, 150, tmp_path / "fitted.npz")
    monkeypatch.setattr(grouping, "_weights", lambda: dict(np.load(tmp_path / "fitted.npz")))
    room = simulation.make_room(things=["cereal box", "paint can"])
    shot = simulation.SimulatedCamera().render(room, simulation.facing_table())
    labels = NetworkSegmenter().segment(shot.frame)
    assert {np.median(labels[shot.labels == thing]) for thing in (0, 1)} == {1, 2}


def test_opencv_runs_an_exported_network_as_pytorch_does(tmp_path, monkeypatch):
    torch = pytest.importorskip("torch")
    pytest.importorskip("onnx")
    from training.network import UNet, export

    torch.manual_seed(0)
    export(model := UNet(), tmp_path / "network.onnx")
    monkeypatch.setattr(network, "WEIGHTS", tmp_path / "network.onnx")
    monkeypatch.setattr(network, "_idle", type(network._idle)())
    random = np.random.default_rng(0)
    depth, colors = random.uniform(0.5, 1, (64, 96)), random.integers(0, 255, (64, 96, 3))
    cells = RangeImage(
        depth.astype(np.float32), colors.astype(np.uint8), np.array([-0.2, 0.004, -0.1, 0.004])
    )
    cells = turned_cells(cells, usual_turns(cells))
    fine, _ = model(torch.from_numpy(network.network_input(cells.depth, cells.colors, cells.rays))[None])
    expected = torch.nn.functional.pixel_shuffle(fine, 2)[0].detach().numpy()
    np.testing.assert_allclose(network.predict(cells)[1:4], expected, atol=1e-4)
