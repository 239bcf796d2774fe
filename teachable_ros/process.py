"""The start and the end of a process that speaks ROS."""

from __future__ import annotations

import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager

from teachable_ros.transport import use_large_message_profile


@contextmanager
def ros_process(*, sends_frames: bool = False) -> Iterator[threading.Event]:
    """Yield an event that SIGINT and SIGTERM set. ROS stays up until the block ends, for a tidy close."""
    stop = threading.Event()
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: stop.set())
    use_large_message_profile(sends_frames=sends_frames)

    import rclpy
    from rclpy.signals import SignalHandlerOptions

    rclpy.init(signal_handler_options=SignalHandlerOptions.NO)
    try:
        yield stop
    finally:
        rclpy.shutdown()
