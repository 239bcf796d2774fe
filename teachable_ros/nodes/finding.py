"""The part of `recognizer_node` that serves `find_objects` and `wait_for_object`."""

from __future__ import annotations

import math
import time
from collections.abc import Callable
from typing import Any

from rclpy.action import ActionServer, CancelResponse
from rclpy.action.server import ServerGoalHandle
from rclpy.callback_groups import ReentrantCallbackGroup
from rclpy.task import Future
from std_msgs.msg import Header
from teachable_perception import msg, srv
from teachable_perception.action import WaitForObject

from object_views import Surface
from teachable_core.config.limits import checked_time_limit
from teachable_core.errors import ErrorCode, RequestError
from teachable_core.objects.finding import NOT_YET, Placement, find_objects
from teachable_core.objects.recognizer import Recognizer
from teachable_core.results import RecognizedObject
from teachable_core.seeing.sight import ObjectsInSight
from teachable_ros.camera.transforms import TransformError, Transforms
from teachable_ros.conversion.messages import to_message
from teachable_ros.conversion.objects import pose_of, view_from
from teachable_ros.conversion.sensors import cloud_message, seconds
from teachable_ros.runtime.clients import Services
from teachable_ros.runtime.node import ManagedNode, Reply

MOST_WAITING = 32
_PERIOD = 0.1  # Seconds between two looks.
_PATIENCE = 2.0  # Seconds for a transform, as the node listens to TF only once it needs to; and for a cloud.
_SAME_CAMERA = 1.0  # Seconds for which a camera's name and number stay its node's after a frame.


