"""The TF tree of a bag."""

from __future__ import annotations

import re
from collections import defaultdict
from typing import Any

import numpy as np

from object_views.layouts.messages import stamp_seconds
from teachable.readers.bag_messages import Bag
from teachable.readers.trajectory import Trajectory

UPRIGHT_FRAME = re.compile(r"(.*/)?(map|world|odom\w*|base|base_link|base_footprint)")
"""The names of frames whose z is up (REP 105). A camera's own link is as tilted as the camera."""


class BagTransforms:
    def __init__(self, bag: Bag) -> None:
        self._parents: dict[str, str] = {}
        samples: dict[tuple[str, str], list[list[float]]] = defaultdict(list)
        for topic, message in bag.messages(*bag.topics("TFMessage", "tfMessage")):
            for each in message.transforms:
                parent, child = each.header.frame_id.lstrip("/"), each.child_frame_id.lstrip("/")
                stamp = 0.0 if topic.endswith("static") else stamp_seconds(each.header)
                self._parents[child] = parent
                samples[parent, child].append([stamp, *transform_numbers(each.transform)])
        self._links = {child: Trajectory(samples[parent, child]) for child, parent in self._parents.items()}

    @property
    def frames(self) -> list[str]:
        return sorted({*self._parents, *self._parents.values()})

    def fixed_frame(self, frame: str) -> str | None:
        """Return the highest frame from `frame` up to its root that is known to be upright."""
        # Many a script calls its cloud's frame "map" with no TF, to see it in RViz.
        if frame.lstrip("/") not in self.frames:
            return None
        return next(filter(UPRIGHT_FRAME.fullmatch, reversed(self._ancestry(frame))), None)

    def links(self, stamp: float) -> dict[tuple[str, str], np.ndarray]:
        """Return the transforms that are known at a time, by parent and child."""
        links = {(self._parents[child], child): link.at(stamp) for child, link in self._links.items()}
        return {names: link for names, link in links.items() if link is not None}

    def are_connected(self, first: str, second: str) -> bool:
        return self._ancestry(first)[-1] == self._ancestry(second)[-1]

    def lookup(self, target: str, source: str, stamp: float) -> np.ndarray | None:
        """Return the (4, 4) matrix from `source` to `target`, or None if it is not known at that time."""
        if not self.are_connected(target, source):
            return None
        ancestries = self._ancestry(target), self._ancestry(source)
        shared, to_shared = set(ancestries[0]) & set(ancestries[1]), []
        for ancestry in ancestries:
            matrix = np.eye(4)
            for frame in (each for each in ancestry if each not in shared):
                if (link := self._links[frame].at(stamp)) is None:
                    return None
                matrix = link @ matrix
            to_shared.append(matrix)
        return np.linalg.solve(*to_shared)

    def _ancestry(self, frame: str) -> list[str]:
        """Return `frame`, its parent and so on, up to the root or to where a faulty tree loops."""
        frames = [frame.lstrip("/")]
        while (parent := self._parents.get(frames[-1])) is not None and parent not in frames:
            frames.append(parent)
        return frames


def transform_numbers(transform: Any) -> list[float]:
    """Return a `Transform` as x, y, z, qx, qy, qz, qw."""
    shift, turn = transform.translation, transform.rotation
    return [shift.x, shift.y, shift.z, turn.x, turn.y, turn.z, turn.w]
