"""Callbacks and services whose errors cannot stop a node."""

from __future__ import annotations

import time
import traceback
from collections.abc import Callable, Mapping
from contextlib import ExitStack
from functools import partial
from typing import Any, ClassVar

from rclpy.clock import Clock, ClockType
from rclpy.lifecycle import LifecycleNode
from rclpy.qos import QoSProfile
from rclpy.timer import Timer
from std_srvs.srv import Trigger
from teachable_perception import srv

from object_views.layouts import LayoutError
from teachable.config.settings import Settings
from teachable.errors import ErrorCode, RequestError
from teachable.memory import DEFAULT_NAMESPACE
from teachable_ros.runtime import qos
from teachable_ros.runtime.health import Health
from teachable_ros.runtime.transport.shared_memory import claim_segments

Reply = Mapping[str, Any]


def service_type(name: str) -> Any:
    return getattr(srv, name.title().replace("_", ""), Trigger)


class GuardedNode(LifecycleNode):
    """Turns what a callback raises into a diagnostic, and what a service raises into its reply."""

    NAME: ClassVar[str]
    settings: Settings

    def __init__(self, **options: Any) -> None:
        super().__init__(
            self.NAME,
            namespace=DEFAULT_NAMESPACE,
            automatically_declare_parameters_from_overrides=True,
            **options,
        )
        claim_segments()
        self.health = Health(self.get_logger().warning)
        self.active = False
        self.while_active = ExitStack()
        self._steady_clock = Clock(clock_type=ClockType.STEADY_TIME)  # A bag's clock may stand still.

    def subscribe(
        self, kind: type, topic: str, callback: Callable[[Any], None], profile: QoSProfile, raw: bool = False
    ) -> None:
        subscription = self.create_subscription(kind, topic, self.guarded(callback), profile, raw=raw)
        self.while_active.callback(self.destroy_subscription, subscription)

    def every(self, period: float, callback: Callable[[], None]) -> Timer:
        timer = self.create_timer(period, self.guarded(callback), clock=self._steady_clock)
        self.while_active.callback(self.destroy_timer, timer)
        return timer

    def serve(self, *handlers: Callable[[Any], Reply]) -> None:
        """Offer a service named after each handler, which returns the fields of a reply, or raises."""
        for handler in handlers:
            name = handler.__name__.lstrip("_")
            self.create_service(
                service_type(name), name, partial(self._answer, handler), qos_profile=qos.REQUESTS
            )

    def after_request(self) -> None:
        """Publish what a request has changed."""

    def guarded(self, callback: Callable[..., None]) -> Callable[..., None]:
        """Wrap a callback, which also counts the time that it takes."""

        def run(message: Any = None) -> None:
            start = time.monotonic()
            try:
                callback() if message is None else callback(message)
            except Exception as error:
                code, text = self.explain(error)
                if message is None or code in (ErrorCode.STORAGE, ErrorCode.INTERNAL):
                    self.health.problem(code.value, text)
                else:
                    self.health.heard()
                    self.health.dropped("bad input", text)
            self.health.worked(time.monotonic() - start)

        return run

    def explain(self, error: Exception) -> tuple[ErrorCode, str]:
        """Our own errors and missing things explain themselves. Anything else is a bug, and logged whole."""
        if isinstance(error, RequestError):
            return error.code, str(error)
        if isinstance(error, LayoutError | ImportError | OSError):
            return ErrorCode.INVALID, str(error)
        self.get_logger().error(traceback.format_exc(), throttle_duration_sec=10.0)
        return ErrorCode.INTERNAL, f"{type(error).__name__}: {error}. The log of {self.NAME} has the details."

    def _answer(self, handler: Callable[[Any], Reply], request: Any, reply: Any) -> Any:
        try:
            if not self.active:
                remedy = "Configure and activate it, as with `ros2 lifecycle set`."
                raise RequestError(ErrorCode.INACTIVE, f"{self.NAME} is not active. {remedy}")
            reply = type(reply)(success=True, **handler(request))
        except Exception as error:
            code, reply.message = self.explain(error)
            if code is ErrorCode.STORAGE:
                self.health.problem(code.value, reply.message)
            if hasattr(reply, "error_code"):
                reply.error_code = code.value
        if self.active:
            self.guarded(self.after_request)()
        return reply
