"""Fast DDS profiles, in XML."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path

PROFILE_VARIABLES = ("FASTRTPS_DEFAULT_PROFILES_FILE", "FASTDDS_DEFAULT_PROFILES_FILE")  # Fast DDS 2, 3
PROFILE_PREFIX = "teachable_dds_"  # Of the files that the nodes write.
MIB = 2**20
_QUEUED_FRAGMENTS = 2048  # Of 64 kB each, so that a receiver's queue outlasts the largest segment.
_SOCKET_BYTES = 8 * MIB  # A few arrays of views. Linux grants up to net.core.rmem_max and wmem_max.
ISOLATED_PROCESSES = 32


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
