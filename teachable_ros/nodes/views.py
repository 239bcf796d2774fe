"""`views_node`: frames in, object views out."""

from __future__ import annotations

import math
import secrets
import time
from collections import deque
from collections.abc import Mapping
from contextlib import suppress
from functools import partial

import numpy as np
from std_msgs.msg import Header
from teachable_perception import msg, srv

from object_views import Frame, warm_up
from object_views.frame import sample_of
from object_views.layouts import Intrinsics, decode_labels
from teachable_core.errors import ErrorCode, RequestError
from teachable_core.memory.folder import VIEWS_FILE
from teachable_core.seeing.finder import ObjectIdReserve, ViewFinder
from teachable_core.seeing.sight import ObjectsInSight
from teachable_ros.camera.debug import DebugCloud, DebugImage
from teachable_ros.camera.input import CameraInput, Capture, MaskInput
from teachable_ros.camera.poses import CameraPoses
from teachable_ros.conversion.messages import publish
from teachable_ros.conversion.objects import outline_message, view_message
from teachable_ros.conversion.sensors import box_fields, box_from, point_message, pose_message, seconds
from teachable_ros.nodes.picking import Picking, Shown
from teachable_ros.runtime import topics
from teachable_ros.runtime.clients import RemoteModels
from teachable_ros.runtime.node import ManagedNode, Reply

_EXPLAINING_PERIOD = 2.0  # Seconds. Working out why a frame is empty takes as long as several frames.
FRAME_SETTINGS = "base_frame", "output_frame", "sensor_frame"
_COARSE_POINTS = 160 * 120
_RECENT_FRAMES = 10  # Whose views a reply of `find_objects` can still get whole.


