"""Fast DDS profiles that carry whole frames, for a robot's network or for this machine alone."""

from __future__ import annotations

import atexit
import fcntl
import os
import random
import re
import shutil
import socket
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from itertools import islice
from pathlib import Path
from typing import IO

SHARED_MEMORY = Path("/dev/shm")
PROFILE_VARIABLES = ("FASTRTPS_DEFAULT_PROFILES_FILE", "FASTDDS_DEFAULT_PROFILES_FILE")  # Fast DDS 2, 3

_MIB = 2**20
# A message waits in its sender's segment. Each pair is a size, and the largest share of /dev/shm to take for
# it: four nodes and a camera must fit, in any start order, into a container's 64 MB.
_CAMERA_SEGMENT = (64 * _MIB, 0.4)  # A few 1280 x 720 clouds.
_NODE_SEGMENT = (16 * _MIB, 0.06)  # A few debug images or arrays of views.
_SMALLEST_SEGMENT = _MIB // 2  # Fast DDS's default.
_QUEUED_FRAGMENTS = 2048  # Of 64 kB each, so that a receiver's queue outlasts the largest segment.
_SOCKET_BYTES = 8 * _MIB  # A few arrays of views. Linux grants up to net.core.rmem_max and wmem_max.
_DATA_OFFSETS = range(75, 230, 2)  # Odd, as RTPS has them, and above those of the first 32 processes.
_STARTING_TOGETHER = 4  # The nodes, which take their ports in any order.
_LAST_PORT = 65500  # With room for Fast DDS to step past ports in use.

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
    domain = os.environ.get("ROS_DOMAIN_ID", "")
    first_port = _first_port(int(domain) if domain.isdecimal() else 0)
    shifts = list(islice(_free_shifts(first_port), _STARTING_TOGETHER)) or [0]
    offset = _fresh_data_offset(first_port, shifts)  # While a killed predecessor's traces are still there.
    remove_leftovers()
    inherited = Path(os.environ.get(PROFILE_VARIABLES[0], "")).name
    if has_own_profile(os.environ) and not inherited.startswith(_PROFILE_PREFIX):
        return
    segment_bytes = _segment_bytes(*(_CAMERA_SEGMENT if sends_frames else _NODE_SEGMENT))
    if inherited.startswith(_ISOLATED_PREFIX):
        prefix, profile = _ISOLATED_PREFIX, _loopback_profile(segment_bytes, offset)
    else:
        prefix, profile = _PROFILE_PREFIX, _profile(segment_bytes, offset, None if _ros_adds_udp() else "")
    file = _locked_file(f"{prefix}port{first_port + offset + shifts[0]}_", profile)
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
    profile = _loopback_profile(_segment_bytes(*_NODE_SEGMENT), _DATA_OFFSETS[0])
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
    for profile in _written_profiles():
        _remove_if_unlocked(profile, lock=profile)


def _written_profiles() -> Iterator[Path]:
    return Path(tempfile.gettempdir()).glob(f"{_PROFILE_PREFIX}*.xml")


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


def _segment_bytes(wanted: int, share: float) -> int:
    total, _, free = shutil.disk_usage(SHARED_MEMORY) if SHARED_MEMORY.is_dir() else (0, 0, 0)
    return max(_SMALLEST_SEGMENT, min(wanted, int(share * total), free * 2 // 3))


def _first_port(domain: int) -> int:
    """Where RTPS begins a domain's 250 ports."""
    return 7400 + 250 * domain


def _free_shifts(first_port: int) -> Iterator[int]:
    """Yield how far past the domain's first port for discovery each free one lies.

    Fast DDS takes the first of them, and shifts its port for messages by as much.
    """
    for shift in range(0, 240, 2):
        with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as probe:
            try:
                probe.bind(("127.0.0.1", first_port + 10 + shift))
            except (OSError, OverflowError):
                continue
        yield shift


def _fresh_data_offset(first_port: int, shifts: list[int]) -> int:
    """Choose the port for messages, as an offset into the domain's, where no process has left a trace.

    Senders keep writing to the queue of a killed process, and whoever takes its port next may hear nothing
    for as long as they live (Fast DDS issues 2811 and 5053). By default, its successor takes that very port.
    """
    traces = [*SHARED_MEMORY.glob("fast*_port*"), *_written_profiles()]
    taken = {int(port) for trace in traces for port in re.findall(r"_port(\d+)", trace.name)}
    room = min(250, _LAST_PORT - first_port) - shifts[-1]
    offsets = [offset for offset in _DATA_OFFSETS if offset < room] or list(_DATA_OFFSETS)
    random.SystemRandom().shuffle(offsets)
    # Where no offset is clear at every shift, the earlier shifts count most.
    return min(offsets, key=lambda offset: [first_port + offset + shift in taken for shift in shifts])


def _ros_adds_udp() -> bool:
    """Whether ROS brings a UDP transport that keeps to this host, which one of ours would override."""
    if os.environ.get("ROS_LOCALHOST_ONLY") == "1":
        return True
    knows_ranges = os.environ.get("ROS_DISTRO") != "humble"
    return knows_ranges and os.environ.get("ROS_AUTOMATIC_DISCOVERY_RANGE") == "LOCALHOST"


def _loopback_profile(segment_bytes: int, data_offset: int) -> str:
    loopback = "<locator><udpv4><address>127.0.0.1</address></udpv4></locator>"
    return _profile(
        segment_bytes,
        data_offset,
        udp=f"""
            <interfaceWhiteList><address>127.0.0.1</address></interfaceWhiteList>
            <maxInitialPeersRange>{_ISOLATED_PROCESSES}</maxInitialPeersRange>""",
        # Naming both lists replaces multicast discovery.
        discovery=f"""
            <metatrafficUnicastLocatorList>{loopback}</metatrafficUnicastLocatorList>
            <initialPeersList>{loopback}</initialPeersList>""",
    )


def _profile(segment_bytes: int, data_offset: int, udp: str | None, discovery: str = "") -> str:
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
            except OSError:
                continue
            if _is_unused(domain):
                yield domain
                return
    raise OSError(
        f"ROS domains {_ISOLATED_DOMAINS[0]} to {_ISOLATED_DOMAINS[-1]} are all in use on this machine, or "
        "its loopback interface is down. End the demos and tests that are still running."
    )


def _is_unused(domain: int) -> bool:
    """Whether no process listens on the ports that RTPS gives the domain's first processes."""
    return set(_free_shifts(_first_port(domain))).issuperset(range(0, 2 * _ISOLATED_PROCESSES, 2))
