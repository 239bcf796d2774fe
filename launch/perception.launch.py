"""Starts the four nodes, and starts each again if it dies. It starts no camera driver."""

import os
import shlex
from dataclasses import fields
from pathlib import Path

from ament_index_python.packages import get_package_share_directory
from launch import LaunchDescription
from launch.actions import DeclareLaunchArgument, LogInfo, OpaqueFunction, Shutdown
from launch_ros.actions import Node
from launch_ros.parameter_descriptions import ParameterValue

from teachable_ros.camera.presets import NODES, LaunchArguments
from teachable_ros.runtime.process import BAD_PARAMETER, REFUSED_TO_START
from teachable_ros.runtime.transport.profiles import has_own_profile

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
    actions = [node(name, arguments, remappings) for name in NODES]
    if arguments.starts_rviz:
        actions.append(rviz(arguments, remappings))
    if command := arguments.driver_command(enclosing_namespace):
        actions.append(advice(command))
    return actions


def node(name, arguments, remappings):
    # Without a stated type, launch would read a frame named 1 as a number.
    chosen = {
        parameter: ParameterValue(value, value_type=type(value))
        for parameter, value in arguments.parameters(name).items()
    }
    return Node(
        package=PACKAGE,
        executable=name,
        name=name,
        namespace=arguments.namespace,
        parameters=[arguments.parameter_file(CONFIG / "perception.yaml"), chosen],
        remappings=remappings,
        output="screen",
        respawn=True,
        respawn_delay=RESPAWN_DELAY_S,
        on_exit=stop_if_unable_to_start,
    )


def stop_if_unable_to_start(event, context):
    if event.returncode in (BAD_PARAMETER, REFUSED_TO_START):
        return Shutdown(reason=f"{event.process_name} cannot start; its last line says why")
    return None


def rviz(arguments, remappings):
    frame = ["--fixed-frame", arguments.fixed_frame] if arguments.fixed_frame else []
    return Node(
        package="rviz2",
        executable="rviz2",
        namespace=arguments.namespace,
        arguments=["--display-config", str(CONFIG / "perception.rviz"), *frame],
        parameters=[arguments.parameters("rviz2")],
        remappings=remappings,
    )


def advice(command):
    if not has_own_profile(os.environ):
        profile = shlex.quote(str(CONFIG / "large_messages.xml"))
        command = f"FASTRTPS_DEFAULT_PROFILES_FILE={profile} {command}"
    return LogInfo(msg=f"Start the camera with:\n    {command}")
