"""Gives a process room for whole frames, and ports and shared memory that no killed process has left."""

from __future__ import annotations

import atexit
import fcntl
import os
import random
import re
import shutil
import socket
import tempfile
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import IO

from teachable_ros.runtime.profiles import (
    MIB,
    PROFILE_PREFIX,
    PROFILE_VARIABLES,
    has_users_profile,
    keeps_to_localhost,
    loopback_profile,
    network_profile,
    uses_fast_dds,
)

# A message waits in its sender's segment. Each pair is a size, and the largest share of /dev/shm to take for
# it: four nodes and a camera must fit, in any start order, into a container's 64 MB.
_CAMERA_SEGMENT = (64 * MIB, 0.4)  # A few 1280 x 720 clouds.
NODE_SEGMENT = (16 * MIB, 0.06)  # A few debug images or arrays of views.
_SMALLEST_SEGMENT = MIB // 2  # Fast DDS's default.
_STARTING_TOGETHER = 4  # The nodes, which take their ports in any order.
ISOLATED_PREFIX = PROFILE_PREFIX + "loopback_"
DATA_OFFSETS = range(75, 230, 2)  # Odd, as RTPS has them, and above those of the first 32 processes.
_LAST_PORT = 65500  # With room for Fast DDS to step past ports in use.
SHARED_MEMORY = Path("/dev/shm")
_CLAIM_PREFIX = "teachable_owns_"
_SEGMENT_LOCK = re.compile(r"(fast(?:rtps|dds)_[0-9a-f]{16})_el")


def use_large_message_profile(*, sends_frames: bool = False) -> None:
    """Give this process room for large messages, unless the user has a profile. Call before `rclpy.init`.

    `sends_frames` is for a process that acts as a camera, which needs several times the room of a node.
    """
    if local := keeps_to_localhost(os.environ):  # Kilted and later ignore ROS_LOCALHOST_ONLY.
        os.environ["ROS_AUTOMATIC_DISCOVERY_RANGE"] = "LOCALHOST"
    if not (SHARED_MEMORY.is_dir() and uses_fast_dds(os.environ)):
        return
    domain = os.environ.get("ROS_DOMAIN_ID", "")
    first_port = first_port_of(int(domain) if domain.isdecimal() else 0)
    shifts = list(islice(free_shifts(first_port), _STARTING_TOGETHER)) or [0]
    offset = fresh_data_offset(first_port, shifts)  # While a killed predecessor's traces are still there.
    remove_leftovers()
    if has_users_profile(os.environ):
        return
    segment_bytes = segment_size(*(_CAMERA_SEGMENT if sends_frames else NODE_SEGMENT))
    if Path(os.environ.get(PROFILE_VARIABLES[0], "")).name.startswith(ISOLATED_PREFIX):
        prefix, profile = ISOLATED_PREFIX, loopback_profile(segment_bytes, offset)
    else:  # For localhost, ROS brings a UDP transport, and one of ours would undo its limits.
        prefix, profile = PROFILE_PREFIX, network_profile(segment_bytes, offset, None if local else "")
    file = locked_file(f"{prefix}port{first_port + offset + shifts[0]}_", profile)
    atexit.register(file.close)
    os.environ.update(dict.fromkeys(PROFILE_VARIABLES, file.name))


def segment_size(wanted: int, share: float) -> int:
    total, _, free = shutil.disk_usage(SHARED_MEMORY) if SHARED_MEMORY.is_dir() else (0, 0, 0)
    return max(_SMALLEST_SEGMENT, min(wanted, int(share * total), free * 2 // 3))


def first_port_of(domain: int) -> int:
    """Where RTPS begins a domain's 250 ports."""
    return 7400 + 250 * domain


def free_shifts(first_port: int) -> Iterator[int]:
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


def fresh_data_offset(first_port: int, shifts: list[int]) -> int:
    """Choose the port for messages, as an offset into the domain's, where no process has left a trace.

    Senders keep writing to the queue of a killed process, and whoever takes its port next may hear nothing
    for as long as they live (Fast DDS issues 2811 and 5053). By default, its successor takes that very port.
    """
    traces = [*SHARED_MEMORY.glob("fast*_port*"), *written_profiles()]
    taken = {int(port) for trace in traces for port in re.findall(r"_port(\d+)", trace.name)}
    room = min(250, _LAST_PORT - first_port) - shifts[-1]
    offsets = [offset for offset in DATA_OFFSETS if offset < room] or list(DATA_OFFSETS)
    random.SystemRandom().shuffle(offsets)
    # Where no offset is clear at every shift, the earlier shifts count most.
    return min(offsets, key=lambda offset: [first_port + offset + shift in taken for shift in shifts])


def claim_segments() -> None:
    """Mark this process's shared memory as ours, with an empty file beside it. Call it once a node exists."""
    for descriptor in Path("/proc/self/fd").glob("*"):
        with suppress(OSError):
            if lock := _SEGMENT_LOCK.fullmatch(descriptor.readlink().name):
                claim = SHARED_MEMORY / (_CLAIM_PREFIX + lock[1])
                claim.touch()
                atexit.register(claim.unlink, missing_ok=True)


def remove_leftovers() -> None:
    """Remove the shared memory and the profiles of our own killed processes.

    Fast DDS locks `SEGMENT_el` before it creates `SEGMENT` and until it has removed it, so a segment
    whose lock can be taken has no owner. A profile is locked before it is written.
    """
    for claim in SHARED_MEMORY.glob(f"{_CLAIM_PREFIX}fast*"):
        segment = claim.with_name(claim.name.removeprefix(_CLAIM_PREFIX))
        _remove_if_unlocked(segment, lock=segment.with_name(f"{segment.name}_el"))
        if not segment.exists():
            with suppress(OSError):  # Gone, or another user's.
                claim.unlink()
    for profile in written_profiles():
        _remove_if_unlocked(profile, lock=profile)


def written_profiles() -> Iterator[Path]:
    return Path(tempfile.gettempdir()).glob(f"{PROFILE_PREFIX}*.xml")


def locked_file(prefix: str, profile: str) -> IO[bytes]:
    """A file that holds the profile until it is closed."""
    file = tempfile.NamedTemporaryFile(prefix=prefix, suffix=".xml", buffering=0)  # noqa: SIM115
    fcntl.flock(file, fcntl.LOCK_EX)
    file.write(profile.encode())
    return file


def _remove_if_unlocked(path: Path, lock: Path) -> None:
    with suppress(OSError):  # In use, gone, or another user's.
        if path.stat().st_size:
            with lock.open("rb") as file:
                fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
                path.unlink()
                lock.unlink(missing_ok=True)
