"""`views_node`: frames in, object views out."""

from __future__ import annotations

from collections.abc import Mapping
from functools import partial

import numpy as np
from std_msgs.msg import Header
from teachable_perception.msg import ObjectCropArray, ObjectViewArray

from object_views import Frame, warm_up
from teachable.memory import VIEWS_FILE
from teachable.memory.object_ids import ObjectIdReserve
from teachable.recognition.color_loss import COLOR_LOST, ColorLoss
from teachable.recognition.objects_in_sight import ObjectsInSight
from teachable.recognition.view_finder import ViewFinder
from teachable_ros.camera.debug_cloud import DebugCloud
from teachable_ros.camera.debug_image import DebugImage
from teachable_ros.camera.frame_info import FrameInfoOutput
from teachable_ros.camera.input import CameraInput, Capture
from teachable_ros.camera.masks import MaskInput
from teachable_ros.camera.poses import CameraPoses
from teachable_ros.conversion.crops import crops_message
from teachable_ros.conversion.views import view_message
from teachable_ros.pointing.picking import Picking
from teachable_ros.pretrained.key_frames import KeyFrames
from teachable_ros.runtime import qos
from teachable_ros.runtime.managed_node import ManagedNode


class ViewsNode(ManagedNode):
    NAME = "views_node"
    USES = (
        "views",
        "input",
        "depth_scale",
        "base_frame",
        "output_frame",
        "sensor_frame",
        "transform_timeout_s",
        "models_timeout_s",
    )

    def __init__(self) -> None:
        super().__init__()
        self._output_frame = self.settings.nodes.output_frame
        self._views = self.create_publisher(ObjectViewArray, "object_views", qos.NEWEST)
        self._crops = self.create_publisher(ObjectCropArray, "object_crops", qos.NEWEST)
        self._debug_image = DebugImage(self)
        self._debug_cloud = DebugCloud(self)
        self._frame_info = FrameInfoOutput(self)
        self._picking = Picking(self)
        self._key_frames = KeyFrames(self)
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
        self._poses = CameraPoses(self, self._camera.transforms, self._process)
        self._masks = MaskInput(self, self._poses.add)
        self._key_frames.start()
        self._picking.start(self._finder, self._camera.transforms)
        self.while_active.callback(self._debug_image.stop)

    def check(self) -> Mapping[str, object]:
        self._camera.check()
        if self._frame_info.why_empty and self.health.silence < 1:
            self.health.problem("no object", f"No object is in sight. {self._frame_info.why_empty}")
        facts = {"objects in sight": self._in_sight, "sensor frame": self._camera.sensor.sensor_frame}
        return facts | self._camera.topics

    def _on_capture(self, capture: Capture) -> None:
        self.health.heard()
        if not capture.header.frame_id:
            self.health.problem("frame_id", "The camera's frame_id is empty. Set it in the driver.")
        self._masks.add(capture)

    def _process(self, frame: Frame, header: Header, pose: np.ndarray | None) -> None:
        if frame.points.size:
            self._color.note(header.frame_id, frame.colors is not None)
        if self._color.lost:
            self.health.problem("color", COLOR_LOST)
        elif frame.colors is None:
            self.health.say_once("The camera sends no colour, so objects are recognised by shape alone.")
        sight = self._finder.look(frame, self._masks.labels(frame, header))
        publish = partial(self._publish, frame, header, pose)
        publish(sight)
        self._picking.show(frame, sight, header, publish)
        self.note_processed(header.stamp)
        self._key_frames.offer(self._finder.video)
        self._debug_image.show(frame, sight, header)
        self._debug_cloud.show(frame, sight, header)

    def _publish(self, frame: Frame, header: Header, pose: np.ndarray | None, sight: ObjectsInSight) -> None:
        self._ids.cover(self._finder.next_id)
        self._frame_info.publish(frame, sight, header, pose)
        if frame.points.ndim == 3 and self._crops.get_subscription_count():
            height, width, _ = frame.points.shape  # Sent first, so that a request finds its frame's crops.
            self._crops.publish(crops_message(sight.views, header, width, height))
        views = []
        for key, view in sight.views.items():
            box = view.box and (view.box if pose is None else view.box.transformed(pose[:3, :3], pose[:3, 3]))
            views.append(view_message(key, view, header, box))
        output_header = Header(stamp=header.stamp, frame_id=self._output_frame or header.frame_id)
        self._views.publish(ObjectViewArray(header=output_header, views=views))
        self._in_sight = len(views)
