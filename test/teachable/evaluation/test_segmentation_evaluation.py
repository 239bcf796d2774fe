import json

import cv2
import numpy as np
import pytest

from teachable.cli import main
from teachable.evaluation.labelled_frames import cut_out_counts, objects_alone, overlap_scores

pytestmark = pytest.mark.slow


def evaluate(capsys, *arguments):
    assert main(["evaluate", "segmentation", *map(str, arguments), "--json"]) == 0
    return json.loads(capsys.readouterr().out)


@pytest.fixture
def folder(tmp_path):
    """A table from above, with two boxes that touch."""
    labels = np.zeros((240, 320), np.uint8)
    labels[80:140, 100:160], labels[70:150, 160:220] = 1, 2
    cv2.imwrite(str(tmp_path / "a_depth.png"), np.array([800, 700, 750], np.uint16)[labels])
    cv2.imwrite(str(tmp_path / "a_label.png"), labels)
    (tmp_path / "camera.json").write_text(
        '{"width": 320, "height": 240, "fx": 260, "fy": 260, "cx": 160, "cy": 120}'
    )
    (tmp_path / "objects.json").write_text('{"a": {"tall": [130, 110], "low": [190, 110], "none": [9, 9]}}')
    return tmp_path


def test_f_counts_pixels_matched_one_to_one():
    labels = np.array([1, 1, 1, 1, 3, 3, 0, 0])
    # One segment holds both objects and can match only the first: 2 × 4 / (7 + 6), at an F of 8 / 10.
    assert overlap_scores([np.arange(6), np.array([7])], labels) == pytest.approx((8 / 13, 0.5))
    assert overlap_scores([], labels) == (0, 0)


def test_fragments_are_spurious_and_cut_nothing_out():
    labels = np.repeat([1, 2, 3, 0], 10)
    # F is 18 / 19 for the first, 12 / 16 for the second, and 6 / 13 for each piece of the third.
    segments = [np.arange(9), np.arange(10, 16), np.arange(20, 23), np.arange(23, 26), np.arange(30, 40)]
    assert cut_out_counts(segments, labels) == {"objects": 3, "cut_out": 1, "roughly": 2, "spurious": 3}


def test_objects_that_share_a_segment_or_have_none_are_not_alone():
    pixels = {"a": (10, 0), "b": (30, 0), "c": (60, 0), "d": (90, 0)}
    assert objects_alone([np.arange(40), np.arange(55, 65)], (1, 100), pixels) == ["c"]


def test_the_command_scores_all_methods(folder, capsys):
    pytest.importorskip("open3d")
    results = evaluate(capsys, folder)
    assert list(results) == ["find_views", "find_views, unorganised", "Open3D recipe"]
    for result in results.values():
        assert result["f"] > 0.98 and (result["matched"], result["alone"], result["listed"]) == (1, 2, 3)
    assert main(["evaluate", "segmentation", str(folder)]) == 0
    assert "times as fast" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("objects.json", '{"a": [1]}', "should look like"),
        ("objects.json", '{"a": {"mug": [900, 1]}}', "outside"),
        ("a_label.png", "", "a_label.png: not an image"),
    ],
)
def test_broken_truth_is_named(name, content, cause, folder, capsys):
    (folder / name).write_text(content)
    assert main(["evaluate", "segmentation", str(folder), "--no-recipe"]) != 0
    assert cause in " ".join(capsys.readouterr().err.split())


@pytest.mark.xfail(
    strict=True, reason="F is 0.95: some stacked things merge, and some hidden ones stay in two"
)
def test_quality_on_osd(data, capsys):
    organised, unorganised = evaluate(capsys, data / "frames/osd", "--prefix", "test", "--no-recipe").values()
    assert organised["f"] >= 0.96 and organised["matched"] >= 0.95
    assert unorganised["f"] == pytest.approx(organised["f"], abs=0.02)


@pytest.mark.xfail(strict=True, reason="a can on a tin is one view in two frames, which leaves 35")
def test_quality_on_a_realsense(data, capsys):
    result = evaluate(capsys, data / "frames/realsense_tabletop", "--no-recipe")["find_views"]
    assert result["listed"] == 39 and result["alone"] >= 37 and result["views"] <= 44


def test_quality_on_household_things(data, capsys):
    result = evaluate(capsys, data / "frames/household", "--no-recipe")["find_views"]
    assert result["cut_out"] >= 0.82 and result["roughly"] >= 0.9 and result["spurious"] <= 1.2


@pytest.mark.xfail(strict=True, reason="unlabelled things behind the board are found")
def test_a_chessboard_gives_no_views(data, capsys):
    result = evaluate(capsys, data / "frames/ycb_video", "--no-recipe")["find_views"]
    assert result["cut_out"] == 1
    assert [result["frames"][name]["spurious"] for name in ("0050_01", "0050_19")] == [0, 0]
