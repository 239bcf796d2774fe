"""What the environment says about the middleware."""

from __future__ import annotations

from collections.abc import Mapping

LOCALHOST_VARIABLES = (("ROS_LOCALHOST_ONLY", "1"), ("ROS_AUTOMATIC_DISCOVERY_RANGE", "LOCALHOST"))
"""Humble knows only the first, and Kilted and later only the second."""


def middleware(environment: Mapping[str, str]) -> str:
    if chosen := environment.get("RMW_IMPLEMENTATION"):
        return chosen
    from rclpy.utilities import get_rmw_implementation_identifier

    return str(get_rmw_implementation_identifier())


def uses_fast_dds(environment: Mapping[str, str]) -> bool:
    return middleware(environment).startswith("rmw_fast")


def keeps_to_localhost(environment: Mapping[str, str]) -> bool:
    """Return whether the user has asked that ROS stay on this host."""
    known = LOCALHOST_VARIABLES[:1] if environment.get("ROS_DISTRO") == "humble" else LOCALHOST_VARIABLES
    return any(environment.get(name) == value for name, value in known)
