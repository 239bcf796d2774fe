"""What the environment says about the middleware, and Fast DDS profiles that carry whole frames."""

from __future__ import annotations

import os
import shlex
from collections.abc import Mapping
from pathlib import Path

from ament_index_python.packages import get_package_share_directory

LOCALHOST_VARIABLES = (("ROS_LOCALHOST_ONLY", "1"), ("ROS_AUTOMATIC_DISCOVERY_RANGE", "LOCALHOST"))
"""Humble knows only the first, and Kilted and later only the second."""
PROFILE_VARIABLES = ("FASTRTPS_DEFAULT_PROFILES_FILE", "FASTDDS_DEFAULT_PROFILES_FILE")  # Fast DDS 2, 3
PROFILE_PREFIX = "teachable_dds_"  # Of the files that the nodes write.
MIB = 2**20
_QUEUED_FRAGMENTS = 2048  # Of 64 kB each, so that a receiver's queue outlasts the largest segment.
_SOCKET_BYTES = 8 * MIB  # A few arrays of views. Linux grants up to net.core.rmem_max and wmem_max.
ISOLATED_PROCESSES = 32
_FAST_DDS_2 = ("humble", "iron", "jazzy", "")  # Later distributions have Fast DDS 3, with another variable.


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


def has_users_profile(environment: Mapping[str, str]) -> bool:
    """Whether the user configures Fast DDS's transports, in any of the ways that it offers."""
    if Path(environment.get(PROFILE_VARIABLES[0], "")).name.startswith(PROFILE_PREFIX):
        return False
    variables = (*PROFILE_VARIABLES, "FASTDDS_BUILTIN_TRANSPORTS")
    files = ("DEFAULT_FASTRTPS_PROFILES.xml", "DEFAULT_FASTDDS_PROFILES.xml")
    return any(environment.get(name) for name in variables) or any(Path(name).exists() for name in files)


def loopback_profile(segment_bytes: int, data_offset: int) -> str:
    loopback = "<locator><udpv4><address>127.0.0.1</address></udpv4></locator>"
    return network_profile(
        segment_bytes,
        data_offset,
        udp=f"""
            <interfaceWhiteList><address>127.0.0.1</address></interfaceWhiteList>
            <maxInitialPeersRange>{ISOLATED_PROCESSES}</maxInitialPeersRange>""",
        # Naming both lists replaces multicast discovery.
        discovery=f"""
            <metatrafficUnicastLocatorList>{loopback}</metatrafficUnicastLocatorList>
            <initialPeersList>{loopback}</initialPeersList>""",
    )


def network_profile(segment_bytes: int, data_offset: int, udp: str | None, discovery: str = "") -> str:
    """A profile in XML. `udp` and `discovery` are further settings; without `udp` there is no UDP."""
    transports = {
        "SHM": f"""
            <segment_size>{segment_bytes}</segment_size>
            <port_queue_capacity>{_QUEUED_FRAGMENTS}</port_queue_capacity>"""
    }
    if udp is not None:
        transports["UDPv4"] = f"""
            <sendBufferSize>{_SOCKET_BYTES}</sendBufferSize>
            <receiveBufferSize>{_SOCKET_BYTES}</receiveBufferSize>{udp}"""
    names = "".join(f"<transport_id>{kind}</transport_id>" for kind in transports)
    descriptors = "".join(
        f"<transport_descriptor><transport_id>{kind}</transport_id><type>{kind}</type>{settings}"
        "</transport_descriptor>"
        for kind, settings in transports.items()
    )
    return f"""<?xml version="1.0" encoding="UTF-8"?>
        <profiles xmlns="http://www.eprosima.com/XMLSchemas/fastRTPS_Profiles">
          <transport_descriptors>{descriptors}</transport_descriptors>
          <participant profile_name="teachable" is_default_profile="true">
            <rtps>
              <useBuiltinTransports>false</useBuiltinTransports>
              <userTransports>{names}</userTransports>
              <port><offsetd3>{data_offset}</offsetd3></port>
              <builtin>{discovery}</builtin>
            </rtps>
          </participant>
        </profiles>"""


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
        return f"Give {middleware(environment)} room for large messages, as docs/cameras.md shows."
    if has_users_profile(environment):
        return "Give the driver's Fast DDS profile a shared-memory segment_size of 32 MB or more."
    return f"Run the driver on this host, with: {driver_variables(environment)}"
