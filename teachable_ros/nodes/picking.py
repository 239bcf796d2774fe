"""The part of `views_node` that serves `pick` and RViz's clicked point."""

from __future__ import annotations

import time
from collections.abc import Callable
from typing import NamedTuple

from geometry_msgs.msg import PointStamped
from std_msgs.msg import Header, UInt32
from teachable_perception import srv

from object_views import Frame, View
from teachable_core.errors import ErrorCode, RequestError
from teachable_core.seeing.finder import ViewFinder
from teachable_core.seeing.sight import ObjectsInSight
from teachable_ros.camera.transforms import TransformError, Transforms
from teachable_ros.conversion.objects import outline_message, view_message
from teachable_ros.conversion.sensors import point_from
from teachable_ros.runtime import topics
from teachable_ros.runtime.node import ManagedNode, Reply
from teachable_ros.runtime.topics import Topic

_TRANSFORM_PATIENCE = 2.0  # Seconds. The node may begin to listen to TF only at the first click.
_NO_SUCH_OBJECT = 2**32 - 1


class Shown(NamedTuple):
    """A frame whose objects have been published. `publish` does so again, with one more."""

    frame: Frame
    header: Header
    publish: Callable[[ObjectsInSight], None]
    arrival: float


class Picking:
    """Points into the last frame. What it cuts out is published before the reply, so its id works at once."""

    def __init__(self, node: ManagedNode) -> None:
        self._node, self._chosen = node, node.publisher(topics.CHOSEN_OBJECT)
        self.shown: Shown | None = None
        self._click: tuple[PointStamped, float] | None = None
        node.serve_as(f"{node.prefix}pick", self._pick)

    def start(self, finder: ViewFinder, transforms: Transforms) -> None:
        self._finder, self._transforms, self.shown = finder, transforms, None
        self._node.subscribe(
            Topic(f"{self._node.prefix}clicked_point", PointStamped, topics.EVERY), self._on_click
        )
        self._node.every(0.1, lambda: self._node.begin(self._follow_click) if self._click else None)

    async def _pick(self, request: srv.Pick.Request) -> Reply:
        try:
            object_id, view = await self._pick_at(
                list(request.pixel) or None,
                list(request.box) or None,
                next(iter(request.point), None),
                request.dry_run,
            )
        except TransformError as error:
            raise RequestError(ErrorCode.INVALID, str(error)) from error
        outline = outline_message(object_id, view)
        message = f"That is object {object_id}." if object_id else "It can be cut out."
        view_field = view_message(view, object_id, self._last_shown().header)
        return {"message": message, "object_id": object_id, "outline": outline, "view": view_field}

    def _on_click(self, point: PointStamped) -> None:
        self._click = point, time.monotonic()
        self._node.begin(self._follow_click)

    async def _follow_click(self) -> None:
        click, self._click, object_id = self._click, None, 0
        assert click
        try:
            object_id, _ = await self._pick_at(None, None, click[0])
            self._node.get_logger().info(f"Requests without an id now mean object {object_id}.")
        except (TransformError, RequestError) as error:
            if isinstance(error, TransformError) and time.monotonic() - click[1] < _TRANSFORM_PATIENCE:
                self._click = self._click or click
                return
            self._node.get_logger().warning(f"The click chose nothing. {error}")
            if isinstance(error, TransformError) or error.code is not ErrorCode.NO_OBJECT:
                object_id = _NO_SUCH_OBJECT  # Something was meant, so no other thing may stand in for it.
        self._chosen.publish(UInt32(data=object_id))  # 0 ends an earlier choice.

    async def _pick_at(
        self,
        pixel: list[float] | None,
        box: list[float] | None,
        point: PointStamped | None = None,
        dry_run: bool = False,
    ) -> tuple[int, View]:
        shown = self._last_shown()
        object_id, sight = await self._finder.pick(
            pixel, box, point and self._in_camera_frame(point, shown), dry_run
        )
        if object_id and object_id == self._finder.next_id - 1:
            self._last_shown().publish(sight)
        return object_id, sight.views[object_id]

    def _last_shown(self) -> Shown:
        if (
            not self.shown
            or time.monotonic() - self.shown.arrival > self._node.settings.nodes.input_timeout_s
        ):
            raise RequestError(ErrorCode.STALE_INPUT, "No frame has come lately. Check the camera.")
        return self.shown

    def _in_camera_frame(self, point: PointStamped, shown: Shown) -> list[float]:
        source, position = point.header.frame_id, point_from(point.point)
        if source and source == self._node.settings.nodes.output_frame and shown.frame.pose is not None:
            position = (position - shown.frame.pose[:3, 3]) @ shown.frame.pose[:3, :3]
        elif source not in ("", shown.header.frame_id):
            pose = self._transforms.lookup(shown.header.frame_id, source)
            position = pose[:3, :3] @ position + pose[:3, 3]
        return position.tolist()
