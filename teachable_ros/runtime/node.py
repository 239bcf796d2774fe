"""What every node has: callbacks and services that cannot stop it, a lifecycle, settings and diagnostics."""

from __future__ import annotations

import inspect
import time
import traceback
from collections.abc import Awaitable, Callable, Collection, Iterator, Mapping
from contextlib import ExitStack
from functools import partial
from typing import Any, ClassVar, TypeVar

from builtin_interfaces.msg import Time
from diagnostic_msgs.msg import DiagnosticArray
from lifecycle_msgs.srv import ChangeState
from rcl_interfaces.msg import ParameterDescriptor, SetParametersResult
from rclpy.callback_groups import ReentrantCallbackGroup
from rclpy.clock import Clock, ClockType
from rclpy.lifecycle import LifecycleNode, LifecycleState, TransitionCallbackReturn
from rclpy.node import Node
from rclpy.parameter import Parameter
from rclpy.publisher import Publisher
from rclpy.subscription import Subscription
from rclpy.timer import Timer
from std_srvs.srv import Trigger
from teachable_perception import srv

from object_views.layouts import LayoutError
from teachable_core.config.settings import PARAMETERS, Settings, is_ours, near_miss
from teachable_core.errors import ErrorCode, RequestError
from teachable_core.memory.database import Database
from teachable_core.memory.folder import DEFAULT_NAMESPACE, memory_folder
from teachable_ros.conversion.messages import from_message, to_message
from teachable_ros.conversion.sensors import seconds
from teachable_ros.runtime import topics
from teachable_ros.runtime.health import Health
from teachable_ros.runtime.topics import Topic
from teachable_ros.runtime.transport import claim_segments

Reply = Mapping[str, Any]
"""The fields of a service's reply, in the pipeline's own types."""
Part = TypeVar("Part", bound=Any)
PATIENCE = 5.0
"""Seconds without input after which a node says what it waits for."""


def service_type(name: str) -> Any:
    return getattr(srv, name.rpartition("/")[2].title().replace("_", ""), Trigger)


def take_waiting(subscription: Subscription) -> Iterator[Any]:
    """Yield the messages in a subscription's queue, of which the executor takes only one at a time."""
    for _ in range(subscription.qos_profile.depth):
        with subscription.handle:
            if not (taken := subscription.handle.take_message(subscription.msg_type, False)):
                return
        yield taken[0]


class GuardedNode(LifecycleNode):
    """Turns what a callback raises into a diagnostic, and what a service raises into its reply."""

    NAME: ClassVar[str]
    settings: Settings
    prefix = ""
    """Of the names that each camera has for itself."""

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
        self._begun: set[Callable[[], Awaitable[None]]] = set()
        self._steady_clock = Clock(clock_type=ClockType.STEADY_TIME)  # A bag's clock may stand still.

    def publisher(self, topic: Topic) -> Publisher:
        return self.create_publisher(topic.kind, topic.name, topic.profile)

    def subscribe(self, topic: Topic, callback: Callable[[Any], object], raw: bool = False) -> None:
        """With `raw`, the callback gets the serialised message."""
        name, kind, profile, value = topic
        receive = callback if raw or not value else lambda message: callback(from_message(value, message))
        subscription = self.create_subscription(kind, name, self.guarded(receive), profile, raw=raw)
        self.while_active.callback(self.destroy_subscription, subscription)

    def subscribe_by_camera(
        self, topic: Topic, camera_of: Callable[[Any], Any], callback: Callable[[Any], object]
    ) -> None:
        """Skip to the newest message of each camera, so that none is crowded out by another."""

        def receive(first: Any) -> None:
            messages = [first, *take_waiting(subscription)]
            for message in {camera_of(message): message for message in messages}.values():
                self.guarded(callback)(message)

        subscription = self.create_subscription(topic.kind, topic.name, receive, topics.NEWEST_OF_EACH)
        self.while_active.callback(self.destroy_subscription, subscription)

    def begin(self, work: Callable[[], Awaitable[Any]]) -> None:
        """Run a coroutine between the node's callbacks, unless it is still running."""

        async def run() -> None:
            try:
                await work()
            except Exception as error:
                code, text = self.explain(error)
                self.health.problem(code.value, text)
            self._begun.remove(work)

        if work not in self._begun and self.executor:
            self._begun.add(work)
            self.executor.create_task(run)

    def every(self, period: float, callback: Callable[[], object]) -> Timer:
        timer = self.create_timer(period, self.guarded(callback), clock=self._steady_clock)
        self.while_active.callback(self.destroy_timer, timer)
        return timer

    def serve(self, *handlers: Callable[[Any], Any]) -> None:
        """Offer a service named after each handler."""
        for handler in handlers:
            self.serve_as(handler.__name__.lstrip("_"), handler)

    def serve_as(self, name: str, handler: Callable[[Any], Any]) -> None:
        """`handler` returns what has the reply's fields, or raises. Other callbacks run while it awaits."""
        group = ReentrantCallbackGroup() if inspect.iscoroutinefunction(handler) else None
        answer = partial(self._answer, handler)
        self.create_service(
            service_type(name), name, answer, qos_profile=topics.REQUESTS, callback_group=group
        )

    def check_active(self) -> None:
        if not self.active:
            remedy = "Configure and activate it, as with `ros2 lifecycle set`."
            raise RequestError(ErrorCode.INACTIVE, f"{self.NAME} is not active. {remedy}")

    def after_request(self) -> None:
        """Publish what a request has changed."""

    def guarded(self, callback: Callable[..., object]) -> Callable[..., None]:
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

    async def _answer(self, handler: Callable[[Any], Any], request: Any, reply: Any) -> Any:
        try:
            self.check_active()
            result = handler(request)
            reply = to_message(type(reply), await result if inspect.isawaitable(result) else result)
            reply.success = True
        except Exception as error:
            code, reply.message = self.explain(error)
            if isinstance(error, RequestError):  # It may carry fields of the reply, as `homes`.
                reply = to_message(type(reply), error, message=reply.message)
            if code is ErrorCode.STORAGE:
                self.health.problem(code.value, reply.message)
            if hasattr(reply, "error_code"):
                reply.error_code = code.value
        if self.active:
            self.guarded(self.after_request)()
        return reply


