import sys

import numpy as np
import pytest

from codebook_learner import ObjectLearner, ObjectSettings
from codebook_learner.codebook import Codebook
from codebook_learner.codebook.encoder import Encoder
from codebook_learner.features.dinov2 import load_network
from codebook_learner.features.picture import BACKGROUND, picture
from object_views import View


@pytest.mark.parametrize("layout", ["image", "cloud"])
def test_a_picture_is_upright_whole_and_not_mirrored(layout):
    rows, columns = np.mgrid[:40, :40]
    points = np.dstack([columns / 400, rows / 400, np.ones((40, 40))])
    colors = np.dstack([255 * (rows < 20), 255 * (columns < 20), 0 * rows]).astype(np.uint8)
    view = View(colors=colors) if layout == "image" else View(points.reshape(-1, 3), colors.reshape(-1, 3))
    image = picture(view, 32)
    assert image[[8, 8, 24], [8, 24, 24]].tolist() == [[255, 255, 0], [255, 0, 0], [0, 0, 0]]
    assert image[4:-4, 4:-4, 2].max() == 0
    assert image[0, 0, 2] == BACKGROUND


def test_a_missing_extra_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "torch", None)
    with pytest.raises(ImportError, match="extra `deep`"):
        ObjectLearner(ObjectSettings(deep_model="facebook/dinov2-small"))


def test_a_network_from_a_folder_joins_the_other_cues(sight, tmp_path):
    transformers = pytest.importorskip("transformers", reason="needs the extra `deep`")
    config = transformers.Dinov2Config(hidden_size=32, num_hidden_layers=1, num_attention_heads=2)
    transformers.set_seed(0)
    transformers.Dinov2Model(config).save_pretrained(tmp_path)
    learner = ObjectLearner(ObjectSettings(deep_model=str(tmp_path)))
    learner.teach("can", sight("red can"))
    learner.teach("box", View(points=sight("blue box").points))
    assert [learner.ask(sight(name, 1)).label for name in ("red can", "blue box")] == ["can", "box"]


def test_a_network_is_known_by_its_weights_and_not_by_its_name(tmp_path):
    transformers = pytest.importorskip("transformers", reason="needs the extra `deep`")
    config = transformers.Dinov2Config(hidden_size=32, num_hidden_layers=1, num_attention_heads=2)

    def encoder_id(name, seed):
        transformers.set_seed(seed)
        transformers.Dinov2Model(config).save_pretrained(tmp_path / name)
        load_network.cache_clear()
        return Encoder(Codebook({}), ObjectSettings(deep_model=str(tmp_path / name))).id

    assert encoder_id("one", 0) == encoder_id("two", 0) != encoder_id("two", 1)
