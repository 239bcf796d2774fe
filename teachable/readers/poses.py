"""Where frames were taken: poses over time, a bag's TF tree, and which way is up in their world."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain, islice, pairwise
from posixpath import dirname, join
from typing import Any

import numpy as np
from scipy.spatial.transform import Rotation

from object_views import Frame, find_views
from object_views.grid.raster import X_FORWARD
from object_views.layouts.messages import stamp_seconds
from object_views.layouts.sensor_search import choose_sensor, is_misnamed_optical, names_a_camera
from teachable.readers.bag_messages import Bag
from teachable.readers.files import ReadOptions

MAX_GAP_S = 1.0
"""Poses are not interpolated over a longer gap, unless they always come that rarely."""
MAX_HOLD_S = 0.1
"""The first and the last pose hold this long, or for the usual time between two."""
UPRIGHT_FRAME = re.compile(r"(.*/)?(map|world|odom\w*|base|base_link|base_footprint)")
"""The names of frames whose z is up (REP 105). A camera's own link is as tilted as the camera."""
SAME_DIRECTION = np.cos(np.radians(10))
FRAMES_AHEAD = 2
Z = np.array([0.0, 0.0, 1.0])


class Trajectory:
    """Samples of time, x, y, z, qx, qy, qz, qw. A single one holds for ever."""

    def __init__(self, samples: Sequence[Sequence[float]]) -> None:
        rows = np.array(samples, float).reshape(-1, 8)[::-1]  # Of equal times, the later sample counts.
        rows = rows[np.isfinite(rows).all(axis=1) & (np.abs(rows[:, 4:]).max(axis=1) > 0.1)]
        self._times, order = np.unique(rows[:, 0], return_index=True)
        self._poses = rows[order, 1:]
        self._interval = float(np.median(np.diff(self._times))) if len(order) > 1 else np.inf

    def at(self, stamp: float) -> np.ndarray | None:
        """Return the (4, 4) pose at a time, or None if no sample is near enough."""
        times = self._times
        if not len(times):
            return None
        after = int(np.searchsorted(times, stamp))
        if 0 < after < len(times) and times[after] - times[after - 1] <= max(MAX_GAP_S, 3 * self._interval):
            share = (stamp - times[after - 1]) / (times[after] - times[after - 1])
            return _between(self._poses[after - 1], self._poses[after], share)
        nearest = int(np.abs(times - stamp).argmin())
        held = abs(times[nearest] - stamp) <= max(MAX_HOLD_S, self._interval)
        return pose_matrix(self._poses[nearest]) if held else None


def pose_matrix(numbers: Sequence[float] | np.ndarray) -> np.ndarray:
    """Return x, y, z, qx, qy, qz, qw as a (4, 4) matrix."""
    matrix = np.eye(4)
    matrix[:3, :3], matrix[:3, 3] = Rotation.from_quat(numbers[3:]).as_matrix(), numbers[:3]
    return matrix


def _between(first: np.ndarray, second: np.ndarray, share: float) -> np.ndarray:
    start, end = Rotation.from_quat(first[3:]), Rotation.from_quat(second[3:])
    rotation = start * Rotation.from_rotvec(share * (start.inv() * end).as_rotvec())
    return pose_matrix(np.r_[first[:3] + share * (second[:3] - first[:3]), rotation.as_quat()])


class BagTransforms:
    """The TF of the robot that has the camera. A frame's parent may change, as when a tool is picked up."""

    def __init__(self, bag: Bag, camera_topic: str) -> None:
        self._parents: dict[str, list[tuple[float, str]]] = defaultdict(list)
        samples: dict[tuple[str, str], list[list[float]]] = defaultdict(list)
        for topics in _tf_topics(bag, camera_topic):
            settled = set(self._parents)
            for topic, message in bag.messages(*topics):
                for each in message.transforms:
                    parent, child = each.header.frame_id.lstrip("/"), each.child_frame_id.lstrip("/")
                    stamp = 0.0 if topic.endswith("static") else stamp_seconds(each.header)
                    if child not in settled:
                        samples[parent, child].append([stamp, *transform_numbers(each.transform)])
                        if not (parents := self._parents[child]) or parents[-1][1] != parent:
                            parents.append((stamp, parent))
        self._links = {names: Trajectory(rows) for names, rows in samples.items()}

    @property
    def frames(self) -> list[str]:
        return sorted({name for names in self._links for name in names})

    def fixed_frame(self, frame: str, stamp: float) -> str | None:
        """Return the highest frame from `frame` up to its root that is known to be upright."""
        # Many a script calls its cloud's frame "map" with no TF, to see it in RViz.
        if frame.lstrip("/") not in self.frames:
            return None
        return next(filter(UPRIGHT_FRAME.fullmatch, reversed(self._ancestry(frame, stamp))), None)

    def links(self, stamp: float) -> dict[tuple[str, str], np.ndarray]:
        """Return the transforms that are known at a time, by parent and child."""
        links = {
            names: link.at(stamp)
            for names, link in self._links.items()
            if self._parent(names[1], stamp) == names[0]
        }
        return {names: link for names, link in links.items() if link is not None}

    def are_connected(self, first: str, second: str) -> bool:
        changes = {stamp for parents in self._parents.values() for stamp, _ in parents[1:]}
        return any(self._ancestry(first, at)[-1] == self._ancestry(second, at)[-1] for at in (0, *changes))

    def lookup(self, target: str, source: str, stamp: float) -> np.ndarray | None:
        """Return the (4, 4) matrix from `source` to `target`, or None if it is not known at that time."""
        ancestries = self._ancestry(target, stamp), self._ancestry(source, stamp)
        if ancestries[0][-1] != ancestries[1][-1]:
            return None
        shared, to_shared = set(ancestries[0]) & set(ancestries[1]), []
        for ancestry in ancestries:
            matrix = np.eye(4)
            for child, parent in pairwise(ancestry):
                if child in shared:
                    break
                if (link := self._links[parent, child].at(stamp)) is None:
                    return None
                matrix = link @ matrix
            to_shared.append(matrix)
        return np.linalg.solve(*to_shared)

    def _ancestry(self, frame: str, stamp: float) -> list[str]:
        """Return `frame`, its parent and so on, up to the root or to where a faulty tree loops."""
        frames = [frame.lstrip("/")]
        while (parent := self._parent(frames[-1], stamp)) is not None and parent not in frames:
            frames.append(parent)
        return frames

    def _parent(self, frame: str, stamp: float) -> str | None:
        parents = self._parents.get(frame)
        return (
            parents and next((name for since, name in reversed(parents) if since <= stamp), parents[0][1])
        ) or None


