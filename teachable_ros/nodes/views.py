"""`views_node`: frames in, object views out."""

from __future__ import annotations

import time
from collections.abc import Mapping
from contextlib import closing
from dataclasses import replace

import numpy as np
from builtin_interfaces.msg import Time
from std_msgs.msg import Header
from teachable_perception.msg import ObjectCropArray, ObjectViewArray

from object_views import warm_up
from teachable.memory import VIEWS_FILE
from teachable.memory.object_ids import ObjectIdReserve
from teachable.recognition.color_loss import COLOR_LOST, ColorLoss
from teachable.recognition.view_finder import ViewFinder
from teachable_ros.camera.debug_image import DebugImage
from teachable_ros.camera.input import CameraInput, Capture
from teachable_ros.camera.transforms import TransformError, Transforms
from teachable_ros.conversion.crops import crops_message
from teachable_ros.conversion.views import view_message
from teachable_ros.runtime import qos
from teachable_ros.runtime.managed_node import ManagedNode


class ViewsNode(ManagedNode):
    NAME = "views_node"
    USES = ("views", "input", "base_frame", "output_frame", "transform_timeout_s")

    def __init__(self) -> None:
        super().__init__()
        self._base_frame = self.settings.nodes.base_frame
        self._output_frame = self.settings.nodes.output_frame
        self._views = self.create_publisher(ObjectViewArray, "object_views", qos.NEWEST)
        self._crops = self.create_publisher(ObjectCropArray, "object_crops", qos.NEWEST)
        self._debug_image = DebugImage(self)
        self._waiting: list[tuple[float, Capture]] = []
        self._in_sight = 0
        self._color = ColorLoss()

    def open(self) -> None:
        self._ids = self.own(ObjectIdReserve(self.folder / VIEWS_FILE))
        self._finder = ViewFinder(self.settings.views, self._ids.first_id)
        warm_up()

    def apply_settings(self) -> None:
        self._finder.settings = self.settings.views

    def start(self) -> None:
        self._camera = CameraInput(self, self._on_capture)
        self.while_active.callback(self._debug_image.stop)
        if self._base_frame or self._output_frame:
            self._transforms = self.while_active.enter_context(closing(Transforms(self)))
        if self._output_frame:
            self.every(0.02, self._process_newest_transformable)

    def check(self) -> Mapping[str, object]:
        self._camera.check()
        return {"objects in sight": self._in_sight}

    def _on_capture(self, capture: Capture) -> None:
        self.health.heard()
        if not capture.header.frame_id:
            self.health.problem("frame_id", "The camera's frame_id is empty. Set it in the driver.")
        if self._output_frame in ("", capture.header.frame_id):
            self._process(capture)
        else:
            self._waiting.append((time.monotonic(), capture))
            self._process_newest_transformable()

    def _process_newest_transformable(self) -> None:
        for position, (arrival, capture) in reversed(list(enumerate(self._waiting))):
            try:
                pose = self._transforms.lookup(
                    self._output_frame, capture.header.frame_id, capture.header.stamp
                )
            except TransformError as error:
                if time.monotonic() - arrival > self.settings.nodes.transform_timeout_s:
                    del self._waiting[position]
                    self.health.dropped("no transform", str(error))
            else:
                del self._waiting[: position + 1]
                self._process(capture, pose)
                return

    def _process(self, capture: Capture, pose: tuple[np.ndarray, np.ndarray] | None = None) -> None:
        header, frame = capture.header, capture.decode()
        if self._base_frame:
            frame = replace(frame, up=self._up(header))
        if frame.points.size:
            self._color.note(header.frame_id, frame.colors is not None)
        if self._color.lost:
            self.health.problem("color", COLOR_LOST)
        elif frame.colors is None:
            self.health.say_once("The camera sends no colour, so objects are recognised by shape alone.")
        sight = self._finder.look(frame)
        self._ids.cover(self._finder.next_id)
        if frame.points.ndim == 3 and self._crops.get_subscription_count():
            height, width, _ = frame.points.shape  # Sent first, so that a request finds its frame's crops.
            self._crops.publish(crops_message(sight.views, header, width, height))
        views = [
            view_message(key, view, header, view.box.transformed(*pose) if pose and view.box else view.box)
            for key, view in sight.views.items()
        ]
        output_header = Header(stamp=header.stamp, frame_id=self._output_frame or header.frame_id)
        self._views.publish(ObjectViewArray(header=output_header, views=views))
        self._in_sight = len(views)
        self.note_processed(header.stamp)
        self._debug_image.show(frame, sight, header)

    def _up(self, header: Header) -> np.ndarray | None:
        """Take the newest transform: a tilt that is a few milliseconds old is not worth waiting for."""
        try:
            rotation, _ = self._transforms.lookup(header.frame_id, self._base_frame, Time())
        except TransformError as error:
            self.health.problem("base_frame", f"{error} Until then, up is worked out from the scene.")
            return None
        return rotation[:, 2]
