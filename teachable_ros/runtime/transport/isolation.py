"""ROS on this machine alone, on a domain of its own."""

from __future__ import annotations

import fcntl
import os
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from teachable_ros.runtime.transport.large_messages import ISOLATED_PREFIX, NODE_SEGMENT, segment_size
from teachable_ros.runtime.transport.ports import DATA_OFFSETS, first_port_of, free_shifts
from teachable_ros.runtime.transport.profiles import ISOLATED_PROCESSES, PROFILE_VARIABLES, loopback_profile
from teachable_ros.runtime.transport.shared_memory import SHARED_MEMORY, locked_file, remove_leftovers

_ISOLATED_DOMAINS = range(61, 101)  # Their UDP ports lie below Linux's ephemeral range.


@contextmanager
def isolated_environment() -> Iterator[dict[str, str]]:
    """Yield variables that keep ROS on the loopback interface, on a domain that nothing else is using."""
    profile = loopback_profile(segment_size(*NODE_SEGMENT), DATA_OFFSETS[0])
    with _free_domain() as domain, locked_file(ISOLATED_PREFIX, profile) as file:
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
    return set(free_shifts(first_port_of(domain))).issuperset(range(0, 2 * ISOLATED_PROCESSES, 2))
