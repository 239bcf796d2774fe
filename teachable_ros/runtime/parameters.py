"""The settings as ROS parameters."""

from __future__ import annotations

from collections.abc import Collection

from rcl_interfaces.msg import ParameterDescriptor
from rclpy.node import Node
from rclpy.parameter import Parameter

from teachable.config.settings import PARAMETERS, Settings, is_ros_parameter


def declare_settings(node: Node, used: Collection[str], fixed: Collection[str] = ()) -> Settings:
    """Check every value that a node was given, and declare the groups and single parameters that it uses.

    The node must have declared its overrides by itself. All four take all names, so one file serves them.
    Those in `fixed` cannot be set on this node while it runs, as that would have no effect.
    """
    names = [name for name in node.get_parameters_by_prefix("") if not is_ros_parameter(name)]
    given = {name: node.get_parameter(name).value for name in names}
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
