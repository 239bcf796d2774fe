"""Views of a stream of frames, each of which mostly shows what the one before did."""

from __future__ import annotations

from dataclasses import replace
from functools import cached_property

import cv2
import numpy as np

from object_views.frame import Frame
from object_views.grid.grid import Grid
from object_views.segmentation.finder import Segmentation
from object_views.segmentation.masks import Outlines, Segmenter, as_labels
from object_views.segmentation.network import COARSE
from object_views.settings import ViewSettings
from object_views.view import View

REFRESH_SECONDS = 1.0
MAX_CHANGES, MAX_UNSEEN = 12, 0.06
"""The network looks again after that long, when more cells have changed, or when a larger share is new."""
KEY_FRAME_SECONDS = 2.0
"""A new key frame is wanted this long after the last if a thing has changed, and at once if most have."""
CHANGED_SHARE = 0.1
"""A thing has changed if this share of its cells has."""
COLOR_CHANGE, COLOR_SIDE = 24, 2
"""The scene has changed where a square of cells, of the second side, has by the first number of levels."""
DEPTH_CHANGE, DEPTH_SIDE = 0.02, 4
"""The same for depth, in metres at one metre. It grows with the square of the depth."""
MIN_SIDE = 64
"""The flow needs so many cells a side."""
_NEIGHBOURS = np.ones((3, 3), np.uint8)


class VideoSegmenter:
    """As `find_views`, but it runs the network only now and then, and carries its outlines along in between.

    A slow segmenter's masks of a key frame are carried along too, and count where nothing has changed.

    Args:
        slow: One to wait for. A caller that cannot wait calls `use_key_frame` instead.

    Attributes:
        last: Of the last frame; None if it showed nothing.
        wants_key_frame: Whether a slow segmenter should look at that frame.
    """

    def __init__(self, slow: Segmenter | None = None) -> None:
        self.last: Segmentation | None = None
        self.wants_key_frame = False
        self._slow = slow
        self._fresh: Segmentation | None = None
        self._key: tuple[Grid, Outlines] | None = None

    def find_views(
        self, frame: Frame, settings: ViewSettings, labels: np.ndarray | None = None
    ) -> list[View]:
        """Return the views of the next frame; with `labels`, as `as_labels` gives them, those of these."""
        if (grid := Grid.of(frame)) is None:
            self.last = None
            return []
        if (found := self._carried(grid)) is None:
            found, self.wants_key_frame = Segmentation.of(grid), False
            self._fresh = found = self._with_key_frame(found) if labels is None else found
        self.last = found
        return found.views(settings, labels)

    def use_key_frame(self, grid: Grid, labels: np.ndarray) -> Outlines:
        """Take in a slow segmenter's (H, W) uint16 labels for the pixels of an earlier frame."""
        self._key, self._fresh, self.wants_key_frame = (grid, Outlines.from_pixels(labels, grid)), None, False
        return self._key[1]

    def _carried(self, grid: Grid) -> Segmentation | None:
        fresh = self._fresh
        if fresh is None or not 0 < grid.frame.stamp - fresh.grid.frame.stamp < REFRESH_SECONDS:
            return None
        motion = Motion.between(fresh.grid, grid)
        if motion is None or motion.unseen.mean() > MAX_UNSEEN:
            return None
        if np.count_nonzero(motion.changed & ~motion.unseen) > MAX_CHANGES:
            return None
        held, level = (motion.carry(image, coarse=COARSE) for image in (fresh.held, fresh.level))
        return Segmentation(grid, _moved(fresh.outlines, motion), held, level)

    def _with_key_frame(self, found: Segmentation) -> Segmentation:
        grid, outlines, self.wants_key_frame = found.grid, found.outlines, found.grid.frame.colors is not None
        if self._key and (motion := Motion.between(self._key[0], grid)):
            outlines, changed = _combined(_moved(self._key[1], motion), outlines, motion)
            is_recent = 0 < grid.frame.stamp - self._key[0].frame.stamp < KEY_FRAME_SECONDS
            self.wants_key_frame = changed > (0.5 if is_recent else 0)
        if self._slow and self.wants_key_frame:
            labels = as_labels(self._slow.segment(grid.frame), grid.frame.points.shape[:-1])
            outlines = self.use_key_frame(grid, grid.labels_of_pixels(labels))
        return replace(found, outlines=outlines)


def _moved(outlines: Outlines, motion: Motion) -> Outlines:
    return Outlines(motion.carry(outlines.labels), motion.carry(outlines.margin, cv2.INTER_LINEAR))