class ManagedNode(GuardedNode):
    """Configured, a node has its memory open. Active, it also has subscriptions and timers.

    Its services always exist, so that an inactive node can refuse a request instead of ignoring it. It says
    on `/diagnostics` how it is doing, and what it waits for.
    """

    USES: ClassVar[tuple[str, ...]]
    """The groups of settings, and the single ones, that are this node's parameters."""
    FIXED: ClassVar[tuple[str, ...]] = ()
    database: Database | None = None

    def __init__(self) -> None:
        super().__init__()
        self.settings = declare_settings(self, ("memory_dir", "autostart", *self.USES), self.FIXED)
        self.add_on_set_parameters_callback(self._on_parameters)
        self.folder = memory_folder(self.settings.nodes.memory_dir, self.get_namespace())
        self.while_configured = ExitStack()
        self._survive_impossible_transitions()
        self._diagnostics = self.publisher(topics.DIAGNOSTICS)
        self.create_timer(1.0, self.guarded(self._report), clock=self._steady_clock)

    def open(self) -> None:
        """Open the node's part of the memory, and `own` it."""
        raise NotImplementedError

    def own(self, part: Part) -> Part:
        """Report on a part's `database`, and close the part with the node."""
        self.database = part.database
        self.get_logger().info(f"Memory: {self.folder}")
        self.while_configured.callback(part.close)
        return part

    def start(self) -> None:
        """Subscribe, and publish what is latched."""
        raise NotImplementedError

    def apply_settings(self) -> None:
        """Hand `settings` to the node's parts: at activation, and whenever a parameter is set after that."""

    def check(self) -> Mapping[str, object]:
        """Tell `health` what is wrong, once a second while active. Return facts for the diagnostics."""
        raise NotImplementedError

    def note_processed(self, stamp: Time, camera: str = "") -> None:
        self.health.processed(seconds(stamp), self.get_clock().now().nanoseconds * 1e-9, camera)

    def expect_input(self, topic: Topic, remedy: str) -> None:
        if self.health.silence > PATIENCE:
            self.health.problem("no input", f"Waiting for {self.resolve_topic_name(topic.name)}. {remedy}")

    def expect_node(self, name: str, topic: Topic, consequence: str) -> None:
        if self.health.age > PATIENCE and not self.count_publishers(self.resolve_topic_name(topic.name)):
            self.health.problem(name, f"{name} is not running, so {consequence}.")

    def _report(self) -> None:
        facts: dict[str, object] = {"state": "active" if self.active else "inactive"}
        if self.active:
            facts |= self.check()
        if self.active and self.database:
            facts["memory file"] = self.database.path
            if self.database.write_refusal:
                self.health.problem(ErrorCode.STORAGE.value, self.database.write_refusal)
        report = DiagnosticArray(status=[self.health.status(self.get_fully_qualified_name(), facts)])
        report.header.stamp = self.get_clock().now().to_msg()
        self._diagnostics.publish(report)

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
        return self.settings.nodes.learning

    def on_configure(self, state: LifecycleState) -> TransitionCallbackReturn:
        self.get_logger().info("Starting. A first start compiles for up to a minute.")
        return self._transition(self.open, undo=self.while_configured)

    def on_activate(self, state: LifecycleState) -> TransitionCallbackReturn:
        self.health = Health(self.get_logger().warning)
        self.apply_settings()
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

    def _on_parameters(self, parameters: list[Parameter]) -> SetParametersResult:
        try:
            self.settings = self.settings.updated(
                {p.name: p.value for p in parameters if p.name in PARAMETERS}
            )
        except ValueError as error:
            return SetParametersResult(successful=False, reason=str(error))
        if self.active:
            self.apply_settings()
        return SetParametersResult(successful=True)

    def _transition(self, action: Callable[[], None], undo: ExitStack) -> TransitionCallbackReturn:
        try:
            action()
        except Exception as error:  # rclpy would swallow it without a word.
            self.get_logger().error(self.explain(error)[1])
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


def declare_settings(node: Node, used: Collection[str], fixed: Collection[str] = ()) -> Settings:
    """Check every value that a node was given, and declare the groups and single parameters that it uses.

    The node must have declared its overrides by itself. All four take all names, so one file serves them.
    Those in `fixed` cannot be set on this node while it runs, as that would have no effect.
    """
    names = node.get_parameters_by_prefix("")
    given = {name: node.get_parameter(name).value for name in names if is_ours(name)}
    for warning in filter(None, map(near_miss, names.keys() - given)):
        node.get_logger().warning(warning)
    settings = Settings.from_parameters(given)
    for name in given:
        node.undeclare_parameter(name)
    for name, parameter in PARAMETERS.items():
        if name in used or parameter.group in used:
            descriptor = ParameterDescriptor(
                type=Parameter.Type.from_parameter_value(parameter.default).value,
                description=parameter.description,
                additional_constraints=" | ".join(parameter.choices),
                read_only=name in fixed or not parameter.live,
            )
            node.declare_parameter(name, parameter.value_in(settings), descriptor, ignore_override=True)
    return settings
