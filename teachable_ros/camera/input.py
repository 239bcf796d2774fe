"""Frames from a camera, whatever its quality of service and whenever it starts, with the user's masks."""

from __future__ import annotations

import time
from collections import deque
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy
from rclpy.subscription import Subscription, SubscriptionEventCallbacks
from sensor_msgs.msg import CameraInfo, CompressedImage, Image, PointCloud2
from std_msgs.msg import Header

from object_views import Frame
from object_views.layouts import LayoutError, decode_cloud, decode_images
from object_views.layouts.compressed import JPEG_DEPTH, decompress_image
from object_views.layouts.geometry import GeometryCheck
from teachable_core.config.settings import NodeSettings
from teachable_ros.camera.presets import TOPIC_ARGUMENTS, TRANSPORTS, info_beside, names_of
from teachable_ros.camera.transforms import SensorFinder, TransformError, Transforms
from teachable_ros.conversion.sensors import seconds
from teachable_ros.runtime.join import StampJoin
from teachable_ros.runtime.node import PATIENCE, GuardedNode
from teachable_ros.runtime.profiles import loss_remedy

INPUTS = tuple(TOPIC_ARGUMENTS)
_COLORLESS_AFTER = 2.0  # Seconds of depth images with no colour image between them.
_LONGEST_OFFSET = 0.2  # Seconds between depth and its colour, however slow the camera.
_TOLERATED_LOSS = 0.1
_LOSS_CHECKS = 5  # The loss is taken over so many calls of `check`.
_WAITING = 64  # Frames: two seconds of a camera, for a slow segmenter to answer in.


class Capture(NamedTuple):
    """A frame that has arrived and is decoded only if its turn comes."""

    header: Header
    decode: Callable[[], Frame]
    masks: Image | None = None


class CameraSource(NamedTuple):
    """`topics` are by the names of `INPUTS`."""

    settings: NodeSettings
    topics: Mapping[str, str]


