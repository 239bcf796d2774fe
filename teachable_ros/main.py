"""The executables of the nodes, and the start and the end of a process that speaks ROS."""

from __future__ import annotations

import ctypes
import gc
import os
import signal
import sys
import threading
import traceback
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from functools import partial
from importlib import import_module
from typing import TYPE_CHECKING

from teachable_ros.runtime.transport import use_large_message_profile

REFUSED_TO_START, BAD_PARAMETER, CRASHED = 1, 2, 70
"""A node's exit codes. A second start would help only after the last, or after a signal."""
_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3  # From glibc's malloc.h.


if TYPE_CHECKING:
    from teachable_ros.runtime.node import ManagedNode


def _run(*names: str) -> int:
    """Run nodes until a signal comes. Each has a thread, so that one's long call holds up no other."""
    for pool in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "OPENCV_FOR_THREADS_NUM"):
        os.environ.setdefault(pool, "1")  # Before NumPy loads: four pools would fight over the cores.
    sys.setswitchinterval(0.0005)  # The default keeps views_node waiting 5 ms after each compiled loop.
    with ros_process() as stop, ExitStack() as running:
        nodes = []
        for name in names:
            try:
                node = getattr(
                    import_module(f"teachable_ros.nodes.{name}"), f"{name.title()}Node".replace("_", "")
                )()
            except ValueError as error:
                print(f"{name}_node: {error}", file=sys.stderr)
                return BAD_PARAMETER
            running.callback(node.destroy_node)
            running.callback(node.guarded(node.close))
            if not node.autostart():
                return REFUSED_TO_START
            nodes.append(node)
        with ThreadPoolExecutor(len(nodes)) as threads:
            for spinning in [threads.submit(_spin, node, stop) for node in nodes]:
                if crash := spinning.exception():
                    traceback.print_exception(crash)
                    return CRASHED
    return 0


def _spin(node: ManagedNode, stop: threading.Event) -> None:
    """An error of the executor itself can leave a node deaf, so it ends the process, to be respawned."""
    from rclpy.executors import SingleThreadedExecutor

    executor = SingleThreadedExecutor()
    executor.add_node(node)
    try:
        while not stop.is_set():
            try:
                executor.spin_once(timeout_sec=0.25)
            except RuntimeError as error:
                if "send response" not in str(error):  # That only means that a caller has gone.
                    raise
    finally:
        stop.set()
        executor.shutdown()


views_node, codebook_node = partial(_run, "views"), partial(_run, "codebook")


recognizer_node, context_node = partial(_run, "recognizer"), partial(_run, "context")


map_node, console_node = partial(_run, "map"), partial(_run, "console")


models_node, planning_scene_node = partial(_run, "models"), partial(_run, "planning_scene")


all_nodes = partial(_run, "recognizer", "codebook", "context", "views")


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
