"""Room for whole frames in the transport of one process."""

from __future__ import annotations

import atexit
import os
import shutil
from itertools import islice
from pathlib import Path

from teachable_ros.runtime.transport.middleware import keeps_to_localhost, uses_fast_dds
from teachable_ros.runtime.transport.ports import first_port_of, free_shifts, fresh_data_offset
from teachable_ros.runtime.transport.profiles import (
    MIB,
    PROFILE_PREFIX,
    PROFILE_VARIABLES,
    has_users_profile,
    loopback_profile,
    network_profile,
)
from teachable_ros.runtime.transport.shared_memory import SHARED_MEMORY, locked_file, remove_leftovers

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
