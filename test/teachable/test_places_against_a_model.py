"""Random changes to all that a memory holds, and restores of any of its files, held against a simple model.

Each lesson shows a new thing, with a spot and a home of its own. So whatever is said about one thing under
the label of another is seen at once.
"""

import itertools
import random
import shutil
from contextlib import suppress
from copy import deepcopy
from dataclasses import replace

import numpy as np
import pytest

from object_views import Box, Frame
from teachable import Perception, RequestError
from teachable_core.memory.folder import CONTEXTS_FILE, LESSONS_FILE, MAP_FILE
from teachable_core.places.file import RECORDED
from teachable_core.results import RecognizedObject

ACTIONS = {"teach": 5, "visit": 6, "set home": 4, "rename": 1, "forget": 1, "undo": 1, "import": 1}
ACTIONS |= {"recording": 1, "back up": 2, "restore": 3, "restart": 1}
NOW = itertools.count(1)


def spot(thing):
    return [10.0 * thing, 0.0, 1.0]


def home(thing):
    return [10.0 * thing, 5.0, 1.0]


def visit(robot, view, label, position, fixed_frame):
    """Show one thing that is recognised to the map and the contexts, as `observe` does."""
    pose, category = np.eye(4), robot._recognizer.table.ids[label]
    pose[0, 3] = position[0]
    item = RecognizedObject.unknown(next(NOW), replace(view, box=Box((0, 0, 1), np.eye(3), (0.1, 0.1, 0.1))))
    item = replace(item, appearance_category_id=category, appearance_confidence=0.9)
    robot.reset_scene()
    for _ in range(12):
        frame = Frame(np.empty((0, 3)), pose=pose, fixed_frame=fixed_frame, stamp=next(NOW) / 4)
        robot._map.see([item], frame)
        context = robot._contexts.see([item], frame.stamp, learning=fixed_frame == "map")
        robot._pass_on()
        robot._map.note_context(context)
    robot._map.see([], replace(frame, fixed_frame="map"))
    return context


@pytest.mark.parametrize("seed", range(10))
@pytest.mark.slow
def test_no_fact_ever_goes_to_another_label(tmp_path, dome, seed):
    chance, folder, things = random.Random(seed), tmp_path / "memory", itertools.count(1)
    model = {
        LESSONS_FILE: {"things": {}, "history": []},  # The thing of each label, and that before each change.
        MAP_FILE: {"seen": set(), "homes": {}},  # The name of the context of each thing's home.
        CONTEXTS_FILE: {"seen": set()},
    }
    robot, backups = Perception(folder), []
    try:
        for step, action in enumerate(chance.choices(list(ACTIONS), list(ACTIONS.values()), k=70)):
            lessons, places, contexts = model.values()
            before = dict(lessons["things"])
            label, thing = chance.choice([*before.items()] or [(None, None)])
            free = chance.choice([name for name in "abcdefghijklmnopqrstuvwxyz" if name not in before][:2])
            if action in ("teach", "import"):
                thing = lessons["things"][free] = next(things)
                if action == "teach":
                    robot.teach(free, dome(thing).thinned(100))
                else:
                    with Perception(tmp_path / f"other {step}") as other:
                        other.teach(free, dome(thing).thinned(100))
                    robot.import_lessons(other.memory_dir)
            elif action == "visit" and label:
                context = visit(robot, dome(thing), label, spot(thing), "map")
                if context.id and not robot.get_context(context.id).named:
                    robot.name_context(f"room {step}")
                places["seen"].add(thing), contexts["seen"].add(thing)
            elif action == "recording" and label:  # It shows the thing on the spot of another.
                visit(robot, dome(thing), label, spot(chance.choice([*before.values()])), f"{RECORDED}{step}")
            elif action == "set home" and label and (named := [c for c in robot.list_contexts() if c.named]):
                context = chance.choice(named)
                robot.set_home(label, context.id, home(thing))
                places["homes"][thing] = context.name
            elif action == "rename" and label:
                robot.rename(label, free)
                lessons["things"][free] = lessons["things"].pop(label)
            elif action == "forget" and label:
                robot.forget(label)
                del lessons["things"][label]
            elif action == "undo" and robot.list_changes():
                robot.undo()
                lessons["things"] = before = lessons["history"].pop()
            elif action == "back up":
                robot.backup(tmp_path / str(step))
                backups.append((tmp_path / str(step), deepcopy(model)))
            elif action in ("restore", "restart"):
                robot.close()
                for name in (
                    chance.sample(list(model), chance.randint(1, 3))
                    if backups and action == "restore"
                    else ()
                ):
                    backup, then = chance.choice(backups)
                    shutil.copy(backup / name, folder)
                    model[name] = deepcopy(then[name])
                robot, before = Perception(folder), model[LESSONS_FILE]["things"]
            if before != model[LESSONS_FILE]["things"]:
                lessons["history"].append(before)
            check(robot, *model.values(), (step, action))
    finally:
        robot.close()


def check(robot, lessons, places, contexts, when):
    things, entries, misplaced = lessons["things"], [], []
    assert robot.list_categories() == dict.fromkeys(things, 1), when
    with suppress(RequestError):  # There is no map yet.
        entries, misplaced = robot.locate(), robot.misplaced()
    located = sorted((entry.label, entry.box.center.round(6).tolist()) for entry in entries if entry.label)
    assert located == sorted((label, spot(one)) for label, one in things.items() if one in places["seen"]), (
        when
    )
    homed = {entry.label: entry for entry in misplaced if entry.home is not None and entry.home[1]}
    assert homed.keys() == {label for label, _ in located if things[label] in places["homes"]}, when
    names = {context.name for context in robot.list_contexts()}
    for label, entry in homed.items():
        given = places["homes"][things[label]]
        assert entry.home.tolist() == home(things[label]), when
        assert entry.belongs_in_name == (given if given in names else ""), when
    for context in robot.list_contexts():
        assert {things[label] for label, _ in context.objects} <= contexts["seen"], when
