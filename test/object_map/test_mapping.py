import json

import numpy as np
import pytest

from object_map import Entry, ObjectMap
from object_map.table import categories_near

MUG, CAN, BOX, BOOK = 1, 2, 3, 4


@pytest.fixture
def table(world):
    """A mug, a can and an unknown thing have been mapped, as entries 1 to 3."""
    things = world.add(MUG, -0.3, 0), world.add(CAN, 0, 0.1), world.add(0, 0.3, 0)
    world.watch()
    assert world.entries() == {1: (MUG, -0.3, 0), 2: (CAN, 0, 0.1), 3: (0, 0.3, 0)}
    return things


def test_entries_stay_out_of_view_and_are_found_again(world, table):
    before = world.entries()
    world.turn_to(1.6)
    world.watch(3)
    assert world.entries() == before and not world.map.in_sight
    world.turn_to(0.1)
    world.watch()
    assert world.entries() == before and len(world.map.in_sight) == 3


def test_an_entry_stays_while_it_is_hidden_or_merely_not_found(world, table):
    before = world.entries()
    world.add(0, -0.25, -0.2, (0.3, 0.02, 0.5), found=False)
    table[1].found = False
    world.watch(4)
    assert world.entries() == before and len(world.map.in_sight) == 1


@pytest.mark.parametrize("height", [0.1, 0.005])
def test_an_entry_goes_when_its_spot_is_seen_to_be_empty(world, height):
    world.add(BOOK, 0, 0, (0.2, 0.15, height))
    world.watch()
    world.things.clear()
    world.frame()
    assert len(world.entries()) == 1
    world.watch(5.5 if height < 0.01 else 1.5)
    assert world.entries() == {}


@pytest.mark.parametrize(
    "change", [{"category": BOX}, {"x": 0.5}, {"found": False}, {"category": BOX, "object_id": 0}]
)
def test_one_wrong_frame_moves_and_renames_nothing(world, change):
    world.add(MUG, 0, 0)
    world.watch()
    world.frame(**change)
    assert world.entries() == {1: (MUG, 0, 0)}
    world.watch()
    assert world.entries() == {1: (MUG, 0, 0)}


def test_one_wrong_pose_moves_nothing(world, table):
    before = world.entries()
    world.mislocalise(0.4, 0.2, 20)
    world.frame()
    assert world.entries() == before
    world.mislocalise(0, 0)
    world.watch()
    assert world.entries() == before


def test_a_thing_that_one_frame_showed_leaves_no_entry(world):
    world.add(MUG, 0, 0)
    world.frame()
    assert len(world.entries()) == 1
    world.turn_to(5)
    world.frame()
    assert world.entries() == {}


def test_a_stray_name_does_not_name_an_unknown_thing_but_a_lesson_does(world):
    thing = world.add(0, 0, 0)
    world.watch()
    world.frame(category=CAN)
    assert world.entries() == {1: (0, 0, 0)}
    world.map.tell(thing.object_id, MUG)
    world.watch()
    assert world.entries() == {1: (MUG, 0, 0)}


def test_two_equal_mugs_are_two_entries(world):
    first = world.add(MUG, 0, 0)
    world.add(MUG, 0.11, 0)
    world.watch()
    world.turn_to(3)
    world.add(MUG, 3, 0)
    world.watch()
    assert world.entries() == {1: (MUG, 0, 0), 2: (MUG, 0.11, 0), 3: (MUG, 3, 0)}
    world.turn_to(0)
    world.watch()
    world.things.remove(first)
    world.watch()
    assert world.entries() == {2: (MUG, 0.11, 0), 3: (MUG, 3, 0)}


@pytest.mark.parametrize("looks", [(0, 3), (3, 0)])
def test_a_thing_that_was_carried_elsewhere_keeps_its_entry(world, table, looks):
    table[0].x = 3
    for x in looks:
        world.turn_to(x)
        world.watch()
    assert world.entries() == {1: (MUG, 3, 0), 2: (CAN, 0, 0.1), 3: (0, 0.3, 0)}
    assert [(spot.category, spot.position[0]) for spot in world.map.inventory.former_spots] == [(MUG, -0.3)]


