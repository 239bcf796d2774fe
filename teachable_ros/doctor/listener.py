"""A node that reads a camera as `views_node` does, and reports on what came."""

from __future__ import annotations

from collections import deque
from collections.abc import Iterator, Mapping
from dataclasses import replace
from itertools import islice

import numpy as np
from rclpy.qos import DurabilityPolicy
from sensor_msgs.msg import CameraInfo

from object_views import Frame
from object_views.layouts import LayoutError
from object_views.layouts.geometry import NOT_ALIGNED
from teachable.doctor import FRAMES, Finding, examine_frames, examine_stamps
from teachable_core.config.settings import Settings
from teachable_ros.camera.input import CameraInput, Capture, MatchedSubscription
from teachable_ros.camera.transforms import TransformError
from teachable_ros.conversion.sensors import seconds
from teachable_ros.runtime.health import Health
from teachable_ros.runtime.node import GuardedNode
from teachable_ros.runtime.profiles import loss_remedy


class CameraListener(GuardedNode):
    """Decodes nothing while it listens, so that it is never the cause of a lost frame."""

    NAME = "doctor_camera"

    def __init__(self, topics: Mapping[str, str], settings: Settings) -> None:
        rules = [word for name, topic in topics.items() for word in ("-r", f"{name}:={topic}")]
        super().__init__(cli_args=["--ros-args", *rules], use_global_arguments=False)
        self.settings, self.health = settings, Health(log=lambda _: None)
        self._stamps: list[float] = []
        self._captures: deque[Capture] = deque(maxlen=FRAMES)
        self._camera = CameraInput(self, self._on_capture)
        self._camera.transforms.listen()

    def findings(self) -> Iterator[Finding]:
        inputs = self._camera.subscriptions
        self._camera.check_loss()
        yield from (Finding("Input", text, True) for text in self.health.problems)
        if not inputs[0].received:
            yield Finding("Input", self._camera.why_silent(), True)
            return
        used = [*inputs[:3], *(each for each in inputs[3:] if each.received)]
        yield from map(self._describe, {each.topic: each for each in used}.values())
        if self._captures:
            is_counted = any(each.lost for each in inputs)  # The middleware's count beats gaps in stamps.
            timing = examine_stamps(self._stamps, f"The driver may skip them. If not: {loss_remedy()}")
            yield from islice(timing, 1 if is_counted else None)
            yield from self._examine_captures()

    def _on_capture(self, capture: Capture) -> None:
        self._stamps.append(seconds(capture.header.stamp))
        self._captures.append(capture)

    def _describe(self, subscription: MatchedSubscription) -> Finding:
        topic = subscription.topic
        offers = [each.qos_profile for each in self.get_publishers_info_by_topic(topic)]
        kinds = {
            offer.reliability.name.lower().replace("_", " ")
            + (", latched" if offer.durability == DurabilityPolicy.TRANSIENT_LOCAL else "")
            for offer in offers
        }
        text = f"{topic} ({'; '.join(sorted(kinds)) or 'no publisher'}): {subscription.received} received"
        if not subscription.received:
            late = subscription.kind is CameraInfo and offers
            remedy = (
                "Have it latched, or sent with each image." if late else "Check its name, and the driver."
            )
            return Finding("Topic", f"{text}. {remedy}", True)
        if len(offers) > 1 and subscription.kind is not CameraInfo:
            return Finding("Topic", f"{text}, from {len(offers)} publishers. Give each its own topic.", True)
        return Finding("Topic", f"{text}, {subscription.lost} lost.")

    def _examine_captures(self) -> Iterator[Finding]:
        before = self.health.problems
        try:
            frames = [capture.decode() for capture in self._captures]
        except LayoutError as error:
            yield Finding("Frames", f"They cannot be read: {error}.", True)
            return
        yield from (Finding("Geometry", fault, True) for fault in self._camera.geometry.faults)
        is_aligned = NOT_ALIGNED not in self._camera.geometry.faults
        if self.settings.nodes.input == "images" and frames[-1].colors is not None and is_aligned:
            how = "registered here, from both calibrations and TF" if self._camera.registers else "aligned"
            yield Finding("Alignment", f"Depth and colour are {how}.")
        yield from (Finding("TF", text, True) for text in self.health.problems if text not in before)
        if frames[-1].viewpoint is not None:
            yield Finding("TF", f"The cloud was seen from '{self._camera.sensor.sensor_frame}'.")
        findings, up = self._examine_tf(frames[-1])
        yield from findings
        yield from examine_frames([replace(frame, up=up) for frame in frames], self.settings.views)

    def _examine_tf(self, frame: Frame) -> tuple[list[Finding], np.ndarray | None]:
        nodes, transforms = self.settings.nodes, self._camera.transforms
        findings, up = [], None
        # The oldest frame that was kept has had the time to get its transform.
        wanted = {"base_frame": None, "output_frame": self._captures[0].header.stamp}
        topics = [topic for topic, _ in self.get_topic_names_and_types() if topic.endswith("/camera_pose")]
        if any(map(self.count_publishers, topics)):
            del wanted["output_frame"]
        for name, stamp in wanted.items():
            if target := getattr(nodes, name):
                try:
                    pose = transforms.lookup(target, frame.frame_id, stamp)
                except TransformError as error:
                    findings.append(Finding("TF", f"{name}: {error}", True))
                else:
                    findings.append(Finding("TF", f"'{frame.frame_id}' is connected to {name}, '{target}'."))
                    up = pose[2, :3] if name == "base_frame" else up
        if not nodes.base_frame:
            findings.append(Finding("TF", "base_frame is not set, so up is worked out from the scene."))
        return findings, up
