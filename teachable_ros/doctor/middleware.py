"""The middleware's settings, as this shell has them."""

from __future__ import annotations

import os
import shutil
from collections.abc import Iterator, Mapping
from pathlib import Path

from teachable.doctor.finding import Finding
from teachable_ros.runtime.transport.middleware import keeps_to_localhost, middleware, uses_fast_dds
from teachable_ros.runtime.transport.profiles import MIB, PROFILE_VARIABLES, has_users_profile
from teachable_ros.runtime.transport.shared_memory import SHARED_MEMORY

_DRIVER_SEGMENT = 32 * MIB  # As in config/large_messages.xml.
_SOCKET_LIMIT = Path("/proc/sys/net/core/rmem_max")


def examine_middleware(environment: Mapping[str, str] = os.environ) -> Iterator[Finding]:
    reach = ", this host only" if keeps_to_localhost(environment) else ""
    domain = environment.get("ROS_DOMAIN_ID") or 0
    yield Finding("Middleware", f"{middleware(environment)} on domain {domain}{reach}.")
    ignores_it = environment.get("ROS_DISTRO", "") not in ("humble", "iron", "jazzy", "")
    asked = environment.get("ROS_LOCALHOST_ONLY") == "1"
    if asked and ignores_it and environment.get("ROS_AUTOMATIC_DISCOVERY_RANGE") != "LOCALHOST":
        remedy = "Export ROS_AUTOMATIC_DISCOVERY_RANGE=LOCALHOST to keep other programs on this host too."
        yield Finding("Middleware", f"This ROS ignores ROS_LOCALHOST_ONLY. {remedy}", True)
    if uses_fast_dds(environment):
        yield from _fast_dds(environment)
    elif "cyclone" in middleware(environment) and int(_SOCKET_LIMIT.read_text()) < 8 * MIB:
        remedy = "Run: sudo sysctl -w net.core.rmem_max=33554432, and see docs/transport.md."
        yield Finding("Middleware", f"A socket's buffer cannot hold a cloud. {remedy}", True)


def _fast_dds(environment: Mapping[str, str]) -> Iterator[Finding]:
    if has_users_profile(environment):
        yield Finding("Middleware", "Fast DDS has your own settings, which the nodes leave as they are.")
    for name in PROFILE_VARIABLES:
        if environment.get(name) and not Path(environment[name]).is_file():
            yield Finding(
                "Middleware", f"{name} names no file: {environment[name]}. Correct or unset it.", True
            )
    if SHARED_MEMORY.is_dir() and (free := shutil.disk_usage(SHARED_MEMORY).free) < _DRIVER_SEGMENT:
        remedy = "Run `fastdds shm clean`, or give the container --shm-size=256m."
        yield Finding("Middleware", f"{SHARED_MEMORY} has only {free // MIB} MB free. {remedy}", True)
