from dataclasses import replace

import numpy as np
import pytest

from object_views import ViewSettings, find_views
from object_views.tracking import video
from object_views.tracking.video import VideoSegmenter


@pytest.fixture
def segmented_stamps(monkeypatch):
    stamps, segment = [], video.segment
    monkeypatch.setattr(
        video, "segment", lambda laid, settings: stamps.append(laid.frame.stamp) or segment(laid, settings)
    )
    return stamps


def test_a_still_scene_is_segmented_now_and_then_but_cut_from_each_frame(
    simulation, camera, segmented_stamps, overlaps
):
    segmenter, room = VideoSegmenter(), simulation.make_room()
    for number in range(10):
        shot = camera.render(room, simulation.facing_table(), number / 30)
        views = segmenter.find_views(shot.frame, ViewSettings())
        assert min(overlaps(shot, views)) > 0.9
        np.testing.assert_array_equal(views[0].colors, shot.color.reshape(-1, 3)[views[0].indices])
    assert segmented_stamps == [0, 8 / 30]


@pytest.mark.parametrize(
    "change", ["a pen", "a camouflaged block", "the camera", "no colour", "the settings"]
)
def test_any_change_shows_in_the_very_next_frame(change, simulation, bare_table, block):
    camera, segmenter, room = simulation.SimulatedCamera(), VideoSegmenter(), bare_table.placing("mug")
    segmenter.find_views(camera.render(room, simulation.facing_table()).frame, ViewSettings())
    if thing := {"a pen": "pen", "a camouflaged block": block((0.05, 0.05, 0.05), (200, 170, 125))}.get(
        change
    ):
        room = room.placing(thing, 0.2)
    frame = camera.render(room, simulation.facing_table(3 * (change == "the camera")), 0.03).frame
    frame = replace(frame, colors=None) if change == "no colour" else frame
    settings = ViewSettings(min_size=0.2) if change == "the settings" else ViewSettings()
    found, fresh = segmenter.find_views(frame, settings), find_views(frame, settings)
    assert [view.indices.tolist() for view in found] == [view.indices.tolist() for view in fresh]
