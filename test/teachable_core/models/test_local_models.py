from dataclasses import replace
from functools import partial

import numpy as np
import pytest

from object_views import NetworkSegmenter, View
from teachable import ErrorCode, Perception, RequestError, Settings
from teachable.cli import main
from teachable.evaluation.frames import gestures
from teachable.evaluation.labelled_frames import LabelledFrames
from teachable_models.weights import WeightsError

ON = Settings.from_parameters({"models": True})


def refusal(call, *arguments):
    with pytest.raises(RequestError) as caught:
        call(*arguments)
    return caught.value


def share_on(item, mask):
    hits = mask.ravel()[item.view.indices]
    return 2 * hits.sum() / (len(hits) + mask.sum())


@pytest.fixture(scope="module")
def shot(simulation):
    room = simulation.make_room(things=["mug", "apple", "book"])
    return simulation.SimulatedCamera(640, 480).render(room, simulation.facing_table())


def test_without_models_words_are_refused_and_the_rest_runs(tmp_path, dome):
    with Perception(tmp_path) as robot:
        robot.teach("mug", dome(1))
        assert not robot.models and robot.ask(dome(1, noise=1)).label == "mug"
        for error in (
            refusal(robot.suggest, dome(1)),
            refusal(robot.search, "mug"),
            refusal(partial(robot.search, on_map=True), "mug"),
        ):
            assert error.code is ErrorCode.INACTIVE and "models" in str(error)


def test_models_that_are_wanted_and_missing_are_an_error(tmp_path, capsys):
    (tmp_path / "on.yaml").write_text(f"models: true\nmodels_dir: {tmp_path / 'empty'}")
    with pytest.raises((WeightsError, ImportError), match="models"):
        Perception(tmp_path / "memory", Settings.load(tmp_path / "on.yaml"))
    options = ["--settings", str(tmp_path / "on.yaml"), "--memory-dir", str(tmp_path / "memory")]
    assert main(["memory", "import", str(tmp_path), *options]) == 1
    assert "models" in capsys.readouterr().err and not (tmp_path / "memory").exists()


@pytest.mark.slow
def test_things_that_were_never_taught_are_named_and_found(tmp_path, models, shot):
    pose = np.vstack([np.column_stack([shot.pose.rotation, shot.pose.position]), [0, 0, 0, 1]])
    with Perception(tmp_path, ON) as robot:
        for stamp in (0.0, 0.2, 0.4):
            robot.observe(replace(shot.frame, stamp=stamp, pose=pose))
        (mug,) = robot.search("a mug")
        assert share_on(mug, shot.labels == 0) > 0.75 and not robot.search("a hair dryer")
        suggestions = robot.suggest(object_id=mug.id)
        assert suggestions[0].label == "mug" and 0.3 < suggestions[0].probability <= 1
        assert "mug" in dict(robot.suggest(replace(mug.view, crop=None)))
        assert not any(item.label or item.best_guess for item in robot.find_objects())
        assert refusal(robot.search, " ?").code is ErrorCode.INVALID
        assert refusal(robot.search, "mug " * 99).code is ErrorCode.LIMIT
        assert refusal(robot.suggest, View(mug.view.points)).code is ErrorCode.INVALID
    with Perception(tmp_path, ON) as robot:
        (entry,) = robot.search("a mug", on_map=True)
        assert not entry.in_sight and not entry.label and entry.box.size.max() < 0.15


@pytest.mark.slow
def test_sam_cuts_out_more_on_a_real_shelf(tmp_path, models, data):
    frames, cut_out = LabelledFrames(data / "frames/apc_shelf"), []
    for settings in (None, ON):
        with Perception(tmp_path, settings) as robot:
            best = []
            for number in range(0, len(frames), 2):
                objects = robot.observe(replace(frames[number].frame, stamp=number)).objects
                labels = frames[number].labels
                best += [max(share_on(item, labels == n) for item in objects) for n in np.unique(labels)[1:]]
        cut_out.append(np.mean(np.greater(best, 0.75)))
    assert cut_out[1] > max(cut_out[0], 0.68)


@pytest.mark.slow
def test_sam_has_nothing_to_say_without_colour_or_things(simulation, models, shot):
    grey = replace(shot.frame, colors=None)
    np.testing.assert_array_equal(models.segment(grey), NetworkSegmenter().segment(grey))
    bare = simulation.SimulatedCamera(640, 480).render(
        simulation.make_room(things=[]), simulation.facing_table()
    )
    assert not models.segment(bare.frame).any()


@pytest.mark.slow
def test_switching_models_on_and_off_costs_no_lesson(tmp_path, models, shot):
    for settings, number in ((None, 0), (ON, 1), (None, 2), (ON, None)):
        with Perception(tmp_path, settings) as robot:
            objects = robot.observe(shot.frame).objects
            items = [max(objects, key=lambda item: share_on(item, shot.labels == n)) for n in range(3)]
            assert [item.label for item in items[:number]] == ["0", "1", "2"][:number]
            if number is not None:
                robot.teach(str(number), object_id=items[number].id)


@pytest.mark.slow
def test_a_list_of_ones_own_and_a_folder_of_weights(tmp_path, models, shot, capsys):
    from teachable_models.weights import DINOV2, SAM, SIGLIP, Weights

    for name in (DINOV2, SIGLIP, SAM):
        (tmp_path / name.split("/")[1]).symlink_to(Weights.find(name).folder)
    (tmp_path / "names.txt").write_text("Coffee_Mug\nred apple\n")
    assert main(["models", "prepare", "--models-dir", str(tmp_path)]) == 0
    assert "ready" in capsys.readouterr().out
    own = {"models": True, "models_dir": str(tmp_path), "models_names": str(tmp_path / "names.txt")}
    with Perception(tmp_path / "memory", Settings.from_parameters(own)) as robot:
        robot.observe(shot.frame)
        mug = robot.pick(pixel=gestures(shot.labels == 0)["pixel"])
        assert [label for label, _ in robot.suggest(object_id=mug.id)] == ["Coffee_Mug", "red apple"]


@pytest.mark.slow
def test_one_tap_cuts_out_a_real_glass(tmp_path, models, data):
    frames = (f for f in LabelledFrames(data / "frames" / "household") if "cup_glass" in f.names.values())
    with Perception(tmp_path, ON) as robot:
        for stamp in (0, 60):
            labelled = next(frames)
            robot.observe(replace(labelled.frame, stamp=stamp))
            truth = labelled.labels == {name: n for n, name in labelled.names.items()}["cup_glass"]
            assert share_on(robot.pick(pixel=gestures(truth)["pixel"]), truth) > 0.85
