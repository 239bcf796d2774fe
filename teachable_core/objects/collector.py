"""Choosing good, distinct views of one thing from a stream of frames."""

from __future__ import annotations

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from object_views import View
from object_views.tracking.signature import Signature
from teachable_core.errors import ErrorCode, RequestError
from teachable_core.seeing.comparing import Thumbnail, blur_of
from teachable_core.seeing.sight import ObjectsInSight

MAX_VIEWS = 24
BLUR_MARGIN = 0.1
"""A view is blurred if its blur is this far above that of the sharper views of the same thing."""
SIZE_RATIO = 1.7
"""A view this much larger or smaller than usual has taken in a sleeve, or is mostly hidden."""
REACH, SAME_SPOT = 0.15, 0.04
"""How far, in metres, a thing may be from its last place under a new id; and with other colours too."""
SHARED_COLORS = 0.7
"""The share of their colour histograms that two views of one side have in common."""
SOON = 0.5
"""Seconds within which a thing that turns shows its other colours."""


class _Kept(NamedTuple):
    view: View
    thumbnail: Thumbnail
    blur: float
    size: float


class ViewCollector:
    """Follows one thing, also when its id changes, and keeps the views that add something.

    Attributes:
        object_id: Its id in the last frame; 0 while it is out of sight.
        hint: Why the last frame was not kept; empty if it was.
    """

    def __init__(self, object_id: int) -> None:
        self.object_id = self._followed = object_id
        self.hint = ""
        self._sight: ObjectsInSight | None = None
        self._others: set[int] = set()
        self._last: tuple[Signature, float] | None = None
        self._kept: list[_Kept] = []
        self._blurs: list[float] = []
        self._sizes: list[float] = []

    @property
    def views(self) -> list[View]:
        """What is worth storing so far. A view that later frames show to be poor drops out."""
        return [kept.view for kept in self._kept if not self._fault(kept)]

    def result(self) -> list[View]:
        """Return `views`, or refuse with the reason why there is none."""
        if not (views := self.views):
            raise RequestError(ErrorCode.NO_OBJECT, f"No good view was seen. {self.hint or 'No frame came.'}")
        return views

    def add(self, sight: ObjectsInSight) -> None:
        """Look at the objects of a frame, unless it is the same as the last."""
        if sight is self._sight:
            return
        self._sight, views, stamp = sight, sight.views, sight.stamp
        self.object_id = self._followed if self._followed in views else self._successor(views, stamp)
        if not self.object_id:
            self.hint = "It is out of sight. Show it again."
            return
        self._followed, view = self.object_id, views[self.object_id].thinned()
        self._others = (self._others | views.keys()) - {self._followed}
        self._last = Signature.of(view), stamp
        if view.truncated:
            self.hint = "It is cut off by the edge of the picture. Bring it to the middle."
        else:
            self.hint = self._offer(_Kept(view, Thumbnail.of(view), blur_of(view), self._last[0].size))

    def _offer(self, new: _Kept) -> str:
        self._blurs.append(new.blur)
        self._sizes.append(new.size)
        if fault := self._fault(new):
            return fault
        self._kept = [kept for kept in self._kept if not self._fault(kept)]
        alike = [
            place for place, kept in enumerate(self._kept) if not new.thumbnail.differs_from(kept.thumbnail)
        ]
        if len(alike) == 1 and new.blur < self._kept[alike[0]].blur - BLUR_MARGIN / 2:
            self._kept[alike[0]] = new
        elif alike:
            return "This side is known. Turn it."
        elif len(self._kept) < MAX_VIEWS:
            self._kept.append(new)
        else:
            return f"{MAX_VIEWS} views are enough."
        return ""

    def _fault(self, kept: _Kept) -> str:
        if kept.blur > np.quantile(self._blurs, 0.25) + BLUR_MARGIN:
            return "The picture is blurred. Move more slowly."
        if not 1 / SIZE_RATIO < kept.size / np.median(self._sizes) < SIZE_RATIO:
            return "Something hides it, or touches it. Hold it by its edge."
        return ""

    def _successor(self, views: Mapping[int, View], stamp: float) -> int:
        """Find the thing under a new id. What was in sight beside it is something else."""
        if self._last is None:
            return 0
        (last, seen_at), distances = self._last, {}
        for key in views.keys() - self._others:
            new = Signature.of(views[key])
            distance = float(np.linalg.norm(new.center - last.center))
            same_colors = len(new.colors) != len(last.colors) or not len(new.colors)
            same_colors = same_colors or np.minimum(new.colors, last.colors).sum() > SHARED_COLORS
            reach = REACH if same_colors else SAME_SPOT * (stamp - seen_at < SOON)
            if distance < reach and 1 / SIZE_RATIO < new.size / last.size < SIZE_RATIO:
                distances[key] = distance
        return min(distances, key=distances.__getitem__, default=0)
