"""The lifecycle and the settings of a node."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import ExitStack
from typing import Any, ClassVar, TypeVar

from lifecycle_msgs.srv import ChangeState
from rcl_interfaces.msg import SetParametersResult
from rclpy.lifecycle import LifecycleState, TransitionCallbackReturn
from rclpy.parameter import Parameter

from teachable.config.settings import is_ros_parameter
from teachable.memory import memory_folder
from teachable_ros.runtime.health import Health
from teachable_ros.runtime.parameters import declare_settings
from teachable_ros.runtime.reporting_node import ReportingNode

Part = TypeVar("Part", bound=Any)


class ManagedNode(ReportingNode):
    """Configured, a node has its memory open. Active, it also has subscriptions and timers.

    Its services always exist, so that an inactive node can refuse a request instead of ignoring it.
    """

    USES: ClassVar[tuple[str, ...]]
    """The groups of settings, and the single ones, that are this node's parameters."""
    FIXED: ClassVar[tuple[str, ...]] = ()

    def __init__(self) -> None:
        super().__init__()
        self.settings = declare_settings(self, ("memory_dir", "autostart", *self.USES), self.FIXED)
        self.add_on_set_parameters_callback(self._on_parameters)
        self.folder = memory_folder(self.settings.nodes.memory_dir, self.get_namespace())
        self.while_configured = ExitStack()
        self._survive_impossible_transitions()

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
                {p.name: p.value for p in parameters if not is_ros_parameter(p.name)}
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
