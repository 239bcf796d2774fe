import json
from collections import Counter

import cv2
import numpy as np
import pytest

from codebook_learner import Answer
from teachable.cli import main
from teachable.evaluation.objects import protocols
from teachable.evaluation.objects.codebooks import STALLED_AFTER, ScheduledLearner
from teachable.evaluation.objects.protocols import Dataset, run_teacher

pytestmark = pytest.mark.slow

PAINTS = {"red": (40, 40, 190), "green": (60, 160, 50), "blue": (190, 70, 40), "yellow": (30, 190, 200)}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """Four categories of two objects, with four views each."""
    root, random = tmp_path_factory.mktemp("views"), np.random.default_rng(0)
    for category, paint in PAINTS.items():
        for instance in "ab":
            (root / category / instance).mkdir(parents=True)
            for view in range(4):
                stem = root / category / instance / f"view_{view}"
                cv2.imwrite(
                    f"{stem}_crop.png", (paint + random.integers(25, size=(16, 16, 3))).astype(np.uint8)
                )
                cv2.imwrite(f"{stem}_maskcrop.png", np.full((16, 16), 255, np.uint8))
    return root


@pytest.fixture
def paths(folder):
    """The data set, handing out each view's path in place of the view."""
    dataset = Dataset(folder)
    dataset.read = lambda path: path
    return dataset


class Pupil:
    """Reads the label from the path, and errs on the questions that it is told to."""

    def __init__(self, errs=lambda question: False):
        self.errs, self.stored, self.asked = errs, [], []

    def teach(self, label, path):
        self.stored.append(path)

    correct = teach

    def ask(self, path):
        assert path not in self.stored
        self.asked.append(path)
        return Answer("nonsense" if self.errs(len(self.asked)) else path.parts[-3], True, 1.0)


def test_a_perfect_pupil_gets_one_question_for_each_known_category(paths):
    assert run_teacher(Pupil(), paths, 0).scores() == {
        "categories_learned": 4,
        "questions": 2 + 3 + 4,
        "global_accuracy": 1,
        "views_per_category": 3,
    }


def test_two_of_three_is_not_a_pass(paths):
    session = run_teacher(Pupil(lambda question: question == 1), paths, 0)
    assert session.passed_at == [0, 4, 7, 11]
    assert session.stored == 13


def test_the_teacher_gives_up_after_100_more_questions(paths, monkeypatch):
    monkeypatch.setattr(
        paths, "paths", lambda label: [paths.objects[label][0][0].with_name(str(i)) for i in range(99)]
    )
    scores = run_teacher(Pupil(lambda question: question % 2), paths, 0).scores()
    assert (scores["categories_learned"], scores["questions"]) == (1, 102)


def test_the_teacher_stops_when_every_view_is_stored(paths):
    assert len(run_teacher(Pupil(lambda question: True), paths, 0).answers) == 2 * (8 - 3)


def test_unseen_objects_are_never_taught(paths):
    pupil = Pupil()
    protocols.run_unseen(pupil, paths, 0)
    assert not {path.parent for path in pupil.asked} & {path.parent for path in pupil.stored}
    assert Counter(path.parts[-3] for path in pupil.asked) == dict.fromkeys(PAINTS, 4)


def test_scores_of_a_small_case():
    rows = [
        (True, True, True, 0.95),
        (True, False, False, 0.25),
        (False, False, True, 0.55),
        (False, False, False, 0.05),
    ]
    assert protocols.score([protocols.Outcome(*row) for row in rows]) == pytest.approx(
        {
            "accuracy": 0.5,
            "taught_named_rightly": 0.5,
            "untaught_called_unknown": 0.5,
            "auroc": 0.75,
            "calibration_error": (0.05 + 0.25 + 0.55 + 0.05) / 4,
        }
    )


@pytest.mark.parametrize(
    ("protocol", "learner", "score", "plots"),
    [
        ("teacher", "default", "global_accuracy", {"session.png", "learning.png"}),
        ("unseen", "default", "accuracy", {"reliability.png"}),
        ("unknown", "default", "auroc", {"reliability.png"}),
        ("codebooks", "static K=8 R=1", "global_accuracy", {"session.png", "codebooks.png"}),
    ],
)
def test_each_protocol_prints_json_and_plots(folder, tmp_path, capsys, protocol, learner, score, plots):
    options = f"--protocol {protocol} --seeds 2 --words 8 --representativeness 1 --json".split()
    assert main(["evaluate", "objects", str(folder), *options, "--plots", str(tmp_path)]) == 0
    assert json.loads(capsys.readouterr().out)["learners"][learner][score]["seeds"] == [1, 1]
    assert {path.name for path in tmp_path.iterdir()} == plots


@pytest.mark.parametrize(("dynamic", "updates"), [(True, [STALLED_AFTER]), (False, [])])
def test_the_papers_rule_updates_a_dynamic_codebook_when_learning_stalls(dome, dynamic, updates):
    learner, view = ScheduledLearner([dome(0)], 2, dynamic), dome(1, 1)
    learner.teach("first", dome(1))
    learner.teach("second", dome(2))
    answers = [learner.ask(view) for _ in range(STALLED_AFTER + 5)]
    assert learner.updates == updates
    assert (learner.words > 2) == dynamic
    assert not dynamic or answers[-1].label == "first"


def test_the_printed_method_reports_its_words(folder, capsys):
    options = ["--seeds", "1", "--method", "printed", "--words", "3", "--json"]
    assert main(["evaluate", "objects", str(folder), *options]) == 0
    scores = json.loads(capsys.readouterr().out)["learners"]["printed"]
    assert (scores["updates"]["mean"], scores["last_words"]["mean"]) == (0, 3)


def test_the_table_gives_mean_and_deviation(folder, capsys):
    assert main(["evaluate", "objects", str(folder), "--seeds", "1", "--method", "paper"]) == 0
    assert "4.0 ± 0.0" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("options", "cause"), [("--seeds 0", "--seeds"), ("--protocol unseen --label object", "two objects")]
)
def test_what_cannot_be_measured_is_refused(folder, capsys, options, cause):
    assert main(["evaluate", "objects", str(folder), *options.split()]) != 0
    assert cause in capsys.readouterr().err