def test_of_two_mugs_that_left_neither_is_taken_for_the_one_that_turns_up(world):
    world.add(MUG, -0.2, 0), world.add(MUG, 0.2, 0)
    world.watch()
    world.things.clear()
    world.watch()
    world.add(MUG, 0, 0.2)
    world.watch()
    assert world.entries() == {3: (MUG, 0, 0.2)}


def test_an_unknown_thing_that_is_carried_in_sight_keeps_its_entry(world, table):
    for step in range(1, 7):
        table[2].y, table[2].lift = -0.04 * step, 0.15 * (step < 6)
        world.watch(0.5)
    world.watch(6)
    assert world.entries()[3] == pytest.approx((0, 0.3, -0.24), abs=0.015) and len(world.entries()) == 3


@pytest.mark.parametrize(
    ("category", "size"),
    [(BOX, (0.1, 0.1, 0.1)), (BOX, (0.2, 0.2, 0.25)), (0, (0.2, 0.2, 0.25)), (0, (0.04,) * 3)],
)
def test_another_thing_on_its_spot_takes_neither_its_id_nor_its_name(world, category, size):
    world.add(MUG, 0, 0)
    world.watch()
    world.things.clear()
    world.add(category, 0, 0, size)
    world.watch(3.5)
    assert world.entries() == {2: (category, 0, 0)}


@pytest.mark.parametrize("still_there", [False, True])
def test_a_newcomer_that_overlaps_a_spot_removes_its_entry_only_if_nothing_else_is_there(world, still_there):
    box = world.add(BOX, 0, 0, (0.2, 0.1, 0.08))
    world.watch()
    box.found = False
    if not still_there:
        world.things.remove(box)
    world.add(CAN, 0.06, 0.02, (0.08, 0.08, 0.2))
    world.watch(3.5)
    assert world.entries() == {2: (CAN, 0.06, 0.02)} | ({1: (BOX, 0, 0)} if still_there else {})


def test_a_part_of_a_thing_is_no_second_entry(world):
    world.add(BOX, 0, 0, (0.3, 0.2, 0.1))
    world.watch()
    part = world.add(0, 0.1, 0, (0.1, 0.1, 0.11))
    world.watch(1)
    part.category = BOX
    world.watch(3)
    assert world.entries() == {1: (BOX, 0, 0)}


@pytest.mark.parametrize("error", [(0.3, 0, 0), (0.3, -0.1, 15), (4, 2, 90)])
def test_a_jump_does_not_double_the_map_in_sight_or_out_of_it(world, table, error):
    world.add(BOX, 3, 0), world.add(0, 3.3, 0)
    world.turn_to(3)
    world.watch()
    world.turn_to(0)
    world.watch(1)
    world.map.clock += 60
    world.watch(1)
    world.mislocalise(*error)
    world.watch(1)
    assert sorted(world.entries()) == [1, 2, 3, 4, 5]
    world.turn_to(3)
    world.watch()
    truth = [(world.error @ [*thing.center, 1])[:3] for thing in world.things]
    found = [entry.box.center for entry in sorted(world.map.entries(), key=lambda entry: entry.id)]
    np.testing.assert_allclose(found, truth, atol=0.01)


def test_a_jump_while_nothing_was_in_sight_is_told_by_the_labels(world, table):
    world.add(BOX, 0, -0.15)
    world.watch()
    world.turn_to(5)
    world.watch()
    world.mislocalise(0.45, 0.1)
    world.turn_to(0)
    world.watch()
    assert world.entries() == {
        1: (MUG, 0.15, 0.1),
        2: (CAN, 0.45, 0.2),
        3: (0, 0.75, 0.1),
        4: (BOX, 0.45, -0.05),
    }


def test_a_second_place_setting_is_no_jump(world):
    for x in (0, 1.2):
        world.add(MUG, x - 0.15, 0), world.add(CAN, x, 0.15), world.add(BOX, x + 0.15, 0)
    for x in (0, 1.2):
        world.turn_to(x)
        world.watch()
    assert len(world.entries()) == 6


