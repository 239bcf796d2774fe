"""The start and the end of a process that speaks ROS."""

from __future__ import annotations

import ctypes
import gc
import os
import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager

from teachable_ros.runtime.transport.large_messages import use_large_message_profile

REFUSED_TO_START, BAD_PARAMETER, CRASHED = 1, 2, 70
"""A node's exit codes. A second start would help only after the last, or after a signal."""

_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3  # From glibc's malloc.h.


@contextmanager
def ros_process(*, sends_frames: bool = False) -> Iterator[threading.Event]:
    """Yield an event that SIGINT and SIGTERM set. ROS stays up until the block ends, for a tidy close."""
    stop = threading.Event()
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: stop.set())
    keep_freed_memory()
    use_large_message_profile(sends_frames=sends_frames)

    import rclpy
    from rclpy.signals import SignalHandlerOptions

    rclpy.init(signal_handler_options=SignalHandlerOptions.NO)
    try:
        yield stop
    finally:
        rclpy.shutdown()
        gc.freeze()  # Or the exit spends half a second on collecting Numba's objects.


def keep_freed_memory() -> None:
    """Have glibc reuse one frame's buffers for the next, unless the user has tuned it.

    By default it gives them back to the kernel, and each frame pays for thousands of page faults.
    """
    mallopt = getattr(ctypes.CDLL(None), "mallopt", None)
    if mallopt and not os.environ.keys() & {"MALLOC_MMAP_THRESHOLD_", "MALLOC_TRIM_THRESHOLD_"}:
        mallopt(_M_MMAP_THRESHOLD, 32 * 2**20)  # The most that it allows.
        mallopt(_M_TRIM_THRESHOLD, 128 * 2**20)
