"""The UDP ports of a domain, and which of them are free."""

from __future__ import annotations

import random
import re
import socket
from collections.abc import Iterator

from teachable_ros.runtime.transport.shared_memory import SHARED_MEMORY, written_profiles

DATA_OFFSETS = range(75, 230, 2)  # Odd, as RTPS has them, and above those of the first 32 processes.
_LAST_PORT = 65500  # With room for Fast DDS to step past ports in use.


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