def _combined(key: Outlines, fresh: Outlines, motion: Motion) -> tuple[Outlines, float]:
    """Return the key frame's unchanged things, with fresh ones for the rest; and the latter's share."""
    unknown = motion.changed | motion.unseen
    holds = _shares(key.labels, unknown) < CHANGED_SHARE
    holds[0] = False
    kept = holds[key.labels]
    is_new = _shares(fresh.labels, unknown | ((key.labels > 0) & ~kept)) >= CHANGED_SHARE
    is_new &= _shares(fresh.labels, kept) < 0.5
    is_new[0] = False
    added = is_new[fresh.labels]
    labels = np.where(kept, key.labels, added * (fresh.labels + len(holds))).astype(np.uint16)
    margin = np.where(cv2.dilate(kept.view(np.uint8), np.ones((3, 3))) > added, key.margin, fresh.margin)
    changed = max(np.count_nonzero(np.bincount(key.labels[~kept])[1:]), is_new.sum())
    return Outlines(labels, margin), changed / max(changed + holds.sum(), 1)


def _shares(labels: np.ndarray, cells: np.ndarray) -> np.ndarray:
    """Return for each label the share of it that is among `cells`; 1 for one that is absent."""
    sizes = np.bincount(labels.ravel())
    return (np.bincount(labels[cells], minlength=len(sizes)) + 1e-9) / (sizes + 1e-9)


class Motion:
    """Takes images of an earlier frame's cells to where those cells are now."""

    def __init__(self, before: Grid, now: Grid) -> None:
        self._before, self._now = before, now
        height, width = now.cells.depth.shape
        flow = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_ULTRAFAST)
        flow.setFinestScale(1)
        flow.setPatchStride(6)
        greys = [cv2.cvtColor(grid.picture, cv2.COLOR_RGB2GRAY) for grid in (now, before)]
        self._source: np.ndarray = flow.calc(greys[0], greys[1], None)  # type: ignore[call-overload]
        self._shift = np.rint(np.median(self._source[::8, ::8], axis=(0, 1))).astype(int)
        self._source[..., 0] += np.arange(width, dtype=np.float32)
        self._source[..., 1] += np.arange(height, dtype=np.float32)[:, None]

    @classmethod
    def between(cls, before: Grid, now: Grid) -> Motion | None:
        """Return None if the two are not laid out alike."""
        layouts = {
            (grid.cells.depth.shape, grid.frame.colors is None, grid.colored_holes) for grid in (before, now)
        }
        return cls(before, now) if len(layouts) == 1 and min(now.cells.depth.shape) >= MIN_SIDE else None

    def carry(self, image: np.ndarray, interpolation: int = cv2.INTER_NEAREST, coarse: int = 1) -> np.ndarray:
        """Move an image whose values stand for `coarse` cells a side."""
        source = self._source if coarse == 1 else self._source[::coarse, ::coarse] / coarse
        return cv2.remap(image, source, None, interpolation, borderMode=cv2.BORDER_REPLICATE)

    @cached_property
    def changed(self) -> np.ndarray:
        """(h, w) where the motion does not explain the new frame, as where a thing has come or gone."""
        before, now = self._before.cells, self._now.cells
        red, green, blue = cv2.split(_excess(self.carry(before.colors), now.colors))
        depth = self.carry(before.depth)
        near = cv2.min(depth, now.depth)
        measured = near > 0
        repainted = (cv2.max(cv2.max(red, green), blue) > COLOR_CHANGE) & (measured | self._now.colored_holes)
        gaps = now.depth - depth
        sample = gaps[::8, ::8][measured[::8, ::8]]
        approach = np.median(sample) if len(sample) else 0
        moved = measured & (abs(gaps - approach) > DEPTH_CHANGE * cv2.max(near * near, 0.5) + abs(approach))
        return _squares(repainted, COLOR_SIDE) | _squares(moved, DEPTH_SIDE)

    @cached_property
    def unseen(self) -> np.ndarray:
        """(h, w) the strips that have come into the picture. The flow within them means nothing."""
        (across, down), (height, width) = self._shift, self._source.shape[:2]
        unseen = np.ones((height, width), bool)
        unseen[max(-down, 0) : height - max(down, 0), max(-across, 0) : width - max(across, 0)] = False
        return unseen


def _excess(one: np.ndarray, other: np.ndarray) -> np.ndarray:
    """By how much one image is brighter than anything within a cell of the same place in the other."""
    return cv2.max(*(cv2.subtract(a, cv2.dilate(b, _NEIGHBOURS)) for a, b in ((one, other), (other, one))))


def _squares(mask: np.ndarray, side: int) -> np.ndarray:
    return cv2.erode(mask.view(np.uint8), np.ones((side, side), np.uint8), borderValue=(0,)).view(bool)
