"""Which of the objects in sight a task planner asks for."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from object_map.entry import same_spot
from object_views import Box
from teachable_core.config.limits import clean_label
from teachable_core.errors import ErrorCode, RequestError
from teachable_core.objects.recognizer import Recognizer
from teachable_core.results import RecognizedObject
from teachable_core.seeing.sight import ObjectsInSight
from teachable_core.seeing.surfaces import label_and_surface, named

NOT_YET = ErrorCode.NO_OBJECT, ErrorCode.STALE_INPUT
"""The refusals that waiting may end."""


class Placement(NamedTuple):
    """A frame for a camera's objects, and the (4, 4) pose that leads there, if one is needed."""

    frame: str
    pose: np.ndarray | None


def in_fixed_frame(sight: ObjectsInSight) -> Placement:
    """Return the frame that a camera has in common with others, or else its own."""
    frame = sight.coarse
    return Placement(
        f"camera {sight.camera}" if frame.pose is None else frame.fixed_frame or "map", frame.pose
    )


def pose_in(frame_id: str, camera: str, sights: Sequence[ObjectsInSight]) -> np.ndarray | None:
    """Return the pose of a camera in its fixed frame, in its own, or in another camera's that shares that."""
    own = next(sight for sight in sights if sight.camera == camera)
    fixed_frame, pose = in_fixed_frame(own)
    if frame_id in (fixed_frame, own.coarse.frame_id):
        return pose if frame_id == fixed_frame else None
    for other in sights:
        frame, other_pose = in_fixed_frame(other)
        if (
            (other.coarse.frame_id, frame) == (frame_id, fixed_frame)
            and pose is not None
            and other_pose is not None
        ):
            return np.linalg.inv(other_pose) @ pose
    text = f"No pose leads from {own.coarse.frame_id!r} to {frame_id!r}. Give each frame its pose."
    raise RequestError(ErrorCode.INVALID, text)


def find_objects(
    recognizer: Recognizer,
    label: str = "",
    min_confidence: float = 0.0,
    not_before: float = 0.0,
    surface: str = "",
    place: Callable[[ObjectsInSight], Placement] = in_fixed_frame,
) -> list[RecognizedObject]:
    """Return objects in the axes of their cameras, best first. One that several see comes once."""
    table, surfaces = recognizer.table, recognizer.surfaces.all()
    label, surface = label_and_surface(label, surface, table, surfaces)
    categories, label = (table.ids_of(label), clean_label(label)) if label else (set(), "")
    surface_ids = {one.id for one in named(surfaces, surface)} if surface else set()
    if not 0 <= min_confidence <= 1:
        raise RequestError(ErrorCode.INVALID, f"min_confidence is {min_confidence}. Give 0 to 1.")
    sights = recognizer.targets.fresh_sights()
    if (early := not_before - max(sight.stamp for sight in sights)) > 0:
        text = f"The newest frame is from {early:.3f} s before not_before. Ask again."
        raise RequestError(ErrorCode.STALE_INPUT, text)
    places = {sight.camera: place(sight) for sight in sights if sight.stamp >= not_before}
    objects = [item for item in recognizer.objects_in_sight() if item.camera in places]
    found = [
        item
        for item in _each_once(objects, places)
        if (not label or item.category_id in categories or label in item.groups)
        and (not surface or item.surface_id in surface_ids)
        and item.confidence >= min_confidence
    ]
    if not found:
        wanted = (repr(label) if label else "object") + (f" on {surface!r}" if surface else "")
        sure = f" with a confidence of {min_confidence:.2f} or more" if min_confidence else ""
        remedy = "Look elsewhere." if any(sight.views for sight in sights) else sights[0].why_empty()
        raise RequestError(ErrorCode.NO_OBJECT, f"No {wanted} is in sight{sure}. {remedy}")
    return sorted(found, key=lambda item: -item.confidence)


def _each_once(objects: Sequence[RecognizedObject], places: dict[str, Placement]) -> list[RecognizedObject]:
    """Of two cameras' objects on one spot, keep the one that is named, whole and surer."""
    kept: dict[int, tuple[str, Box]] = {}
    for item in sorted(objects, key=lambda item: (not item.known, item.truncated, -item.confidence)):
        frame, pose = places[item.camera]
        box = item.box.moved(pose)
        others = (
            other
            for camera, other in kept.values()
            if camera != item.camera and places[camera].frame == frame
        )
        if not any(same_spot(box, other, 0.0) for other in others):
            kept[item.id] = item.camera, box
    return [item for item in objects if item.id in kept]
