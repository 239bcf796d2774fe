"""Fast DDS profiles that carry whole frames, for a robot's network or for this machine alone."""

from __future__ import annotations

import atexit
import fcntl
import os
import re
import shutil
import socket
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import IO

SHARED_MEMORY = Path("/dev/shm")
PROFILE_VARIABLES = ("FASTRTPS_DEFAULT_PROFILES_FILE", "FASTDDS_DEFAULT_PROFILES_FILE")  # Fast DDS 2, 3

_MIB = 2**20
# A message waits in its sender's segment. Each pair is a size, and the most of the free space to take for
# it: four nodes and a camera must fit, in any start order, into a container's 64 MB.
_CAMERA_SEGMENT = (64 * _MIB, 0.6)  # A few 1280 x 720 clouds.
_NODE_SEGMENT = (16 * _MIB, 0.06)  # A few debug images or arrays of views.
_SMALLEST_SEGMENT = _MIB // 2  # Fast DDS's default.
_QUEUED_FRAGMENTS = 2048  # Of 64 kB each, so that a receiver's queue outlasts the largest segment.
_SOCKET_BYTES = 8 * _MIB  # A few arrays of views. Linux grants up to net.core.rmem_max and wmem_max.

_PROFILE_PREFIX = "teachable_dds_"
_ISOLATED_PREFIX = _PROFILE_PREFIX + "loopback_"
_ISOLATED_DOMAINS = range(61, 101)  # Their UDP ports lie below Linux's ephemeral range.
_ISOLATED_PROCESSES = 32
_SEGMENT_NAME = re.compile(r"fast(rtps|dds)_[0-9a-f]{16}")


def use_large_message_profile(*, sends_frames: bool = False) -> None:
    """Give this process room for large messages, unless the user has a profile. Call before `rclpy.init`.

    `sends_frames` is for a process that acts as a camera, which needs several times the room of a node.
    """
    if not SHARED_MEMORY.is_dir():
        return
    remove_leftovers()
    inherited = Path(os.environ.get(PROFILE_VARIABLES[0], "")).name
    if has_own_profile(os.environ) and not inherited.startswith(_PROFILE_PREFIX):
        return
    segment_bytes = _segment_bytes(*(_CAMERA_SEGMENT if sends_frames else _NODE_SEGMENT))
    if inherited.startswith(_ISOLATED_PREFIX):
        file = _locked_file(_ISOLATED_PREFIX, _loopback_profile(segment_bytes))
    else:
        file = _locked_file(_PROFILE_PREFIX, _profile(segment_bytes, udp=None if _ros_adds_udp() else ""))
    atexit.register(file.close)
    os.environ.update(dict.fromkeys(PROFILE_VARIABLES, file.name))


def has_own_profile(environment: Mapping[str, str]) -> bool:
    """Whether the user configures Fast DDS's transports, in any of the ways that it offers."""
    variables = (*PROFILE_VARIABLES, "FASTDDS_BUILTIN_TRANSPORTS")
    files = ("DEFAULT_FASTRTPS_PROFILES.xml", "DEFAULT_FASTDDS_PROFILES.xml")
    return any(environment.get(name) for name in variables) or any(Path(name).exists() for name in files)


@contextmanager
def isolated_environment() -> Iterator[dict[str, str]]:
    """Yield variables that keep ROS on the loopback interface, on a domain that nothing else is using."""
    profile = _loopback_profile(_segment_bytes(*_NODE_SEGMENT))
    with _free_domain() as domain, _locked_file(_ISOLATED_PREFIX, profile) as file:
        try:
            yield {
                **dict.fromkeys(PROFILE_VARIABLES, file.name),
                "RMW_IMPLEMENTATION": "rmw_fastrtps_cpp",
                "ROS_DOMAIN_ID": str(domain),
                # Any other value of these four makes ROS add transports or peers to the profile's.
                "ROS_AUTOMATIC_DISCOVERY_RANGE": "SYSTEM_DEFAULT",
                "ROS_LOCALHOST_ONLY": "",
                "ROS_STATIC_PEERS": "",
                "ROS_DISCOVERY_SERVER": "",
            }
        finally:
            remove_leftovers()


