import itertools
from contextlib import closing
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest

from context_learner import ContextSettings
from teachable import ErrorCode, RequestError, Settings
from teachable_core.contexts.stored import StoredContexts
from teachable_core.memory.records import CategoryTable
from teachable_core.results import ContextState

TABLE = CategoryTable("a", {1: "mug", 2: "kettle", 3: "bowl", 4: "drill", 5: "saw", 6: "clamp"})
STAMPS = (tick / 10 for tick in itertools.count())


def visit(keeper, ids, held=(), **keywords):
    objects = [
        SimpleNamespace(appearance_category_id=i, kind_id=0, supported=i not in held) for i in (*ids, *held)
    ]
    keeper.reset_scene()
    return [keeper.see(objects, next(STAMPS), **keywords) for _ in range(40)][-1]


def opened(folder):
    return closing(StoredContexts(folder, ContextSettings()))


def vocabulary(keeper):
    return {item.label for context in keeper.contexts.listed() for item in context.objects}


@pytest.fixture
def keeper(tmp_path):
    with opened(tmp_path) as keeper:
        keeper.follow(TABLE)
        yield keeper


def test_a_scene_is_learned_once_without_what_is_held_or_unknown(keeper):
    context = visit(keeper, [1, 2, 0], held=[4])
    assert (context.state, context.objects) == (ContextState.STABLE, ("kettle", "mug"))
    assert [info.scenes for info in keeper.contexts.listed()] == [1]
    assert vocabulary(keeper) == {"kettle", "mug"}


def test_an_unclear_scene_is_sure_only_of_the_context_above(keeper):
    keeper.follow(CategoryTable("a", {number: str(number) for number in range(1, 18)}))
    indoors = [1, 2, 3, 4, 5, 6]
    for ids in [[*indoors, 7, 8, 9], [*indoors, 10, 11, 12], [13, 14, 15, 16, 17]] * 8:
        last = visit(keeper, ids)
    assert last.sure == (last.id, last.name, last.probability)
    unclear = keeper.query_context(map(str, indoors))
    assert unclear.probability < 0.7 and unclear.sure.id == unclear.ancestors[-1].id


def test_frozen_it_learns_nothing(keeper):
    assert visit(keeper, [1, 2], learning=False).id == 0
    assert keeper.contexts.listed() == []


def test_it_catches_up_with_edits_made_while_it_was_down(tmp_path):
    with opened(tmp_path) as keeper:
        keeper.follow(TABLE)
        context = visit(keeper, [1, 2, 3])
        keeper.name_context(" kitchen ")
    with opened(tmp_path) as keeper:
        assert keeper.query_context(["mug"]).name == "kitchen"
        keeper.follow(replace(TABLE, labels={1: "cup", 7: "pot"}, successors={2: 7}))
        assert vocabulary(keeper) == {"cup", "pot"}
        assert keeper.query_context(["pot"]).id == context.id


def test_the_contexts_of_another_recognizer_memory_are_neither_used_nor_lost(keeper):
    visit(keeper, [1, 2, 3])
    keeper.follow(CategoryTable("b", {1: "cat"}))
    assert keeper.contexts.listed() == []
    keeper.follow(TABLE)
    assert vocabulary(keeper) == {"mug", "kettle", "bowl"}


@pytest.mark.parametrize(
    ("request_", "code"),
    [
        (lambda keeper: keeper.name_context("kitchen"), ErrorCode.UNKNOWN_ID),
        (lambda keeper: keeper.name_context("kitchen", 99), ErrorCode.UNKNOWN_ID),
        (lambda keeper: keeper.name_context(""), ErrorCode.INVALID),
        (lambda keeper: keeper.query_context(["mug", "unicorn"]), ErrorCode.UNKNOWN_LABEL),
    ],
)
def test_refusals(keeper, request_, code):
    with pytest.raises(RequestError) as caught:
        request_(keeper)
    assert caught.value.code == code


def test_a_rename_shows_in_the_current_context_without_a_frame(keeper):
    visit(keeper, [1])
    keeper.follow(replace(TABLE, labels={**TABLE.labels, 1: "cup"}))
    assert (keeper.current.name, keeper.current.objects) == ("cup", ("cup",))


