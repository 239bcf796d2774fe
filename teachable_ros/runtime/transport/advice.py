"""What a camera driver needs in its environment for its frames to arrive."""

from __future__ import annotations

import os
import shlex
from collections.abc import Mapping
from pathlib import Path

from ament_index_python.packages import get_package_share_directory

from teachable_ros.runtime.transport.middleware import (
    LOCALHOST_VARIABLES,
    keeps_to_localhost,
    middleware,
    uses_fast_dds,
)
from teachable_ros.runtime.transport.profiles import PROFILE_VARIABLES, has_users_profile

_FAST_DDS_2 = ("humble", "iron", "jazzy", "")  # Later distributions have Fast DDS 3, with another variable.


def driver_variables(environment: Mapping[str, str] = os.environ) -> str:
    """Return `NAME=VALUE` words for a shell. They keep the driver on this host if the nodes are."""
    distribution = environment.get("ROS_DISTRO", "")
    variables = {name: environment.get(name) for name in ("RMW_IMPLEMENTATION", "ROS_DOMAIN_ID")}
    if local := keeps_to_localhost(environment):
        name, value = LOCALHOST_VARIABLES[distribution != "humble"]
        variables[name] = value
    if uses_fast_dds(environment) and not has_users_profile(environment):
        config = Path(get_package_share_directory("teachable_perception"), "config")
        profile = config / ("large_messages_localhost.xml" if local else "large_messages.xml")
        variables[PROFILE_VARIABLES[distribution not in _FAST_DDS_2]] = str(profile)
    return " ".join(f"{name}={shlex.quote(value)}" for name, value in variables.items() if value)


def loss_remedy(environment: Mapping[str, str] = os.environ) -> str:
    if not uses_fast_dds(environment):
        return f"Give {middleware(environment)} room for large messages, as docs/transport.md shows."
    if has_users_profile(environment):
        return "Give the driver's Fast DDS profile a shared-memory segment_size of 32 MB or more."
    return f"Run the driver on this host, with: {driver_variables(environment)}"