def remove_leftovers() -> None:
    """Remove the shared memory and the profiles of killed processes.

    Fast DDS locks `SEGMENT_el` before it creates `SEGMENT` and until it has removed it, so a segment
    whose lock can be taken has no owner. A profile is locked before it is written.
    """
    for segment in SHARED_MEMORY.glob("fast*"):
        if _SEGMENT_NAME.fullmatch(segment.name):
            _remove_if_unlocked(segment, lock=segment.with_name(f"{segment.name}_el"))
    for profile in Path(tempfile.gettempdir()).glob(f"{_PROFILE_PREFIX}*.xml"):
        _remove_if_unlocked(profile, lock=profile)


def _remove_if_unlocked(path: Path, lock: Path) -> None:
    with suppress(OSError):  # In use, gone, or another user's.
        if path.stat().st_size:
            with lock.open("rb") as file:
                fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
                path.unlink()
                lock.unlink(missing_ok=True)


def _locked_file(prefix: str, profile: str) -> IO[bytes]:
    """A file that holds the profile until it is closed."""
    file = tempfile.NamedTemporaryFile(prefix=prefix, suffix=".xml", buffering=0)  # noqa: SIM115
    fcntl.flock(file, fcntl.LOCK_EX)
    file.write(profile.encode())
    return file


def _segment_bytes(wanted: int, share_of_free: float) -> int:
    free = shutil.disk_usage(SHARED_MEMORY).free if SHARED_MEMORY.is_dir() else 0
    return max(_SMALLEST_SEGMENT, min(wanted, int(share_of_free * free)))


def _ros_adds_udp() -> bool:
    """Whether ROS brings a UDP transport that keeps to this host, which one of ours would override."""
    if os.environ.get("ROS_LOCALHOST_ONLY") == "1":
        return True
    knows_ranges = os.environ.get("ROS_DISTRO") != "humble"
    return knows_ranges and os.environ.get("ROS_AUTOMATIC_DISCOVERY_RANGE") == "LOCALHOST"


def _loopback_profile(segment_bytes: int) -> str:
    loopback = "<locator><udpv4><address>127.0.0.1</address></udpv4></locator>"
    return _profile(
        segment_bytes,
        udp=f"""
            <interfaceWhiteList><address>127.0.0.1</address></interfaceWhiteList>
            <maxInitialPeersRange>{_ISOLATED_PROCESSES}</maxInitialPeersRange>""",
        # Naming both lists replaces multicast discovery.
        discovery=f"""
            <metatrafficUnicastLocatorList>{loopback}</metatrafficUnicastLocatorList>
            <initialPeersList>{loopback}</initialPeersList>""",
    )


def _profile(segment_bytes: int, udp: str | None, discovery: str = "") -> str:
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
              <builtin>{discovery}</builtin>
            </rtps>
          </participant>
        </profiles>"""


@contextmanager
def _free_domain() -> Iterator[int]:
    """Hold a domain. Its lock lies beside the shared-memory ports, which cross network namespaces."""
    folder = SHARED_MEMORY if SHARED_MEMORY.is_dir() else Path(tempfile.gettempdir())
    for domain in _ISOLATED_DOMAINS:
        with ExitStack() as held:
            try:
                lock = os.open(folder / f"teachable_domain_{domain}", os.O_RDONLY | os.O_CREAT, 0o444)
                held.callback(os.close, lock)
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
                _check_ports_are_free(domain)
            except OSError:
                continue
            yield domain
            return
    raise OSError(
        f"ROS domains {_ISOLATED_DOMAINS[0]} to {_ISOLATED_DOMAINS[-1]} are all in use on this machine, or "
        "its loopback interface is down. End the demos and tests that are still running."
    )


def _check_ports_are_free(domain: int) -> None:
    """Raise OSError if a process listens on one of the ports that RTPS gives the domain."""
    for participant in range(_ISOLATED_PROCESSES):
        with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as probe:
            probe.bind(("127.0.0.1", 7400 + 250 * domain + 10 + 2 * participant))
