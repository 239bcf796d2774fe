import sys

import pytest

from codebook_learner import ObjectLearner, ObjectSettings
from codebook_learner.codebook import Codebook
from codebook_learner.codebook.encoder import Encoder
from codebook_learner.features.dinov2 import load_network
from object_views import View


def test_a_missing_extra_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "torch", None)
    with pytest.raises(ImportError, match="extra `deep`"):
        ObjectLearner(ObjectSettings(deep_model="facebook/dinov2-small"))


@pytest.mark.slow
def test_a_network_from_a_folder_joins_the_other_cues(sight, tmp_path):
    transformers = pytest.importorskip("transformers", reason="needs the extra `deep`")
    config = transformers.Dinov2Config(hidden_size=32, num_hidden_layers=1, num_attention_heads=2)
    transformers.set_seed(0)
    transformers.Dinov2Model(config).save_pretrained(tmp_path)
    learner = ObjectLearner(ObjectSettings(deep_model=str(tmp_path)))
    learner.teach("can", sight("red can"))
    learner.teach("box", View(points=sight("blue box").points))
    assert [learner.ask(sight(name, 1)).label for name in ("red can", "blue box")] == ["can", "box"]


@pytest.mark.slow
def test_a_network_is_known_by_its_weights_and_not_by_its_name(tmp_path):
    transformers = pytest.importorskip("transformers", reason="needs the extra `deep`")
    config = transformers.Dinov2Config(hidden_size=32, num_hidden_layers=1, num_attention_heads=2)

    def encoder_id(name, seed):
        transformers.set_seed(seed)
        transformers.Dinov2Model(config).save_pretrained(tmp_path / name)
        load_network.cache_clear()
        return Encoder(Codebook({}), ObjectSettings(deep_model=str(tmp_path / name))).id

    assert encoder_id("one", 0) == encoder_id("two", 0) != encoder_id("two", 1)
