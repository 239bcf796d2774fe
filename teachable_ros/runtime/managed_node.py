"""What the four nodes share: a lifecycle, settings, diagnostics, and callbacks that cannot stop them."""

from __future__ import annotations

import time
import traceback
from collections.abc import Callable, Mapping
from contextlib import ExitStack
from typing import Any, ClassVar

from builtin_interfaces.msg import Time
from diagnostic_msgs.msg import DiagnosticArray
from lifecycle_msgs.srv import ChangeState
from rclpy.clock import Clock, ClockType
from rclpy.lifecycle import LifecycleNode, LifecycleState, TransitionCallbackReturn
from rclpy.qos import QoSProfile
from rclpy.timer import Timer

from teachable.errors import ErrorCode, RequestError, StorageError
from teachable.memory import DEFAULT_NAMESPACE, memory_folder
from teachable.memory.database import Database
from teachable_ros.conversion.sensors import seconds
from teachable_ros.runtime import qos
from teachable_ros.runtime.health import Health
from teachable_ros.runtime.parameters import declare_settings

PATIENCE = 5.0
"""Seconds without input after which a node says what it waits for."""

Reply = Mapping[str, Any]


class ManagedNode(LifecycleNode):
    """Configured, a node has its memory open. Active, it also has subscriptions and timers.

    Its services always exist, so that an inactive node can refuse a request instead of ignoring it.
    """

    NAME: ClassVar[str]
    USES: ClassVar[tuple[str, ...]]
    """The groups of settings, and the single ones, that are this node's parameters."""

    database: Database

    def __init__(self) -> None:
        super().__init__(
            self.NAME, namespace=DEFAULT_NAMESPACE, automatically_declare_parameters_from_overrides=True
        )
        self.settings = declare_settings(self, ("memory_dir", "autostart", *self.USES))
        self.folder = memory_folder(self.settings.nodes.memory_dir, self.get_namespace())
        self.health = Health(self.get_logger().warning)
        self.active = False
        self.while_configured = ExitStack()
        self.while_active = ExitStack()
        self._steady_clock = Clock(clock_type=ClockType.STEADY_TIME)  # A bag's clock may stand still.
        self._diagnostics = self.create_publisher(DiagnosticArray, "/diagnostics", qos.EVERY)
        self.create_timer(1.0, self.guarded(self._report), clock=self._steady_clock)
        self._survive_impossible_transitions()

    def open(self) -> None:
        """Open the memory, set `database`, and leave in `while_configured` what closes it."""
        raise NotImplementedError

    def start(self) -> None:
        """Subscribe, and publish what is latched."""
        raise NotImplementedError

    def check(self) -> Mapping[str, object]:
        """Tell `health` what is wrong, once a second while active. Return facts for the diagnostics."""
        raise NotImplementedError

    def autostart(self) -> bool:
        """Become active, unless a lifecycle manager is to do that. False means that it failed."""
        steps = (self.trigger_configure, self.trigger_activate) if self.settings.nodes.autostart else ()
        return all(step() == TransitionCallbackReturn.SUCCESS for step in steps)

    def close(self) -> None:
        self.active = False
        with self.while_configured, self.while_active:
            pass

    @property
    def learning(self) -> bool:
        return bool(self.get_parameter("learning").value)

    def subscribe(
        self, kind: type, topic: str, callback: Callable[[Any], None], profile: QoSProfile, raw: bool = False
    ) -> None:
        subscription = self.create_subscription(kind, topic, self.guarded(callback), profile, raw=raw)
        self.while_active.callback(self.destroy_subscription, subscription)

    def every(self, period: float, callback: Callable[[], None]) -> Timer:
        timer = self.create_timer(period, self.guarded(callback), clock=self._steady_clock)
        self.while_active.callback(self.destroy_timer, timer)
        return timer

    def serve(self, kind: Any, name: str, handler: Callable[[Any], Reply]) -> None:
        """Offer a service whose handler returns the fields of a successful reply, or raises."""

        def answer(request: Any, reply: Any) -> Any:
            try:
                if not self.active:
                    remedy = "Configure and activate it, as with `ros2 lifecycle set`."
                    raise RequestError(ErrorCode.INACTIVE, f"{self.NAME} is not active. {remedy}")
                return kind.Response(success=True, **handler(request))
            except Exception as error:
                reply.message = self._explain(error)
                if isinstance(error, StorageError):
                    self.health.problem("storage", reply.message)
                if hasattr(reply, "error_code"):
                    reply.error_code = (
                        error.code if isinstance(error, RequestError) else ErrorCode.INVALID
                    ).value
                return reply

        self.create_service(kind, name, answer)

    def guarded(self, callback: Callable[..., None]) -> Callable[..., None]:
        """Turn what a callback raises into a diagnostic, and count the time that it takes."""

        def run(message: Any = None) -> None:
            start = time.monotonic()
            try:
                callback() if message is None else callback(message)
            except Exception as error:
                if message is None or isinstance(error, StorageError):
                    self.health.problem(type(error).__name__, self._explain(error))
                else:
                    self.health.heard()
                    self.health.dropped("bad input", self._explain(error))
            self.health.worked(time.monotonic() - start)

        return run

    def note_processed(self, stamp: Time) -> None:
        self.health.processed(seconds(stamp), self.get_clock().now().nanoseconds * 1e-9)

    def expect_input(self, topic: str, remedy: str) -> None:
        if self.health.silence > PATIENCE:
            self.health.problem("no input", f"Waiting for {self.resolve_topic_name(topic)}. {remedy}")

    def expect_node(self, name: str, topic: str, consequence: str) -> None:
        if self.health.age > PATIENCE and not self.count_publishers(self.resolve_topic_name(topic)):
            self.health.problem(name, f"{name} is not running, so {consequence}.")

    def on_configure(self, state: LifecycleState) -> TransitionCallbackReturn:
        self.get_logger().info(f"Memory: {self.folder}. A first start compiles for up to a minute.")
        return self._transition(self.open, undo=self.while_configured)

    def on_activate(self, state: LifecycleState) -> TransitionCallbackReturn:
        self.health = Health(self.get_logger().warning)
        result = self._transition(self.start, undo=self.while_active)
        self.active = result == TransitionCallbackReturn.SUCCESS
        return result

    def on_deactivate(self, state: LifecycleState) -> TransitionCallbackReturn:
        self.active = False
        self.guarded(self.while_active.close)()
        return TransitionCallbackReturn.SUCCESS

    def on_cleanup(self, state: LifecycleState) -> TransitionCallbackReturn:
        self.guarded(self.close)()
        return TransitionCallbackReturn.SUCCESS

    on_shutdown = on_cleanup

    def _transition(self, action: Callable[[], None], undo: ExitStack) -> TransitionCallbackReturn:
        try:
            action()
        except Exception as error:  # rclpy would swallow it without a word.
            self.get_logger().error(self._explain(error))
            self.guarded(undo.close)()
            return TransitionCallbackReturn.FAILURE
        return TransitionCallbackReturn.SUCCESS

    def _survive_impossible_transitions(self) -> None:
        """rclpy raises out of the executor when asked, say, to activate an active node."""
        service = next(service for service in self.services if service.srv_type is ChangeState)
        change_state = service.callback

        def refuse_on_error(request: Any, reply: Any) -> Any:
            try:
                return change_state(request, reply)
            except RuntimeError:
                return ChangeState.Response(success=False)

        service.callback = refuse_on_error

    def _explain(self, error: Exception) -> str:
        """Bad input and missing things explain themselves. Anything else is a fault, and logged whole."""
        if isinstance(error, ValueError | ImportError | OSError):
            return str(error)
        self.get_logger().error(traceback.format_exc(), throttle_duration_sec=10.0)
        return f"{type(error).__name__}: {error}. The log of {self.NAME} has the details."

    def _report(self) -> None:
        facts: dict[str, object] = {"state": "active" if self.active else "inactive"}
        if self.active:
            facts |= {"memory file": self.database.path, **self.check()}
            if self.database.write_refusal:
                self.health.problem("storage", self.database.write_refusal)
        report = DiagnosticArray(status=[self.health.status(self.get_fully_qualified_name(), facts)])
        report.header.stamp = self.get_clock().now().to_msg()
        self._diagnostics.publish(report)
