import json

import cv2
import numpy as np
import pytest

from teachable.cli import main
from teachable.evaluation.frames import SCENE_INTERVAL_S, Teacher
from teachable.evaluation.labelled_frames import LabelledFrames
from teachable.evaluation.results import Tally, new_robot

BOXES = {"red": ((40, 40, 200), 50, 50, 100), "blue": ((200, 70, 40), 30, 80, 40)}
"""Blue, green and red; height and width in pixels; and how tall it is in millimetres."""


def evaluate(capsys, *arguments):
    assert main(["evaluate", "naming", *map(str, arguments), "--json"]) == 0
    return json.loads(capsys.readouterr().out)


@pytest.fixture
def folder(tmp_path):
    """Four pictures of a table from above, with two boxes that move and a label on nothing."""
    for number in range(4):
        labels = np.zeros((240, 320), np.uint8)
        depth, colors = np.full((240, 320), 800, np.uint16), np.full((240, 320, 3), 150, np.uint8)
        for label, (color, height, width, tall) in enumerate(BOXES.values(), 1):
            place = np.s_[70 + 9 * number :, 110 * label - 40 :]
            labels[place][:height, :width] = label
            depth[labels == label], colors[labels == label] = 800 - tall, color
        labels[200:220, 20:40] = 3
        for kind, image in (("depth", depth), ("color", colors), ("label", labels)):
            cv2.imwrite(str(tmp_path / f"{number}_{kind}.png"), image)
    camera = {"width": 320, "height": 240, "fx": 260, "fy": 260, "cx": 160, "cy": 120}
    (tmp_path / "camera.json").write_text(json.dumps(camera))
    names = dict(enumerate([*BOXES, "unseen"], 1))
    (tmp_path / "objects.json").write_text(json.dumps(dict.fromkeys("0123", names)))
    return tmp_path


@pytest.mark.slow
def test_later_appearances_are_questions_and_a_thing_not_found_counts_against(folder, capsys):
    once, twice, half = evaluate(capsys, folder, "--lessons", 1, 2, "--seeds", 4)
    assert [row["questions"] for row in (once, twice, half)] == [36, 24, 16]
    for row in (once, twice):
        assert (row["right"], row["wrong"], row["untaught_but_named"]) == (pytest.approx(2 / 3), 0, None)
    assert (half["things_taught"], half["untaught_but_named"]) == (2, 0)


def test_a_folder_without_names_is_refused(folder, capsys):
    (folder / "objects.json").unlink()
    assert main(["evaluate", "naming", str(folder)]) != 0
    assert "must name the labels" in capsys.readouterr().err


def household_tally(data, lessons, untaught):
    """The first seed of the protocol."""
    frames = LabelledFrames(data / "frames/household")
    random, tally = np.random.default_rng(0), Tally()
    order, left_out = random.permutation(len(frames)), random.permutation(frames.names)[:untaught].tolist()
    with new_robot(None) as robot:
        teacher = Teacher(robot, lessons, left_out, tally)
        for number, position in enumerate(order):
            teacher.show(frames[position], number * SCENE_INTERVAL_S)
    return tally


@pytest.mark.slow
def test_one_lesson_names_half_of_the_household_things(data):
    tally = household_tally(data, 1, 0)
    assert tally["right"] >= 0.52 * tally["questions"]
    assert tally["wrong"] <= 0.06 * tally["questions"]


@pytest.mark.slow
def test_three_lessons_name_more_of_them_and_few_untaught_ones(data):
    tally = household_tally(data, 3, 23)
    assert tally["right"] >= 0.62 * tally["questions"]
    assert tally["wrong"] <= 0.05 * tally["questions"]
    assert tally["untaught but named"] <= 0.15 * tally["untaught"]