def test_a_context_never_names_one_that_is_gone(keeper):
    random = np.random.default_rng(0)
    keeper.follow(CategoryTable("many", {i: f"thing {i}" for i in range(1, 31)}))
    for _ in range(150):
        ids = random.integers(5) * 5 + random.choice(10, 4, replace=False) + 1
        objects = [SimpleNamespace(appearance_category_id=i, supported=True) for i in ids.tolist()]
        for _ in range(random.integers(3, 20)):
            context = keeper.see(objects, next(STAMPS))
            named = {other.id for other in (*context.ancestors, *context.alternatives)}
            assert named <= {info.id for info in keeper.contexts.listed()}


def test_a_restored_category_costs_nothing_that_was_learned_or_named_meanwhile(keeper):
    kitchen = visit(keeper, [1, 2, 3]).id
    keeper.name_context("kitchen")
    keeper.follow(replace(TABLE, labels={i: TABLE.labels[i] for i in (4, 5, 6)}))
    visit(keeper, [4, 5, 6])
    keeper.name_context("shed")
    keeper.follow(TABLE)
    assert [keeper.query_context([label]).name for label in ("mug", "saw")] == ["kitchen", "shed"]
    assert keeper.query_context(["mug"]).id == kitchen


def test_a_name_comes_back_after_any_number_of_scenes_and_the_file_does_not_grow(keeper, monkeypatch):
    monkeypatch.setattr("teachable_core.contexts.checkpoints.MAX_SCENES", 6)
    visit(keeper, [1, 2])
    keeper.name_context("kitchen")
    keeper.follow(replace(TABLE, labels={i: TABLE.labels[i] for i in (3, 4, 5, 6)}))
    visit(keeper, [5, 6])
    keeper.name_context("shed")
    for _ in range(30):
        visit(keeper, [3, 4])
    keeper.save()
    assert len(keeper.database.load("checkpoints/learner/default/a")["list"].item()) < 250
    keeper.follow(TABLE)
    assert vocabulary(keeper) == set(TABLE.labels.values())
    assert [keeper.query_context([label]).name for label in ("mug", "saw")] == ["kitchen", "shed"]


def test_a_longer_settling_time_holds_at_once(keeper):
    keeper.apply(Settings.from_parameters({"contexts.settle_s": 60, "contexts.window_s": 60}))
    assert visit(keeper, [1, 2]).state == ContextState.SETTLING


def test_every_id_that_was_given_resolves_also_across_a_forget_and_its_undoing(keeper):
    random, given = np.random.default_rng(3), set()
    table = CategoryTable("many", {i: f"thing {i}" for i in range(1, 31)})
    for step in range(60):
        keeper.follow(
            replace(table, labels={i: n for i, n in table.labels.items() if i > 10 * (20 < step < 40)})
        )
        given.add(
            visit(keeper, (random.integers(5) * 5 + random.choice(10, 4, replace=False) + 1).tolist()).id
        )
        listed = {info.id for info in keeper.contexts.listed()}
        assert {keeper.contexts.get(context_id).id for context_id in given - {0}} <= listed
    (old, *_) = sorted(given - listed - {0})
    assert keeper.name_context("hall", old) == keeper.contexts.successors[old]


def test_days_out_of_place_are_counted_over_restarts(keeper, tmp_path):
    for ids in [[1, 2, 3], [4, 5, 6]] * 5:
        visit(keeper, ids)
    keeper.save()
    keeper.close()
    objects = [SimpleNamespace(appearance_category_id=i, supported=True) for i in (1, 2, 3, 4)]
    flagged = []
    for hour in (1, 2, 3, 4, 5, 24, 48, 72, 96, 120):
        with opened(tmp_path) as again:
            contexts = [again.see(objects, 3600.0 * hour + second) for second in range(3)]
            flagged.append([label for label, _ in contexts[-1].out_of_place])
            again.save()
    assert (flagged[:7], flagged[-1]) == ([["drill"]] * 7, [])
