"""Random changes on two robots, held against a simple model: the lessons, the undo steps and the answers."""

import itertools
import random
from collections import Counter
from typing import NamedTuple

import pytest

from codebook_learner import ObjectSettings
from codebook_learner.codebook.online import CodebookLearner
from teachable import Perception, RequestError
from teachable_core.memory.lessons import UNDO_DEPTH
from teachable_core.memory.views import view_id_of

KINDS, COPIES, LABELS = range(4), range(3), "abcde"
ACTIONS = {"teach": 6, "correct": 4, "rename": 2, "forget": 1, "forget view": 1, "undo": 3, "sync": 3}
ACTIONS |= {"import": 2, "swap": 1, "restart": 1}
NOW = itertools.count(1)


class Said(NamedTuple):
    """About one view. Of two, the greater is the later. `label` is empty once it is forgotten."""

    changed: int = 0
    renamed: int = 0
    label: str = ""
    taught: int = 0
    corrected: bool = False


class Model:
    """A view is a kind and the number of its copy. Copies of a kind cannot be told apart."""

    def __init__(self):
        self.said, self.history = {}, []

    def labels(self):
        return {view: said.label for view, said in self.said.items() if said.label}

    def standing(self, kind):
        """The labels of a kind that no later correction has overruled."""
        lessons = [said for view, said in self.said.items() if said.label and view[0] == kind]
        since = max((said.taught for said in lessons if said.corrected), default=0)
        return {said.label for said in lessons if said.taught >= since}

    def change(self, kind, new):
        self.history = [*self.history, (kind, {view: self.said.get(view, Said()) for view in new})][
            -UNDO_DEPTH:
        ]
        self.said |= new

    def give(self, views, label, corrected=False):
        self.change(
            "lesson", {view: Said(now, 0, label, now, corrected) for view in views for now in [next(NOW)]}
        )

    def teach(self, view, label, correcting=False):
        stored, standing = self.labels().get(view), self.standing(view[0])
        if not (stored == label and label in standing and (len(standing) == 1 or not correcting)):
            self.give([view], label, correcting or bool(stored))

    def rename(self, old, new):
        views = [view for view, label in self.labels().items() if label == old]
        self.change(
            "rename", {view: self.said[view]._replace(renamed=next(NOW), label=new) for view in views}
        )

    def merge(self, other, sync):
        theirs = {view: said for view, said in other.said.items() if said.label or sync}
        later = {view: said for view, said in theirs.items() if said > self.said.get(view, Said())}
        if any(said.label != self.labels().get(view, "") for view, said in later.items()):
            self.change("sync", later)
        self.said |= later

    def undo(self):
        kind, before = self.history.pop()
        for view, said in before.items():
            if kind == "lesson":
                said = said._replace(changed=next(NOW), renamed=0)
            elif kind == "rename":
                said = said._replace(changed=self.said[view].changed, renamed=next(NOW))
            self.said[view] = said


@pytest.fixture(scope="module")
def codebooks(dome):
    learners = [CodebookLearner(ObjectSettings(), seed) for seed in range(1, 4)]
    for learner, kind in itertools.product(learners, KINDS):
        learner.observe(dome(kind), taught=True)
    return [learner.codebook for learner in learners]


@pytest.mark.parametrize("seed", range(12))
@pytest.mark.slow
def test_lessons_and_answers_agree_with_the_model(tmp_path, copy_of, codebooks, seed):
    chance = random.Random(seed)
    views = {view: copy_of(*view) for view in itertools.product(KINDS, COPIES)}
    robots, models = [Perception(tmp_path / name) for name in "ab"], [Model(), Model()]
    try:
        for step, action in enumerate(chance.choices(list(ACTIONS), list(ACTIONS.values()), k=80)):
            which = chance.randrange(2)
            robot, model, label = robots[which], models[which], chance.choice(LABELS)
            view, old = chance.choice(list(model.labels().items()) or [(None, None)])
            if action == "teach":
                view = chance.choice(list(views))
                robot.teach(label, views[view])
                model.teach(view, label)
            elif action == "correct" and view:
                robot.correct(label, view_id=view_id_of(views[view]))
                model.teach(view, label, correcting=True)
            elif action == "rename" and view and old != label:
                robot.rename(old, label, merge=True)
                model.rename(old, label)
            elif action == "forget" and view:
                robot.forget(old)
                model.give([view for view, label in model.labels().items() if label == old], "")
            elif action == "forget view" and view:
                robot.forget(view_id=view_id_of(views[view]))
                model.give([view], "")
            elif action == "undo" and model.history:
                robot.undo()
                model.undo()
            elif action == "undo":
                with pytest.raises(RequestError, match="nothing to undo"):
                    robot.undo()
            elif action in ("sync", "import"):
                robots[1 - which].export_lessons(tmp_path / str(step))
                robot.import_lessons(tmp_path / str(step), sync=action == "sync")
                model.merge(models[1 - which], action == "sync")
            elif action == "swap":  # It ends in the course of the next change.
                robot._recognizer.use_codebook(chance.choice(codebooks))
                robot._recognizer.work()
            elif action == "restart":
                robot.close()
                robot = robots[which] = Perception(robot.memory_dir)

            assert robot.list_categories() == Counter(model.labels().values()), (step, action)
            assert len(robot.list_changes()) == len(model.history), (step, action)
            for kind in filter(model.standing, KINDS):
                answer, standing = robot.ask(copy_of(kind, 100 + step)), model.standing(kind)
                if len(standing) == 1:
                    assert {answer.label} == standing, (step, action, kind)
                else:
                    assert not answer.known and standing <= dict(answer.alternatives).keys(), (
                        step,
                        action,
                        kind,
                    )
    finally:
        for robot in robots:
            robot.close()