class ViewsNode(ManagedNode):
    NAME = "views_node"
    USES = (
        "views",
        "camera_name",
        "camera_number",
        "input",
        "depth_scale",
        *FRAME_SETTINGS,
        "transform_timeout_s",
        "models_timeout_s",
    )

    def __init__(self) -> None:
        super().__init__()
        self._name, self._number = self.settings.nodes.camera_name, self.settings.nodes.camera_number
        self.prefix, self._sender = f"{self._name}/" * bool(self._number), secrets.randbits(32)
        self._recent = deque[ObjectsInSight](maxlen=_RECENT_FRAMES)
        self.serve_as(f"internal/{self.prefix}get_views", self._get_views)
        self._views, self._coarse = self.publisher(topics.OBJECT_VIEWS), self.publisher(topics.COARSE_FRAME)
        self._infos = self.create_publisher(msg.FrameInfo, f"{self.prefix}frame_info", topics.NEWEST)
        self._outlines = self.create_publisher(msg.OutlineArray, f"{self.prefix}outlines", topics.NEWEST)
        self._debug_image, self._debug_cloud = DebugImage(self), DebugCloud(self)
        self._models, self._picking = RemoteModels(self), Picking(self)
        self._in_sight, self._why_empty, self._explained_at, self._key_frame_at = 0, "", -math.inf, 0.0

    def open(self) -> None:
        self._ids = self.own(ObjectIdReserve(self.folder / VIEWS_FILE, self._number))
        self._finder = ViewFinder(self.settings.views, self._ids.first_id, self._models, self._name)
        warm_up()

    def apply_settings(self) -> None:
        self._finder.settings = self.settings.views

    def start(self) -> None:
        self._camera = CameraInput(self, self._on_capture)
        self._poses = CameraPoses(self, self._camera.transforms, self._process)
        self._masks = MaskInput(self, self._poses.add)
        self._models.start()
        self._picking.start(self._finder, self._camera.transforms)
        self.while_active.callback(self._debug_image.stop)

    def check(self) -> Mapping[str, object]:
        self._camera.check()
        if self._why_empty and not self._in_sight and self.health.silence < 1:
            self.health.problem("no object", f"No object is in sight. {self._why_empty}")
        facts = {"objects in sight": self._in_sight, "sensor frame": self._camera.sensor.sensor_frame}
        camera = {"camera": self._name, "prefix": self.prefix, "depth scale": self.settings.nodes.depth_scale}
        return facts | camera | self._camera.topics

    def _get_views(self, request: srv.GetViews.Request) -> Reply:
        for sight in reversed(self._recent):
            if abs(sight.stamp - seconds(request.stamp)) < 1e-5 and sight.views.keys() >= set(request.ids):
                return {"views": [sight.full_views[key] for key in request.ids]}
        raise RequestError(ErrorCode.STALE_INPUT, "That frame is gone from views_node. Ask again.")

    def _on_capture(self, capture: Capture) -> None:
        self.health.heard()
        if not capture.header.frame_id:
            self.health.problem("frame_id", "The camera's frame_id is empty. Set it in the driver.")
        self._masks.add(capture)

    def _process(self, frame: Frame, capture: Capture, pose: np.ndarray | None) -> None:
        header = capture.header
        if frame.colors is None:
            self.health.say_once("The camera sends no colour, so objects are recognised by shape alone.")
        sight = self._finder.look(
            frame, capture.masks and decode_labels(capture.masks, frame.points.shape[:-1])
        )
        self._picking.shown = Shown(
            frame, header, partial(self._publish, frame, header, pose), time.monotonic()
        )
        self._picking.shown.publish(sight)
        self.note_processed(header.stamp)
        if self._finder.video.wants_key_frame and time.monotonic() > self._key_frame_at and self._models.id:
            self.begin(self._segment_key_frame)
        if self._models.id or self._finder.furniture:
            self.begin(self._finder.look_at_the_room)
        self._debug_image.show(frame, sight, header)
        self._debug_cloud.show(frame, sight, header)

    def _publish(self, frame: Frame, header: Header, pose: np.ndarray | None, sight: ObjectsInSight) -> None:
        self._ids.cover(self._finder.next_id)
        self._recent.append(sight)
        self._in_sight, fixed_frame = len(sight.views), self.settings.nodes.output_frame
        if not sight.views and time.monotonic() - self._explained_at > _EXPLAINING_PERIOD:
            self._why_empty, self._explained_at = sight.why_empty(), time.monotonic()
        info = msg.FrameInfo(header=header, why_empty="" if sight.views else self._why_empty)
        info.camera, info.camera_number, info.sender = self._name, self._number, self._sender
        info.furniture = self._finder.furniture
        if frame.viewpoint is not None:
            info.viewpoint = point_message(frame.viewpoint)
        views = [view_message(view, key, header) for key, view in sight.views.items()]
        if pose is not None:
            info.fixed_frame = fixed_frame
            info.pose = pose_message(pose)
            info.is_fixed = frame.pose is not None
            for view in views:
                view.pose = box_fields(box_from(view).moved(pose))["pose"]
        self._infos.publish(info)
        if self._coarse.get_subscription_count():
            points = sample_of(frame.points, _COARSE_POINTS)
            publish(
                self._coarse, frame, header=header, fixed_frame=fixed_frame, points=points, camera=self._name
            )
        output_header = Header(stamp=header.stamp, frame_id=fixed_frame or header.frame_id)
        publish(
            self._views, sight, header=output_header, views=views, frame=info, samples=sight.coarse.points
        )
        if frame.points.ndim == 3 and self._outlines.get_subscription_count():
            outlines = [outline_message(key, view) for key, view in sight.views.items() if view.crop]
            height, width, _ = frame.points.shape
            publish(
                self._outlines, {}, header=header, frame_width=width, frame_height=height, outlines=outlines
            )

    async def _segment_key_frame(self) -> None:
        """This keeps `models_node` busy for half of the time at most, since it has other requests."""
        if (last := self._finder.video.last) is None:
            return
        grid, start, (left, across, top, down) = last.grid, time.monotonic(), last.grid.raster.rays.tolist()
        camera = Intrinsics(*grid.raster.shape[::-1], 1 / across, 1 / down, -left / across, -top / down)
        depth = np.rint(1000 * grid.pixels.depth.clip(max=65)).astype(np.uint16)
        with suppress(RequestError):
            labels = await self._models.call(
                "segment_images", depth=depth, color=grid.pixels.colors, camera=camera
            )
            self._finder.video.use_key_frame(grid, labels)
        self._key_frame_at = 2 * time.monotonic() - start