class CameraInput:
    """Delivers captures until its node is deactivated.

    It follows the node's settings `input`, `sensor_frame` and `depth_scale`, unless it is given those
    of another node's camera.
    """

    def __init__(
        self, node: GuardedNode, deliver: Callable[[Capture], None], other: CameraSource | None = None
    ) -> None:
        self._node, self._deliver = node, deliver
        self._source = other or CameraSource(
            node.settings.nodes, {name: node.prefix + name for name in INPUTS}
        )
        self.transforms = Transforms(node)
        node.while_active.callback(self.transforms.close)
        self.sensor = SensorFinder(node, self.transforms, self._source.settings.sensor_frame)
        self._depth_scale = self._source.settings.depth_scale or None
        self._pairs = StampJoin(lambda depth, color: deliver(self._capture(depth, color)))
        self.geometry = GeometryCheck()
        self._info: CameraInfo | None = None
        self._color_info: CameraInfo | None = None
        self._colorless_since: float | None = None
        self._registered_to: dict[str, Image] = {}
        self._counts = deque([(0, 0)], maxlen=_LOSS_CHECKS + 1)
        self.subscriptions = self._subscribe()

    @property
    def registers(self) -> bool:
        """Whether depth and colour come in two frames."""
        return bool(self._registered_to)

    @property
    def topics(self) -> dict[str, str]:
        """Where each input is read, by its name before remapping."""
        topics = [subscription.topic for subscription in self.subscriptions]
        return dict(zip(INPUTS[1:] if len(topics) > 1 else INPUTS[:1], topics, strict=True))

    def check(self) -> None:
        """Tell the node's health about frames that are lost, wrong or missing. Call it once a second."""
        self.check_loss()
        for fault in self.geometry.faults if self._node.health.silence < PATIENCE else ():
            self._node.health.problem(fault[:10], fault)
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
            if any(each.endswith(kind.removeprefix("Compressed")) for each in kinds)
            and self._node.count_publishers(name)
            and not name.endswith(("debug_image", "debug_cloud"))
        ]
        listed = ", ".join(offered) or "none; is the camera driver running?"
        return f"Waiting for {topic}. Topics of type {kind}: {listed} (`teachable doctor` tells what fits)"

    def _subscribe(self) -> list[MatchedSubscription]:
        subscribe, resolve = partial(MatchedSubscription, self._node), self._node.resolve_topic_name
        points, depth, color, depth_info, color_info = (
            self._source.topics.get(name, name) for name in INPUTS
        )
        if self._source.settings.input != "images":
            return [subscribe(PointCloud2, points, self._on_cloud)]
        if color_info == self._node.prefix + INPUTS[-1] and resolve(color_info) == resolve(
            color_info, only_expand=True
        ):
            color_info = info_beside(resolve(color))
        return [
            subscribe(Image, depth, self._on_depth),
            subscribe(Image, color, self._on_color),
            subscribe(CameraInfo, depth_info, partial(setattr, self, "_info")),
            subscribe(CameraInfo, color_info, partial(setattr, self, "_color_info")),
        ]

    def _on_cloud(self, cloud: PointCloud2) -> None:
        def decode() -> Frame:
            frame = decode_cloud(cloud, depth_scale=self._depth_scale)
            return self.geometry.corrected(self.sensor.with_viewpoint(frame, cloud.header))

        self.transforms.follow_clock(cloud.header.stamp)
        self._deliver(Capture(cloud.header, decode))

    def _on_color(self, color: Image) -> None:
        self._colorless_since = None
        self._pairs.add_second(color)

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
            header, decode, _ = self._capture(depth, self._registered_to.get(depth.header.frame_id))
            self._deliver(Capture(header, lambda: replace(decode(), colors=None)))
        else:
            if len(pairs.firsts) > 2 and len(pairs.seconds) > 2:
                self._allow_for_offset()
            pairs.add_first(depth)

    def _allow_for_offset(self) -> None:
        """Streams that are not synchronised are up to half a period apart."""
        depths, colors = (
            [seconds(each.header.stamp) for each in kept]
            for kept in (self._pairs.firsts, self._pairs.seconds)
        )
        limit = min(0.6 * min(np.diff(depths).min(), np.diff(colors).min()), _LONGEST_OFFSET)
        if (offset := abs(np.subtract.outer(depths, colors)).min()) <= limit:
            self._pairs.tolerance = limit
        elif len(depths) == self._pairs.firsts.maxlen:
            # Clocks that are far apart are compared by the newest images, which may be of different frames.
            gap = f"{1000 * offset:.0f} ms" if offset < 1 else f"about {abs(depths[-1] - colors[-1]):,.0f} s"
            cause = f"No colour image has the stamp of a depth image: they differ by {gap}."
            self._node.health.dropped("unmatched stamps", f"{cause} Turn on the driver's synchronisation.")

    def _capture(self, depth: Image, color: Image | None) -> Capture:
        assert self._info is not None
        header, depth_to_color = depth.header, None
        if color is not None and color.header.frame_id.lstrip("/") != header.frame_id.lstrip("/"):
            with suppress(TransformError):  # The decoder says what is missing.
                depth_to_color = self.transforms.lookup(color.header.frame_id, header.frame_id)
                header = Header(stamp=header.stamp, frame_id=color.header.frame_id)
                self._registered_to = {depth.header.frame_id: color}
        info, color_info = self._info, self._color_info
        topics = self.subscriptions[0].topic, self.subscriptions[1].topic

        def decode() -> Frame:
            frame = decode_images(
                plain_image(depth, topics[0]),
                color and plain_image(color, topics[1]),
                info,
                color_info=color_info,
                depth_to_color=depth_to_color,
                topics=topics,
                depth_scale=self._depth_scale,
            )
            return self.geometry.corrected(frame)

        return Capture(header, decode)


