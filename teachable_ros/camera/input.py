"""Frames from a camera, whatever its quality of service and whenever it starts."""

from __future__ import annotations

import posixpath
import time
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from sensor_msgs.msg import CameraInfo, Image, PointCloud2
from std_msgs.msg import Header

from object_views import Frame
from object_views.layouts import decode_cloud, decode_images, is_rectified
from teachable_ros.camera.moved_clouds import SensorFinder
from teachable_ros.camera.stamp_pairs import StampPairs
from teachable_ros.camera.subscription import MatchedSubscription
from teachable_ros.camera.transforms import TransformError, Transforms
from teachable_ros.runtime.guarded_node import GuardedNode
from teachable_ros.runtime.reporting_node import PATIENCE
from teachable_ros.runtime.transport.advice import loss_remedy

_COLORLESS_AFTER = 2.0  # Seconds of depth images with no colour image between them.
_TOLERATED_LOSS = 0.1
_LOSS_CHECKS = 5  # The loss is taken over so many calls of `check`.


class Capture(NamedTuple):
    """A frame that has arrived and is decoded only if its turn comes."""

    header: Header
    decode: Callable[[], Frame]


class CameraInput:
    """Delivers captures until it is closed, or its node is deactivated.

    It follows the node's settings `input`, `sensor_frame` and `depth_scale`.
    """

    def __init__(self, node: GuardedNode, deliver: Callable[[Capture], None]) -> None:
        self._node, self._deliver = node, deliver
        self.transforms = Transforms(node)
        self.sensor = SensorFinder(node, self.transforms)
        self._depth_scale = node.settings.nodes.depth_scale or None
        self._pairs = StampPairs[Image]()
        self._info: CameraInfo | None = None
        self._color_info: CameraInfo | None = None
        self._colorless_since: float | None = None
        self._registered_to: dict[str, Image] = {}
        self._counts = deque([(0, 0)], maxlen=_LOSS_CHECKS + 1)
        self.subscriptions = self._subscribe()
        self._timer = node.every(0.5, self._follow_publishers)
        node.while_active.callback(self.close)

    @property
    def registers(self) -> bool:
        """Whether depth and colour come in two frames."""
        return bool(self._registered_to)

    @property
    def topics(self) -> dict[str, str]:
        """Where each input is read, by its name before remapping."""
        names = ("depth/image", "color/image", "depth/camera_info", "color/camera_info")
        topics = [subscription.topic for subscription in self.subscriptions]
        return dict(zip(names if len(topics) > 1 else ["points"], topics, strict=True))

    def close(self) -> None:
        self._node.destroy_timer(self._timer)
        self.transforms.close()
        for subscription in self.subscriptions:
            subscription.close()
        self._pairs, self._registered_to = StampPairs[Image](), {}

    def check(self) -> None:
        """Tell the node's health about frames that are lost or do not come. Call it once a second."""
        self.check_loss()
        if self._node.health.silence > PATIENCE:
            self._node.health.problem("no input", self.why_silent())

    def check_loss(self) -> None:
        large = [each for each in self.subscriptions if each.kind is not CameraInfo]
        self._counts.append((sum(each.received for each in large), sum(each.lost for each in large)))
        self._node.health.count_dropped("lost in transport", self._counts[-1][1] - self._counts[-2][1])
        received, lost = (now - then for now, then in zip(self._counts[-1], self._counts[0], strict=True))
        if lost > max(2, _TOLERATED_LOSS * (received + lost)):
            share = f"{lost / (received + lost):.0%} of the camera's messages are lost on the way."
            self._node.health.problem("lost in transport", f"{share} {loss_remedy()}")

    def why_silent(self) -> str:
        topic, kind = self.subscriptions[0].topic, self.subscriptions[0].kind.__name__
        if self._node.count_publishers(topic):
            cause = "It has a publisher, which sends nothing, or whose messages are all lost."
            return f"Waiting for {topic}. {cause} {loss_remedy()}"
        offered = [
            name
            for name, kinds in self._node.get_topic_names_and_types()
            if f"sensor_msgs/msg/{kind}" in kinds
            and self._node.count_publishers(name)
            and not name.endswith(("debug_image", "debug_cloud"))
        ]
        listed = ", ".join(offered) or "none; is the camera driver running?"
        return f"Waiting for {topic}. Topics of type {kind}: {listed} (`teachable doctor` tells what fits)"

    def _subscribe(self) -> list[MatchedSubscription]:
        subscribe, resolve = partial(MatchedSubscription, self._node), self._node.resolve_topic_name
        if self._node.settings.nodes.input != "images":
            return [subscribe(PointCloud2, "points", self._on_cloud)]
        color_info = "color/camera_info"
        if resolve(color_info) == resolve(color_info, only_expand=True):  # As image_transport finds it.
            color_info = posixpath.join(posixpath.dirname(resolve("color/image")), "camera_info")
        return [
            subscribe(Image, "depth/image", self._on_depth),
            subscribe(Image, "color/image", self._on_color),
            subscribe(CameraInfo, "depth/camera_info", partial(setattr, self, "_info")),
            subscribe(CameraInfo, color_info, partial(setattr, self, "_color_info")),
        ]

    def _follow_publishers(self) -> None:
        for subscription in self.subscriptions:
            subscription.follow_publishers()

    def _on_cloud(self, cloud: PointCloud2) -> None:
        def decode() -> Frame:
            frame = decode_cloud(cloud, depth_scale=self._depth_scale)
            return self.sensor.with_viewpoint(frame, cloud.header)

        self.transforms.follow_clock(cloud.header.stamp)
        self._deliver(Capture(cloud.header, decode))

    def _on_color(self, color: Image) -> None:
        self._colorless_since = None
        self._pairs.partners.append(color)
        self._deliver_pair()

    def _on_depth(self, depth: Image) -> None:
        health, pairs = self._node.health, self._pairs
        health.heard()
        self.transforms.follow_clock(depth.header.stamp)
        self._colorless_since = self._colorless_since or time.monotonic()
        if self._info is None:
            if health.age > PATIENCE:
                topic = self.subscriptions[2].topic
                health.dropped("no camera info", f"Depth images arrive, but nothing on {topic}.")
        elif time.monotonic() - self._colorless_since > _COLORLESS_AFTER:
            # Depth stays registered, so that it does not pass for another camera's when colour stops.
            header, decode = self._capture(depth, self._registered_to.get(depth.header.frame_id), self._info)
            self._deliver(Capture(header, lambda: replace(decode(), colors=None)))
        else:
            if pairs.partners and len(pairs.firsts) == pairs.firsts.maxlen:
                health.dropped(
                    "unmatched stamps",
                    "No colour image has the stamp of a depth image. Turn on the driver's synchronisation.",
                )
            pairs.firsts.append(depth)
            self._deliver_pair()

    def _deliver_pair(self) -> None:
        if self._info is not None and (pair := self._pairs.take()):
            self._deliver(self._capture(*pair, self._info))

    def _capture(self, depth: Image, color: Image | None, info: CameraInfo) -> Capture:
        header, depth_to_color = depth.header, None
        if color is not None and color.header.frame_id.lstrip("/") != header.frame_id.lstrip("/"):
            with suppress(TransformError):  # The decoder says what is missing.
                depth_to_color = self.transforms.lookup(color.header.frame_id, header.frame_id)
                header = Header(stamp=header.stamp, frame_id=color.header.frame_id)
                self._registered_to = {depth.header.frame_id: color}
        decode = partial(
            decode_images,
            depth,
            color,
            info,
            color_info=self._color_info,
            depth_to_color=depth_to_color,
            rectified=is_rectified(self.subscriptions[0].topic),
            depth_scale=self._depth_scale,
        )
        return Capture(header, decode)
