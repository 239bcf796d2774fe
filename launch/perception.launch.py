"""Starts the nodes, and starts each again if it dies. It starts no camera driver."""

import os
import signal
from copy import copy
from dataclasses import fields
from functools import partial
from pathlib import Path
from traceback import walk_stack

from ament_index_python.packages import get_package_share_directory
from launch import LaunchDescription
from launch.actions import (
    DeclareLaunchArgument,
    EmitEvent,
    GroupAction,
    IncludeLaunchDescription,
    LogInfo,
    OpaqueFunction,
    TimerAction,
)
from launch.events.process import SignalProcess
from launch.utilities import normalize_to_list_of_substitutions, perform_substitutions
from launch_ros.actions import Node
from launch_ros.parameter_descriptions import ParameterValue

from teachable_ros.camera.presets import NODES, LaunchArguments
from teachable_ros.main import BAD_PARAMETER, REFUSED_TO_START
from teachable_ros.runtime.profiles import driver_variables

PACKAGE = "teachable_perception"
CONFIG = Path(get_package_share_directory(PACKAGE), "config")
RESPAWN_DELAY_S = 2.0
ARGUMENTS = [field.name for field in fields(LaunchArguments)]


def generate_launch_description():
    declarations = [
        DeclareLaunchArgument(field.name, default_value=field.default, **field.metadata)
        for field in fields(LaunchArguments)
    ]
    return LaunchDescription([*declarations, OpaqueFunction(function=start, args=includer())])


def includer():
    """Return the arguments that this file is given, and the launch configurations from before that.

    Launch keeps the arguments of all files in one dictionary, where `namespace` or `map` may be another's.
    Only the action that includes this file knows which are meant for it, and it is found on the stack.
    """
    for frame, _ in walk_stack(None):
        action, context = frame.f_locals.get("self"), frame.f_locals.get("context")
        if isinstance(action, IncludeLaunchDescription) and context:
            return [name for name, _ in action.launch_arguments], dict(context.launch_configurations)
    return ARGUMENTS, {}


def start(context, given, before):
    values = context.launch_configurations
    given = {perform_substitutions(context, normalize_to_list_of_substitutions(name)) for name in given}
    arguments = LaunchArguments(**{name: values[name] for name in ARGUMENTS if name in given})
    for name in ARGUMENTS:
        del values[name]
    values.update({name: before[name] for name in ARGUMENTS if name in before})

    enclosing_namespace = values.get("ros_namespace") or "/"
    nodes, starts = Nodes(arguments, values), arguments.starts()
    actions = [nodes.start(each) for each in starts]
    if arguments.starts_rviz:
        actions.append(nodes.add(rviz(arguments, enclosing_namespace)))
    commands = (each.arguments.driver_command(enclosing_namespace) for each in starts)
    for command in dict.fromkeys(filter(None, commands)):
        command = f"{driver_variables()} {command}".strip()
        actions.append(LogInfo(msg=f"Start the camera with:\n    {command}"))
    return actions


class Nodes:
    """Respawns nodes in the scope that they were started in. Launch's own respawning cannot be called off."""

    def __init__(self, arguments, configurations):
        self._arguments, self._environment = arguments, dict(os.environ)
        self._scope = {name: copy(value) for name, value in configurations.items()}
        self._started, self._has_stopped = [], False

    def add(self, node):
        self._started.append(node)
        return node

    def start(self, which):
        return GroupAction([OpaqueFunction(function=self._start_in_scope, args=[which])], forwarding=False)

    def _start_in_scope(self, context, which):
        if self._has_stopped or context.is_shutdown:
            return None
        context.launch_configurations.update(self._scope)
        context.environment.update(self._environment)
        # Without a stated type, launch would read a frame named 1 as a number.
        chosen = {
            parameter: ParameterValue(value, value_type=type(value))
            for parameter, value in which.parameters().items()
        }
        node = Node(
            package=PACKAGE,
            executable=which.executable,
            name=which.name,
            namespace=self._arguments.namespace,
            parameters=[self._arguments.parameter_file(CONFIG / "perception.yaml"), chosen],
            remappings=which.remappings(self._scope.get("ros_namespace") or "/"),
            output="screen",
            on_exit=partial(self._on_exit, which),
        )
        return [self.add(node)]

    def _on_exit(self, which, event, context):
        self._started.remove(event.action)
        if self._has_stopped or context.is_shutdown:
            return None
        if event.returncode not in (BAD_PARAMETER, REFUSED_TO_START):
            return TimerAction(period=RESPAWN_DELAY_S, actions=[self.start(which)])
        reason = f"{which.name} cannot start; its last line says why."
        if which.name not in NODES:
            return LogInfo(msg=f"{reason} The others go on.")
        self._has_stopped = True
        stop = SignalProcess(signal_number=signal.SIGINT, process_matcher=self._started.__contains__)
        return [LogInfo(msg=f"{reason} The other nodes of {PACKAGE} stop too."), EmitEvent(event=stop)]


def rviz(arguments, enclosing_namespace):
    frame = arguments.fixed_frame(enclosing_namespace)
    return Node(
        package="rviz2",
        executable="rviz2",
        namespace=arguments.namespace,
        arguments=["--display-config", str(CONFIG / "perception.rviz"), "--fixed-frame", frame],
        parameters=[arguments.parameters("rviz2")],
        remappings=[("/clicked_point", "clicked_point")],
    )
