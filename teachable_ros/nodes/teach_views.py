"""The part of `recognizer_node` that serves the `teach_views` action."""

from __future__ import annotations

import time
from typing import NamedTuple

from rclpy.action import ActionServer, CancelResponse
from rclpy.action.server import ServerGoalHandle
from rclpy.task import Future
from teachable_perception.action import TeachViews

from teachable_core.config.limits import checked_time_limit, clean_label
from teachable_core.errors import ErrorCode, RequestError
from teachable_core.objects.collector import ViewCollector
from teachable_core.objects.recognizer import Recognizer
from teachable_ros.conversion.messages import to_message
from teachable_ros.runtime.node import ManagedNode

_PERIOD = 0.1  # Seconds between two looks, and two feedback messages.


class _Running(NamedTuple):
    goal: ServerGoalHandle
    collector: ViewCollector
    start: float
    time_limit: float
    ended: Future


class TeachViewsServer:
    """Serves one goal at a time, in short steps between frames and requests."""

    def __init__(self, node: ManagedNode) -> None:
        self._node = node
        self._running: _Running | None = None
        ActionServer(
            node, TeachViews, "teach_views", self._execute, cancel_callback=lambda _: CancelResponse.ACCEPT
        )

    def start(self, recognizer: Recognizer) -> None:
        self._recognizer = recognizer
        self._node.every(_PERIOD, self._step)
        self._node.while_active.callback(self._end)

    async def _execute(self, goal: ServerGoalHandle) -> TeachViews.Result:
        try:
            running = self._begin(goal)
            await running.ended
            if goal.is_cancel_requested:
                goal.canceled()
                return TeachViews.Result(message="Cancelled. Nothing was stored.")
            self._node.check_active()
            collector = running.collector
            taught = self._recognizer.teach(
                goal.request.label, collector.result(), seen_as=collector.object_id
            )
        except Exception as error:
            code, message = self._node.explain(error)
            goal.abort()
            return TeachViews.Result(error_code=code.value, message=message)
        self._node.guarded(self._node.after_request)()
        goal.succeed()
        return to_message(TeachViews.Result, taught, success=True)

    def _begin(self, goal: ServerGoalHandle) -> _Running:
        self._node.check_active()
        if self._running:
            label = self._running.goal.request.label
            raise RequestError(ErrorCode.LIMIT, f"{label!r} is being taught. Wait for that, or cancel it.")
        clean_label(goal.request.label)
        time_limit = checked_time_limit(goal.request.time_limit)
        collector = ViewCollector(self._recognizer.target(None, goal.request.object_id).object_id)
        collector.add(sight := self._recognizer.targets.fresh_sight(collector.object_id))
        self._camera = sight.camera
        self._running = _Running(
            goal, collector, time.monotonic(), time_limit, Future(executor=self._node.executor)
        )
        return self._running

    def _step(self) -> None:
        if self._running is None:
            return
        goal, collector, start, time_limit, _ = self._running
        progress = (time.monotonic() - start) / time_limit
        if progress >= 1 or goal.is_cancel_requested:
            self._end()
            return
        try:
            collector.add(self._recognizer.targets.fresh_sight(camera=self._camera))
        except RequestError as error:
            collector.hint = str(error)
        feedback = to_message(
            TeachViews.Feedback, collector, progress=progress, views_kept=len(collector.views)
        )
        goal.publish_feedback(feedback)

    def _end(self) -> None:
        if running := self._running:
            self._running = None
            running.ended.set_result(None)
