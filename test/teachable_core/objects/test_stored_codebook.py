from contextlib import closing

from codebook_learner import ObjectSettings
from teachable_core.memory.records import CategoryTable
from teachable_core.objects.words import StoredCodebook


def test_a_still_object_is_learned_from_once_and_a_moved_one_again(tmp_path, dome):
    with closing(StoredCodebook(tmp_path, ObjectSettings())) as keeper:
        assert keeper.codebook is None
        for frame in range(10):
            keeper.look({1: dome(1, noise=frame)})
        assert (keeper.views_learned, keeper.codebook.size > 0) == (1, True)
        keeper.look({1: dome(1, x=0.1)})
        assert keeper.views_learned == 2


def test_the_codebook_and_its_place_in_the_lessons_survive_a_restart(tmp_path, dome):
    with closing(StoredCodebook(tmp_path, ObjectSettings())) as keeper:
        for number in range(1, 10):
            keeper.learn_lesson("a", number, dome(number))
        keeper.save()
        before = keeper.codebook.id
    with closing(StoredCodebook(tmp_path, ObjectSettings())) as keeper:
        assert (keeper.codebook.id, keeper.last_lesson(CategoryTable("a", last_lesson=20))) == (before, 9)
        assert keeper.last_lesson(CategoryTable("b", last_lesson=20)) == 0
        restored_backup, then_taught = CategoryTable("a", last_lesson=4), CategoryTable("a", last_lesson=6)
        assert (keeper.last_lesson(restored_backup), keeper.last_lesson(then_taught)) == (4, 4)
