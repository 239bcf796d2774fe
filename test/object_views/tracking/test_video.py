from dataclasses import replace

import numpy as np
import pytest

from object_views import ViewSettings, find_views
from object_views.segmentation.finder import Segmentation
from object_views.tracking.video import VideoSegmenter


@pytest.fixture
def segmented_stamps(monkeypatch):
    stamps, segment = [], Segmentation.of
    monkeypatch.setattr(Segmentation, "of", lambda grid: stamps.append(grid.frame.stamp) or segment(grid))
    return stamps


@pytest.mark.parametrize("degrees_a_frame", [0, 0.3])
def test_outlines_are_carried_along_but_each_frame_is_cut(
    degrees_a_frame, simulation, camera, segmented_stamps, overlaps
):
    segmenter, room = VideoSegmenter(), simulation.make_room()
    for number in range(10):
        shot = camera.render(room, simulation.facing_table(degrees_a_frame * number), number / 8)
        views = segmenter.find_views(shot.frame, ViewSettings())
        assert min(overlaps(shot, views)) > 0.9
        np.testing.assert_array_equal(views[0].colors, shot.color.reshape(-1, 3)[views[0].indices])
    assert len(segmented_stamps) <= 3 if degrees_a_frame else segmented_stamps == [0, 1]


@pytest.mark.parametrize("change", ["a pen", "a camouflaged block", "a jump", "no colour", "the settings"])
def test_any_change_shows_in_the_very_next_frame(change, simulation, bare_table, block):
    camera, segmenter, room = simulation.SimulatedCamera(), VideoSegmenter(), bare_table.placing("mug")
    segmenter.find_views(camera.render(room, simulation.facing_table()).frame, ViewSettings())
    if thing := {"a pen": "pen", "a camouflaged block": block((0.05, 0.05, 0.05), (200, 170, 125))}.get(
        change
    ):
        room = room.placing(thing, 0.2)
    frame = camera.render(room, simulation.facing_table(30 * (change == "a jump")), 0.03).frame
    frame = replace(frame, colors=None) if change == "no colour" else frame
    settings = ViewSettings(min_size=0.2) if change == "the settings" else ViewSettings()
    found, fresh = segmenter.find_views(frame, settings), find_views(frame, settings)
    assert [view.indices.tolist() for view in found] == [view.indices.tolist() for view in fresh]


class TwoAsOne:
    """A slow segmenter that takes the first two things for one, which shows whose masks count."""

    def __init__(self):
        self.shot, self.stamps = None, []

    def segment(self, frame):
        self.stamps.append(frame.stamp)
        return np.where(self.shot.labels == 0, 2, self.shot.labels + 1)


def test_a_key_frames_masks_hold_under_motion_and_a_new_thing_does_not_wait(simulation, camera, bare_table):
    slow, room = TwoAsOne(), bare_table.placing("mug", -0.2).placing("apple", -0.08).placing("book", 0.2)
    video = VideoSegmenter(slow)

    def things_in_views(room, azimuth, stamp):
        slow.shot = shot = camera.render(room, simulation.facing_table(azimuth), stamp)
        shares = [
            np.bincount(shot.labels.ravel()[view.indices] + 1) / len(view)
            for view in video.find_views(shot.frame, ViewSettings())
        ]
        return sorted(np.flatnonzero(share[1:] > 0.2).tolist() for share in shares)

    assert things_in_views(room, 0, 0.0) == things_in_views(room, 3, 0.5) == [[0, 1], [2]]
    room = room.placing("paint can", 0.03, 0.2)
    assert things_in_views(room, 3, 1.0) == [[0, 1], [2], [3]] and slow.stamps == [0]
    assert things_in_views(room, 3, 3.0) == things_in_views(room, 3, 9.0) and slow.stamps == [0, 3]
    assert things_in_views(room.without("paint can"), 3, 3.1) == [[0, 1], [2]]
