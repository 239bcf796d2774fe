"""The part of `views_node` that serves `pick` and RViz's clicked point, and publishes `outlines`."""

from __future__ import annotations

import time
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from geometry_msgs.msg import PointStamped
from std_msgs.msg import Header, UInt32
from teachable_perception import msg, srv

from object_views import Crop, Frame, View
from object_views.pointing.masks import Aim
from teachable.errors import ErrorCode, RequestError
from teachable.recognition.objects_in_sight import ObjectsInSight
from teachable.recognition.view_finder import ViewFinder
from teachable_ros.camera.transforms import TransformError, Transforms
from teachable_ros.conversion.crops import crop_from
from teachable_ros.conversion.outlines import outline_message, outlines_message
from teachable_ros.conversion.sensors import image_message
from teachable_ros.pretrained.link import ModelsLink, serve_concurrently
from teachable_ros.runtime import qos
from teachable_ros.runtime.guarded_node import Reply
from teachable_ros.runtime.managed_node import ManagedNode

_TRANSFORM_PATIENCE = 2.0  # Seconds. The node may begin to listen to TF only at the first click.


class _Shown(NamedTuple):
    frame: Frame
    header: Header
    publish: Callable[[ObjectsInSight], None]
    arrival: float


class Picking:
    """Points into the last frame. What it cuts out is published before the reply, so its id works at once."""

    def __init__(self, node: ManagedNode) -> None:
        self._node = node
        self._outlines = node.create_publisher(msg.OutlineArray, "outlines", qos.NEWEST)
        self._chosen = node.create_publisher(UInt32, "chosen_object", qos.EVERY)
        self._shown: _Shown | None = None
        self._click: tuple[PointStamped, float] | None = None
        self._models = ModelsLink(node, "segment_picture")
        serve_concurrently(node, self._pick)

    def start(self, finder: ViewFinder, transforms: Transforms) -> None:
        self._finder, self._transforms, self._shown = finder, transforms, None
        self._node.subscribe(PointStamped, "clicked_point", self._on_click, qos.EVERY)
        self._models.start()
        self._node.every(0.1, self._follow_click)

    def show(
        self, frame: Frame, sight: ObjectsInSight, header: Header, publish: Callable[[ObjectsInSight], None]
    ) -> None:
        """Take in a frame whose objects have been published. `publish` does so again, with one more."""
        self._shown = _Shown(frame, header, publish, time.monotonic())
        self._publish_outlines(self._shown, sight)

    def _publish_outlines(self, shown: _Shown, sight: ObjectsInSight) -> None:
        if shown.frame.points.ndim == 3 and self._outlines.get_subscription_count():
            height, width, _ = shown.frame.points.shape
            self._outlines.publish(outlines_message(sight.views, shown.header, width, height))

    async def _pick(self, request: srv.Pick.Request) -> Reply:
        try:
            aim = self._aim(list(request.pixel), list(request.box), *request.point)
        except TransformError as error:
            raise RequestError(ErrorCode.INVALID, str(error)) from error
        object_id, view = await self._pick_at(aim)
        outline = outline_message(object_id, view)
        return {"message": f"That is object {object_id}.", "object_id": object_id, "outline": outline}

    def _on_click(self, point: PointStamped) -> None:
        self._click = point, time.monotonic()
        self._follow_click()

    def _follow_click(self) -> None:
        if self._click is None:
            return
        (point, clicked_at), self._click = self._click, None
        try:
            aim = self._aim([], [], point)
        except (TransformError, RequestError) as error:
            if isinstance(error, TransformError) and time.monotonic() - clicked_at < _TRANSFORM_PATIENCE:
                self._click = point, clicked_at
            else:
                self._choose_nothing(error)
        else:
            self._models.begin(self._choose, aim)

    async def _choose(self, aim: Aim) -> None:
        try:
            object_id, _ = await self._pick_at(aim)
        except Exception as error:
            self._choose_nothing(self._node.explain(error)[1])
        else:
            self._node.get_logger().info(f"The next request without an id means object {object_id}.")
            self._chosen.publish(UInt32(data=object_id))

    def _choose_nothing(self, cause: object) -> None:
        self._node.get_logger().warning(f"The click chose nothing. {cause}")
        self._chosen.publish(UInt32(data=0))  # That ends an earlier choice.

    def _last_shown(self) -> _Shown:
        shown = self._shown
        if shown is None or time.monotonic() - shown.arrival > self._node.settings.nodes.input_timeout_s:
            raise RequestError(ErrorCode.STALE_INPUT, "No frame has come lately. Check the camera.")
        return shown

    def _aim(self, pixel: list[float], box: list[float], point: PointStamped | None = None) -> Aim:
        shown = self._last_shown()
        return self._finder.aim(pixel or None, box or None, point and self._in_camera_frame(point, shown))

    async def _pick_at(self, aim: Aim) -> tuple[int, View]:
        masks = await self._masks(aim)
        shown, next_id = self._last_shown(), self._finder.next_id
        object_id, sight = self._finder.pick_at(aim, masks)
        if object_id == next_id:
            shown.publish(sight)
            self._publish_outlines(shown, sight)
        return object_id, sight.views[object_id]

    async def _masks(self, aim: Aim) -> list[Crop]:
        """Ask SAM, if it is there and answers in time."""
        if not self._models.model_id or (prompt := aim.in_picture()) is None:
            return []
        pixel, box = (list(map(float, () if where is None else where)) for where in prompt[1:])
        try:
            picture = image_message(prompt[0], Header())
            reply = await self._models.call("segment_picture", picture=picture, pixel=pixel, box=box)
        except RequestError as error:
            self._node.health.problem("models", f"A pick did without SAM. {error}")
            return []
        return [crop_from(mask) for mask in reply.masks]

    def _in_camera_frame(self, point: PointStamped, shown: _Shown) -> list[float]:
        source, position = point.header.frame_id, np.array([point.point.x, point.point.y, point.point.z])
        if source and source == self._node.settings.nodes.output_frame and shown.frame.pose is not None:
            position = (position - shown.frame.pose[:3, 3]) @ shown.frame.pose[:3, :3]
        elif source not in ("", shown.header.frame_id):
            pose = self._transforms.lookup(shown.header.frame_id, source)
            position = pose[:3, :3] @ position + pose[:3, 3]
        return position.tolist()