def plain_image(image: Any, topic: str) -> Any:
    if not isinstance(image, CompressedImage):
        return image
    if (plain := decompress_image(image, topic)).encoding == JPEG_DEPTH:
        raise LayoutError(
            f"{topic} is JPEG, which is unusable as depth; use the plain topic or compressedDepth"
        )
    return plain


class MaskInput:
    """While `masks` is remapped or has a publisher, a capture is delivered only once its masks have come."""

    def __init__(self, node: GuardedNode, deliver: Callable[[Capture], None]) -> None:
        self._node, self._deliver, self._unmatched = node, deliver, 0
        self._pairs = StampJoin(self._on_pair, kept=_WAITING)
        self._topic = MatchedSubscription(node, Image, f"{node.prefix}masks", self._pairs.add_second).topic
        self._is_remapped = self._topic != node.resolve_topic_name(f"{node.prefix}masks", only_expand=True)

    def add(self, capture: Capture) -> None:
        if not (self._is_remapped or self._node.count_publishers(self._topic)):
            self._deliver(capture)
            return
        self._unmatched += 1
        if self._unmatched > _WAITING:
            remedy = "Publish a label image there within 2 s, with the header of the image that it is of."
            self._node.health.dropped(
                "no masks", f"Nothing on {self._topic} has the stamp of a frame. {remedy}"
            )
        self._pairs.add_first(capture)

    def _on_pair(self, capture: Capture, masks: Image) -> None:
        self._unmatched = 0
        self._deliver(capture._replace(masks=masks))


class MatchedSubscription:
    """Is made anew when its publishers offer something else, or an image comes under another name.

    A reliable reader loses fewest large messages, but hears nothing from a best-effort camera. Likewise, only
    a transient-local reader gets a calibration that was latched, and it hears nothing from other publishers.

    Attributes:
        received: Messages taken.
        lost: Messages that never arrived whole. Those replaced by a newer one in the queue do not count.
    """

    def __init__(self, node: GuardedNode, kind: type, topic: str, callback: Callable[[Any], None]) -> None:
        self.kind, self.topic = kind, node.resolve_topic_name(topic)
        self.received = self.lost = 0
        self._node, self._callback, self._plain_kind = node, node.guarded(callback), kind
        self._names = names_of(self.topic) if kind is Image else [self.topic]
        self._subscription: Subscription | None = None
        self.follow_publishers()
        node.every(0.5, self.follow_publishers)
        node.while_active.callback(self.close)

    def follow_publishers(self) -> None:
        topic = next(filter(self._node.count_publishers, self._names), self.topic)
        offers = [each.qos_profile for each in self._node.get_publishers_info_by_topic(topic)]
        profile = QoSProfile(depth=1, reliability=ReliabilityPolicy.BEST_EFFORT)
        if {offer.reliability for offer in offers} == {ReliabilityPolicy.RELIABLE}:
            profile.reliability = ReliabilityPolicy.RELIABLE
        latched = {offer.durability for offer in offers} == {DurabilityPolicy.TRANSIENT_LOCAL}
        if latched and self.kind is CameraInfo:  # A latched image is old, and must not pass for the present.
            profile.durability = DurabilityPolicy.TRANSIENT_LOCAL
        if self._subscription is None or (
            offers and (topic, profile) != (self.topic, self._subscription.qos_profile)
        ):
            self.close()
            self.topic, self.kind = topic, CompressedImage if topic.endswith(TRANSPORTS) else self._plain_kind
            events = SubscriptionEventCallbacks(message_lost=self._on_lost)
            self._subscription = self._node.create_subscription(
                self.kind, topic, self._on_message, profile, event_callbacks=events
            )

    def close(self) -> None:
        if self._subscription is not None:
            self._node.destroy_subscription(self._subscription)
            self._subscription = None

    def _on_message(self, message: Any) -> None:
        self.received += 1
        self._callback(message)

    def _on_lost(self, event: Any) -> None:
        self.lost += event.total_count_change
