import argparse
import json
import math

import numpy as np
import pytest
from sklearn.linear_model import Ridge

from teachable.evaluation.contexts.array_learner import ArrayLearner
from teachable.evaluation.contexts.baselines import DeepBoltzmannMachine, Ease, IncrementalLda, stacked_rbm
from teachable.evaluation.contexts.command import contexts, contexts_arguments
from teachable.evaluation.contexts.dataset import (
    Scenes,
    choose_rooms,
    corrupt,
    hidden_object_recall,
    model_entropy,
    reconstruction_scores,
)
from teachable.evaluation.contexts.quality import (
    depth,
    fit_in_turn,
    foreign,
    precision_recall_f1,
    with_one_more,
)
from teachable.readers.scenes import read_scenes

pytestmark = pytest.mark.slow


def evaluate(*arguments):
    parser = argparse.ArgumentParser()
    contexts_arguments(parser)
    contexts(parser.parse_args([*map(str, arguments), "--seeds", "1"]))


def two_rooms(count):
    presence = np.repeat([[0.85, 0.02], [0.02, 0.85]], 6, axis=1)
    return (np.random.default_rng(0).random((count, 12)) < presence[np.arange(count) % 2]).astype(np.float32)


@pytest.fixture
def scene_file(tmp_path):
    lines = [
        json.dumps({"category": f"[red]room {i % 2}", "objects": [f"[b]{k}" for k in np.flatnonzero(vector)]})
        for i, vector in enumerate(two_rooms(24))
    ]
    (tmp_path / "scenes.jsonl").write_text("\n".join(lines))
    return tmp_path / "scenes.jsonl"


def test_eq_10():
    activity, profiles = np.array([[1.0, 0.0], [0.3, 0.3]]), np.array([[0.5, 0.5, 0.5, 0.5], [0.9, 0, 0, 0]])
    assert model_entropy(activity, profiles) == pytest.approx(
        0.5 * 0.75 * math.log(4) + 0.5 * math.log(2) / 2
    )


def test_eq_11_to_14():
    true, corrupted, chosen, answer = np.array(
        [
            [1, 1, 0, 0, 0, 0, 0, 0, 0, 0],
            [0, 1, 1, 0, 0, 0, 0, 0, 0, 0],
            [1] * 4 + [0] * 6,
            [1, 0, 0, 0, 1, 1, 0, 0, 0, 0],
        ]
    )[:, None]
    scores = reconstruction_scores(true, corrupted, chosen > 0, answer)
    assert scores == {"CDk": 1 - 1 / 4, "CDak": 1 - 1 / 2, "CD": 1 - 3 / 4, "CDa": 1 - 3 / 2}


def test_corruption_flips_half_of_a_share_alpha():
    corrupted, chosen = corrupt(np.zeros((500, 10)), np.random.default_rng(0))
    assert set(chosen.sum(axis=1)) == {4}
    assert not corrupted[~chosen].any()
    assert corrupted[chosen].mean() == pytest.approx(0.5, abs=0.03)


def test_recall_is_averaged_by_scene_and_skips_what_is_shown():
    scenes = np.zeros((3, 9))
    scenes[0, [0, 8]] = scenes[1, [0, 1, 6]] = scenes[2, 8] = 1
    assert hidden_object_recall(scenes, lambda shown: -np.arange(9.0) + 0 * shown) == pytest.approx(
        (1 / 2 + 1) / 2
    )


def test_ease_is_ridge_regression():
    vectors = two_rooms(100).astype(float)
    ridge = Ridge(alpha=50).fit(vectors[:, 1:], vectors[:, 0])
    assert Ease(vectors).reconstruct(vectors)[:, 0] == pytest.approx(ridge.predict(vectors[:, 1:]))


def test_a_foreign_object_is_absent_and_allowed():
    scenes, odds = np.array([[1.0, 1, 0, 0], [1, 0, 1, 0]]), np.array([[5.0, 5, 0, 1], [1, 0, 1, 0]])
    tests, truth = with_one_more(scenes, odds, np.random.default_rng(0))
    assert tests.tolist() == [[1, 1, 0, 1]]
    assert precision_recall_f1(np.array([[False, True, False, True]]), truth) == [1 / 2, 1, 2 / 3]


def test_a_baseline_sets_the_oddest_object_aside_before_it_judges_the_next():
    weights = np.array([[0, 3.0, -4], [2, 0, -4], [-4, -4, 0]])
    assert fit_in_turn(np.ones((1, 3)), lambda shown: shown @ weights).tolist() == [[2, np.inf, -8]]


def test_the_baselines_learn_two_rooms():
    vectors = two_rooms(600)
    machine, topics = DeepBoltzmannMachine.untrained([12, 4, 2], seed=0), IncrementalLda(12, seed=0)
    machine.learn(vectors)
    topics.learn(vectors[:250])
    for model in (machine, topics, stacked_rbm(vectors, [4, 3], online=True, seed=0)):
        guess = model.reconstruct(vectors[:1])[0]
        assert guess[:6].min() > 2 * guess[6:].max()


def test_every_protocol_runs(scene_file, tmp_path, capsys):
    evaluate(scene_file, "--json", "--plots", tmp_path / "plots")
    tables = {key: table["rows"] for key, table in json.loads(capsys.readouterr().out).items()}
    default = {row["measure"]: row["mean"] for row in tables["rooms"] if row["method"] == "default"}
    assert (default["NMI, shuffled"], default["Finest contexts"]) == (pytest.approx(1), 2)
    assert tables["growth_contexts"][-1]["default"] == len(tables["tree"]) == 2
    assert len(tables["reconstruction"]) == 18
    assert len(list((tmp_path / "plots").glob("*.png"))) == 4


def test_labels_are_printed_as_text(scene_file, capsys):
    evaluate(scene_file, "--protocol", "tree")
    printed = capsys.readouterr().out
    assert "[red]room 1 12" in printed
    assert "[b]" in printed


def test_two_bare_scenes_are_enough(tmp_path, capsys):
    (tmp_path / "bare.jsonl").write_text('["mug"]\n["pen"]')
    evaluate(tmp_path / "bare.jsonl", "--json")
    assert json.loads(capsys.readouterr().out)["rooms"]["rows"][0]["mean"] is None


def test_an_unknown_category_is_named(scene_file):
    with pytest.raises(ValueError, match="no scene has the category 'hall'"):
        evaluate(scene_file, "--categories", "hall")


def test_the_default_finds_the_rooms_of_ade(data):
    from sklearn.metrics import normalized_mutual_info_score

    rooms = Scenes(choose_rooms(read_scenes(data / "scenes/ade20k.jsonl"), None, 200))
    subject = ArrayLearner("default", len(rooms.labels), seed=0)
    subject.learn(rooms.shuffled(0))
    assert normalized_mutual_info_score(rooms.categories, subject.context_ids(rooms.vectors)) >= 0.74


def test_the_default_beats_the_baselines_at_foreign_objects_in_ade(data):
    (table,) = foreign(Scenes(read_scenes(data / "scenes/ade20k.jsonl")), seeds=1)
    ours, *others = (row for row in table.rows if row["object"] == "from elsewhere")
    assert all(ours["F1"] > other["F1"] + 0.03 for other in others)


def test_depth_pays_with_few_scenes_of_ade(data):
    rooms = Scenes(choose_rooms(read_scenes(data / "scenes/ade20k.jsonl"), None, 40))
    (table,) = depth(rooms, seeds=1)
    recall = {row["method"]: row["mean"] for row in table.rows if row["learned"] == "first 20"}
    assert recall["default"] > 1.02 * max(recall["flat"], recall["EASE"])
