from benchmarks.recognition_show_once import listed_views, show_once
from codebook_learner import ObjectLearner
from object_views import find_views
from teachable.readers import read_frames


def test_with_one_container_taught_the_other_two_are_unknown(data):
    views = find_views(next(read_frames(data / "frames/pcl/milk_cartoon_all_small_clorox.pcd")))
    views = sorted(views, key=len)[-3:]
    assert len(views) == 3
    for taught in views:
        learner = ObjectLearner()
        learner.teach("container", taught)
        assert [learner.ask(view.thinned(2000)).known for view in views] == [view is taught for view in views]


def test_one_showing_names_most_things_in_later_frames_and_none_wrongly(data):
    tally = show_once(ObjectLearner(), listed_views(data / "frames/realsense_tabletop"))
    assert tally["right best guess"] >= 24
    assert tally["right label"] >= 19
    assert tally["wrong label"] == 0
