"""Where the frames of a bag were taken."""

from __future__ import annotations

from dataclasses import replace

from object_views import Frame
from object_views.grid.axes import X_FORWARD
from object_views.layouts.sensor_search import choose_sensor, is_misnamed_optical, names_a_camera
from teachable.readers.bag_transforms import BagTransforms
from teachable.readers.options import ReadOptions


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
        fixed = options.fixed_frame or tree.fixed_frame(frame.frame_id)
        pose = tree.lookup(fixed, frame.frame_id, frame.stamp) if fixed else None
        if pose is not None and is_misnamed_optical(frame.points, frame.frame_id):
            pose[:3, :3] = pose[:3, :3] @ X_FORWARD
        self.missed += bool(fixed and pose is None)
        return replace(frame, pose=pose, viewpoint=None if sensor is None else sensor[:3, 3])
