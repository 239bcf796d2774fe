"""Starts the nodes, and starts each again if it dies. It starts no camera driver."""

from dataclasses import fields
from pathlib import Path

from ament_index_python.packages import get_package_share_directory
from launch import LaunchDescription
from launch.actions import DeclareLaunchArgument, LogInfo, OpaqueFunction, Shutdown, TimerAction
from launch_ros.actions import Node
from launch_ros.parameter_descriptions import ParameterValue

from teachable_ros.camera.presets import NODES, LaunchArguments
from teachable_ros.main import BAD_PARAMETER, REFUSED_TO_START
from teachable_ros.runtime.profiles import driver_variables

PACKAGE = "teachable_perception"
CONFIG = Path(get_package_share_directory(PACKAGE), "config")
RESPAWN_DELAY_S = 2.0


def generate_launch_description():
    declarations = [
        DeclareLaunchArgument(field.name, default_value=field.default, **field.metadata)
        for field in fields(LaunchArguments)
    ]
    return LaunchDescription([*declarations, OpaqueFunction(function=start)])


def start(context):
    values = context.launch_configurations
    arguments = LaunchArguments(**{field.name: values[field.name] for field in fields(LaunchArguments)})
    enclosing_namespace = values.get("ros_namespace") or "/"
    remappings = arguments.remappings(enclosing_namespace)
    actions = [node(name, arguments, remappings) for name in (*NODES, *arguments.optional_nodes)]
    if arguments.starts_rviz:
        actions.append(rviz(arguments, enclosing_namespace))
    if command := arguments.driver_command(enclosing_namespace):
        command = f"{driver_variables()} {command}".strip()
        actions.append(LogInfo(msg=f"Start the camera with:\n    {command}"))
    return actions


def node(name, arguments, remappings):
    # Without a stated type, launch would read a frame named 1 as a number.
    chosen = {
        parameter: ParameterValue(value, value_type=type(value))
        for parameter, value in arguments.parameters(name).items()
    }

    def on_exit(event, context):
        if event.returncode in (BAD_PARAMETER, REFUSED_TO_START):
            reason = f"{name} cannot start; its last line says why"
            return Shutdown(reason=reason) if name in NODES else LogInfo(msg=f"{reason}. The others go on.")
        if name in NODES or context.is_shutdown:
            return None
        return TimerAction(period=RESPAWN_DELAY_S, actions=[node(name, arguments, remappings)])

    return Node(
        package=PACKAGE,
        executable=name,
        name=name,
        namespace=arguments.namespace,
        parameters=[arguments.parameter_file(CONFIG / "perception.yaml"), chosen],
        remappings=remappings,
        output="screen",
        respawn=name in NODES,  # Launch would also respawn one that cannot start, for ever.
        respawn_delay=RESPAWN_DELAY_S,
        on_exit=on_exit,
    )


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