def _tf_topics(bag: Bag, camera_topic: str) -> list[list[str]]:
    """Return those of each namespace that holds the camera, the innermost first; or else of the only one."""
    by_namespace = defaultdict(list)
    for topic in bag.topics("TFMessage", "tfMessage"):
        by_namespace[join("/", dirname(topic), "")].append(topic)
    around = [
        name for name in by_namespace if len(by_namespace) == 1 or join("/", camera_topic).startswith(name)
    ]
    return [by_namespace[name] for name in sorted(around, reverse=True)]


def transform_numbers(transform: Any) -> list[float]:
    """Return a `Transform` as x, y, z, qx, qy, qz, qw."""
    shift, turn = transform.translation, transform.rotation
    return [shift.x, shift.y, shift.z, turn.x, turn.y, turn.z, turn.w]


class BagPoses:
    """Gives frames their pose, and their viewpoint if they were moved out of the camera's frame.

    Attributes:
        missed: How many frames got no pose, as TF has none for their time.
    """

    def __init__(self, transforms: BagTransforms, options: ReadOptions, *, are_clouds: bool) -> None:
        self._transforms, self._options = transforms, options
        self._sensor = options.sensor_frame if are_clouds else None
        self._candidates = [name for name in transforms.frames if are_clouds and "optical" in name.lower()]
        self.missed = 0

    def place(self, frame: Frame) -> Frame:
        tree, options = self._transforms, self._options
        for flag, name in (("--fixed-frame", options.fixed_frame), ("--sensor-frame", options.sensor_frame)):
            if name and not tree.are_connected(name, frame.frame_id):
                raise ValueError(
                    f"its TF does not lead from {frame.frame_id!r} to {flag} {name!r}. "
                    f"Its frames: {', '.join(tree.frames) or 'none'}"
                )
        if not (self._sensor or names_a_camera(frame.frame_id)):
            poses = {name: tree.lookup(frame.frame_id, name, frame.stamp) for name in self._candidates}
            known = {name: pose for name, pose in poses.items() if pose is not None}
            self._sensor = choose_sensor(frame.points, known) if known else None
        sensor = tree.lookup(frame.frame_id, self._sensor, frame.stamp) if self._sensor else None
        fixed = options.fixed_frame or tree.fixed_frame(frame.frame_id, frame.stamp)
        pose = tree.lookup(fixed, frame.frame_id, frame.stamp) if fixed else None
        if pose is not None and is_misnamed_optical(frame.points, frame.frame_id):
            pose[:3, :3] = pose[:3, :3] @ X_FORWARD
        self.missed += bool(fixed and pose is None)
        return replace(frame, pose=pose, viewpoint=None if sensor is None else sensor[:3, 3])


def with_measured_up(frames: Iterator[Frame]) -> Iterator[Frame]:
    """Give the frames that have a pose the up that the first few of them show."""
    for first in frames:
        if first.pose is not None:
            break
        yield first
    else:
        return
    ahead = [first, *islice(frames, FRAMES_AHEAD)]
    up = find_world_up(frame for frame in ahead if frame.pose is not None)
    for frame in chain(ahead, frames):
        yield frame if frame.pose is None else replace(frame, up=up @ frame.pose[:3, :3])


def find_world_up(frames: Iterable[Frame]) -> np.ndarray:
    """Return z, unless the things in these posed frames stand on surfaces that face another way."""
    ups = [
        frame.pose[:3, :3] @ view.up
        for frame in frames
        for view in find_views(frame)
        if view.supported and view.up is not None and frame.pose is not None
    ]
    if not ups:
        return Z
    up = np.median(ups, axis=0)
    up /= np.linalg.norm(up)
    return Z if up @ Z > SAME_DIRECTION else up
