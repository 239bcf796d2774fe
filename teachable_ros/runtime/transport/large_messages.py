"""Room for whole frames in the transport of one process."""

from __future__ import annotations

import atexit
import os
import shutil
from itertools import islice
from pathlib import Path

from teachable_ros.runtime.transport.ports import first_port_of, free_shifts, fresh_data_offset
from teachable_ros.runtime.transport.profiles import (
    MIB,
    PROFILE_VARIABLES,
    has_own_profile,
    loopback_profile,
    network_profile,
)
from teachable_ros.runtime.transport.shared_memory import (
    PROFILE_PREFIX,
    SHARED_MEMORY,
    locked_file,
    remove_leftovers,
)

# A message waits in its sender's segment. Each pair is a size, and the largest share of /dev/shm to take for
# it: four nodes and a camera must fit, in any start order, into a container's 64 MB.
_CAMERA_SEGMENT = (64 * MIB, 0.4)  # A few 1280 x 720 clouds.
NODE_SEGMENT = (16 * MIB, 0.06)  # A few debug images or arrays of views.
_SMALLEST_SEGMENT = MIB // 2  # Fast DDS's default.
_STARTING_TOGETHER = 4  # The nodes, which take their ports in any order.
ISOLATED_PREFIX = PROFILE_PREFIX + "loopback_"


def use_large_message_profile(*, sends_frames: bool = False) -> None:
    """Give this process room for large messages, unless the user has a profile. Call before `rclpy.init`.

    `sends_frames` is for a process that acts as a camera, which needs several times the room of a node.
    """
    if not SHARED_MEMORY.is_dir():
        return
    domain = os.environ.get("ROS_DOMAIN_ID", "")
    first_port = first_port_of(int(domain) if domain.isdecimal() else 0)
    shifts = list(islice(free_shifts(first_port), _STARTING_TOGETHER)) or [0]
    offset = fresh_data_offset(first_port, shifts)  # While a killed predecessor's traces are still there.
    remove_leftovers()
    inherited = Path(os.environ.get(PROFILE_VARIABLES[0], "")).name
    if has_own_profile(os.environ) and not inherited.startswith(PROFILE_PREFIX):
        return
    segment_bytes = segment_size(*(_CAMERA_SEGMENT if sends_frames else NODE_SEGMENT))
    if inherited.startswith(ISOLATED_PREFIX):
        prefix, profile = ISOLATED_PREFIX, loopback_profile(segment_bytes, offset)
    else:
        prefix, profile = (
            PROFILE_PREFIX,
            network_profile(segment_bytes, offset, None if _ros_adds_udp() else ""),
        )
    file = locked_file(f"{prefix}port{first_port + offset + shifts[0]}_", profile)
    atexit.register(file.close)
    os.environ.update(dict.fromkeys(PROFILE_VARIABLES, file.name))


def segment_size(wanted: int, share: float) -> int:
    total, _, free = shutil.disk_usage(SHARED_MEMORY) if SHARED_MEMORY.is_dir() else (0, 0, 0)
    return max(_SMALLEST_SEGMENT, min(wanted, int(share * total), free * 2 // 3))


def _ros_adds_udp() -> bool:
    """Whether ROS brings a UDP transport that keeps to this host, which one of ours would override."""
    if os.environ.get("ROS_LOCALHOST_ONLY") == "1":
        return True
    knows_ranges = os.environ.get("ROS_DISTRO") != "humble"
    return knows_ranges and os.environ.get("ROS_AUTOMATIC_DISCOVERY_RANGE") == "LOCALHOST"