class Finding:
    """Knows the last frame of each camera.

    Attributes:
        frames: By the camera's name.
    """

    def __init__(self, node: ManagedNode) -> None:
        self._node, self._transforms = node, Transforms(node)
        self.frames: dict[str, msg.ObjectViewArray] = {}
        self._heard_at: dict[str, float] = {}
        self._views_nodes: dict[str, Services] = {}
        self._waiting: list[Future] = []
        node.serve(self._find_objects)
        ActionServer(
            node,
            WaitForObject,
            "wait_for_object",
            self._wait_for_object,
            callback_group=ReentrantCallbackGroup(),
            cancel_callback=lambda _: CancelResponse.ACCEPT,
        )

    def start(self, recognizer: Recognizer) -> None:
        self._recognizer = recognizer
        self._node.every(_PERIOD, self._wake)
        self._node.while_active.callback(self._wake)
        self._node.while_active.callback(self._transforms.close)
        for services in self._views_nodes.values():
            services.start()

    def admit(self, message: msg.ObjectViewArray) -> float:
        """Take in a frame, unless its ids could be another's. Return the seconds since its camera's last."""
        info, now = message.frame, time.monotonic()
        for name, other in self.frames.items():
            clashes = name == info.camera or other.frame.camera_number == info.camera_number
            if clashes and other.frame.sender != info.sender and now - self._heard_at[name] < _SAME_CAMERA:
                remedy = "Launch with `cameras`, or give each its own camera_name and camera_number."
                raise RequestError(ErrorCode.INVALID, f"A second views_node is ignored. {remedy}")
        if (service := _service_of(info)) not in self._views_nodes:
            self._views_nodes[service] = Services(self._node, {"views_node": [service]})
            self._views_nodes[service].start()
        if not info.camera_number:
            self._transforms.follow_clock(message.header.stamp)
        gap = now - self._heard_at.get(info.camera, -math.inf)
        self.frames[info.camera], self._heard_at[info.camera] = message, now
        return gap

    async def reply(self, found: list[RecognizedObject], request: Any = None) -> Reply:
        """Give objects in the frame that a request asks for, or else in that of the first one's camera."""
        frames, request = dict(self.frames), request or srv.FindObjects.Request()
        best = frames[found[0].camera if found else self._recognizer.targets.fresh_sight().camera].header
        header = Header(stamp=best.stamp, frame_id=request.frame_id or best.frame_id)
        objects, surfaces = [], dict[int, Surface]()
        for camera in dict.fromkeys(item.camera for item in found):
            own = [item for item in found if item.camera == camera]
            if not request.frame_id and frames[camera].header.frame_id != header.frame_id:
                continue
            pose = self._place(header.frame_id, frames[camera]).pose
            views = (
                await self._whole_views(frames[camera], own) if request.include_cloud else [None] * len(own)
            )
            for item, view in zip(own, views, strict=True):
                cloud = view and cloud_message(view.moved(pose).points, view.colors, header)
                box, crop = item.box.moved(pose), view and view.crop
                objects.append(
                    to_message(msg.RecognizedObject, {**vars(item), "box": box}, cloud=cloud, crop=crop)
                )
                surfaces |= {item.surface_id: item.surface.moved(pose)} if item.surface else {}
        ranks = {item.id: rank for rank, item in enumerate(found)}
        objects.sort(key=lambda item: ranks[item.id])
        return {
            "message": f"Found {len(objects)}.",
            "header": header,
            "objects": objects,
            "surfaces": surfaces,
        }

    async def _find_objects(self, request: srv.FindObjects.Request) -> Reply:
        return await self._wait(request, request.timeout and checked_time_limit(request.timeout, "timeout"))

    async def _wait_for_object(self, goal: ServerGoalHandle) -> WaitForObject.Result:
        def goes_on(why: str) -> bool:
            goal.publish_feedback(WaitForObject.Feedback(message=why))
            return not goal.is_cancel_requested

        try:
            found = await self._wait(goal.request, goal.request.timeout or math.inf, goes_on)
        except Exception as error:
            code, message = self._node.explain(error)
            (goal.canceled if goal.is_cancel_requested else goal.abort)()
            return WaitForObject.Result(error_code=code.value, message=message)
        goal.succeed()
        return to_message(WaitForObject.Result, found, success=True)

    async def _wait(self, request: Any, timeout: float, goes_on: Callable[[str], bool] = bool) -> Reply:
        if not timeout >= 0:
            raise RequestError(ErrorCode.INVALID, f"timeout is {timeout}. Give a number of seconds.")
        deadline, failing_since = time.monotonic() + timeout, math.inf
        while True:
            self._node.check_active()
            try:
                return await self.reply(self._find(request), request)
            except TransformError as error:
                failing_since = min(failing_since, time.monotonic())
                refusal, end = RequestError(ErrorCode.INVALID, str(error)), failing_since + _PATIENCE
            except RequestError as error:
                refusal, end, failing_since = error, deadline if error.code in NOT_YET else 0, math.inf
            if time.monotonic() >= end or not goes_on(str(refusal)):
                raise refusal
            if len(self._waiting) >= MOST_WAITING:
                raise RequestError(ErrorCode.LIMIT, f"{MOST_WAITING} requests are waiting. Cancel some.")
            self._waiting.append(Future(executor=self._node.executor))
            await self._waiting[-1]

    def _wake(self) -> None:
        while self._waiting:
            self._waiting.pop().set_result(None)

    def _find(self, request: Any) -> list[RecognizedObject]:
        def place(sight: ObjectsInSight) -> Placement:
            frame = self.frames[sight.camera]
            return self._place(request.frame_id or frame.header.frame_id, frame)

        not_before = seconds(request.not_before)
        return find_objects(
            self._recognizer, request.label, request.min_confidence, not_before, request.surface, place
        )

    def _place(self, frame_id: str, frame: msg.ObjectViewArray) -> Placement:
        """Return the pose of a frame's points in a TF frame."""
        pose = pose_of(frame.frame)
        if frame_id == frame.header.frame_id:
            return Placement(frame_id, pose)
        if frame_id == frame.frame.header.frame_id:
            return Placement(frame_id, None)
        further = self._transforms.lookup(frame_id, frame.header.frame_id, frame.header.stamp)
        return Placement(frame_id, further if pose is None else further @ pose)

    async def _whole_views(self, frame: msg.ObjectViewArray, objects: list[RecognizedObject]) -> list[Any]:
        service = _service_of(frame.frame)
        request = {"stamp": frame.header.stamp, "ids": [item.id for item in objects]}
        if not frame.frame.sender:  # Another program has sent the views.
            return [item.view for item in objects]
        return list(
            map(view_from, (await self._views_nodes[service].call(service, _PATIENCE, request)).views)
        )


def _service_of(info: msg.FrameInfo) -> str:
    return f"internal/{info.camera}/get_views" if info.camera_number else "internal/get_views"
