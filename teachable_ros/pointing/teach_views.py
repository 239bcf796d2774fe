"""The part of `recognizer_node` that serves the `teach_views` action."""

from __future__ import annotations

import time
from collections.abc import Callable, Mapping
from typing import NamedTuple

from rclpy.action import ActionServer, CancelResponse
from rclpy.action.server import ServerGoalHandle
from rclpy.task import Future
from teachable_perception.action import TeachViews

from object_views import View
from teachable.errors import ErrorCode, RequestError
from teachable.memory.labels import clean_label
from teachable.recognition.recognizer import Recognizer
from teachable.recognition.view_collector import ViewCollector, checked_time_limit
from teachable_ros.runtime.managed_node import ManagedNode

_PERIOD = 0.1  # Seconds between two looks, and two feedback messages.

Sight = Callable[[], tuple[Mapping[int, View], float]]
"""Gives the newest views by their ids, with their crops, and their stamp."""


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
        self._stamp = 0.0
        ActionServer(
            node, TeachViews, "teach_views", self._execute, cancel_callback=lambda _: CancelResponse.ACCEPT
        )

    def start(self, recognizer: Recognizer, sight: Sight) -> None:
        self._recognizer, self._sight = recognizer, sight
        self._node.every(_PERIOD, self._step)
        self._node.while_active.callback(self._end)

    async def _execute(self, goal: ServerGoalHandle) -> TeachViews.Result:
        try:
            running = self._begin(goal)
            await running.ended
            if goal.is_cancel_requested:
                goal.canceled()
                return TeachViews.Result(message="Cancelled. Nothing was stored.")
            self._check_active()
            taught = self._recognizer.teach_all(goal.request.label, running.collector.result())
        except Exception as error:
            code, message = self._node.explain(error)
            goal.abort()
            return TeachViews.Result(error_code=code.value, message=message)
        self._node.guarded(self._node.after_request)()
        goal.succeed()
        return TeachViews.Result(
            success=True, message=taught.message, view_ids=taught.view_ids, view_count=taught.view_count
        )

    def _begin(self, goal: ServerGoalHandle) -> _Running:
        self._check_active()
        if self._running:
            label = self._running.goal.request.label
            raise RequestError(ErrorCode.LIMIT, f"{label!r} is being taught. Wait for that, or cancel it.")
        clean_label(goal.request.label)
        time_limit = checked_time_limit(goal.request.time_limit)
        collector = ViewCollector(self._recognizer.target(None, goal.request.object_id).object_id)
        views, self._stamp = self._sight()
        collector.add(views, self._stamp)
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
            views, stamp = self._sight()
        except RequestError as error:
            collector.hint = str(error)
        else:
            if stamp != self._stamp:
                self._stamp = stamp
                collector.add(views, stamp)
        goal.publish_feedback(
            TeachViews.Feedback(
                progress=progress,
                views_kept=len(collector.views),
                object_id=collector.object_id,
                hint=collector.hint,
            )
        )

    def _end(self) -> None:
        if running := self._running:
            self._running = None
            running.ended.set_result(None)

    def _check_active(self) -> None:
        if not self._node.active:
            raise RequestError(ErrorCode.INACTIVE, f"{self._node.NAME} is not active. Activate it.")