def test_what_was_seen_from_beyond_a_wall_is_not_nearby(world, table):
    assert categories_near(world.map.table, np.array([1.0, -1.0, 0.8])) == {MUG, CAN}
    assert categories_near(world.map.table, np.array([0.0, 1.5, 0.8])) == set()
    assert categories_near(world.map.table, np.array([0.0, -3.0, 0.8])) == set()


def test_between_two_places_only_the_one_seen_last_is_nearby(world, table):
    world.add(BOX, 3, 0)
    world.turn_to(3)
    world.watch()
    assert categories_near(world.map.table, np.array([1.5, -0.8, 0.8])) == {BOX}


def test_a_lookalike_that_is_unknown_at_first_does_not_keep_the_entry_of_its_spot(world):
    world.add(MUG, 0, 0)
    world.watch()
    world.map.tell(world.things.pop().object_id, MUG)
    world.add(CAN, 0, 0)
    world.frame(category=0)
    world.watch(3.5)
    assert world.entries() == {2: (CAN, 0, 0)}


@pytest.mark.parametrize("guess", [0, CAN, MUG])
def test_an_unknown_thing_on_a_named_spot_keeps_the_name_only_if_it_looks_like_that(world, guess):
    mug = world.add(MUG, 0, 0)
    world.watch()
    world.turn_to(3)
    world.watch()
    mug.category, mug.guess = 0, guess
    world.turn_to(0)
    world.watch(3.5)
    assert world.entries() == ({1: (MUG, 0, 0)} if guess == MUG else {2: (0, 0, 0)})


def test_it_goes_on_from_its_state(world, table):
    table[0].x = 3
    world.watch()
    state, *entries = json.loads(
        json.dumps(
            [world.map.state(), *(entry.state() for entry in (*world.map.table, *world.map.inventory.gone))]
        )
    )
    world.map = ObjectMap.from_state(state, map(Entry.from_state, entries))
    world.map.inventory.use_categories({MUG: MUG, CAN: CAN})
    world.turn_to(3)
    world.watch()
    assert world.entries() == {1: (MUG, 3, 0), 2: (CAN, 0, 0.1), 3: (0, 0.3, 0)}


@pytest.mark.parametrize("others", [0, 1])
def test_a_relocalisation_is_followed_with_one_thing_in_sight(world, others):
    world.add(MUG, 2, 0), world.add(BOX, 2.1, 0.3, (0.5, 0.1, 0.3), found=False)
    if others:
        world.add(CAN, 3.5, 0)
    for x in (3.5, 2):
        world.turn_to(x)
        world.watch()
    world.mislocalise(0, 0, 30)
    for x in (2, 3.5, 2):
        world.at = (x, 0)
        world.watch()
    assert world.entries() == {1 + others: (MUG, 1.73, 1.0)} | ({1: (CAN, 3.03, 1.75)} if others else {})


def test_a_drifting_pose_leaves_one_entry_though_the_old_spot_is_never_seen(world):
    world.add(MUG, 0, 0)
    world.watch()
    world.turn_to(3)
    for step in range(1, 101):
        world.mislocalise(0, -0.003 * step)
        world.frame()
    world.add(0, 0, 0.15, (0.5, 0.02, 0.4), found=False)  # The old spot now seems to lie behind this.
    world.turn_to(0)
    world.watch()
    assert world.entries() == {1: (MUG, 0, -0.3)}


def test_a_sudden_drive_over_a_bare_floor_is_no_jump(world, table):
    before = world.entries()
    for x in (3, 3, 5, 7, 7, 7):
        world.turn_to(x)
        world.frame()
    assert world.entries() == before


def test_long_steps_down_a_corridor_are_no_jump(world, table):
    before = world.entries()
    world.turn_to(5)
    for x in (4.55, 5.45):
        world.add(0, x, 0, (0.1, 100, 0.6), found=False)
    for y in (0, 0, 1.6, 3.2, 4.8, 4.8, 4.8, 4.8, 4.8):
        world.turn_to(5, y)
        world.frame()
    assert world.entries() == before
