"""The nodes as child processes that keep to this machine, for the demo, the tests and the benchmarks."""

from __future__ import annotations

import json
import os
import signal
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import rclpy
from rclpy.signals import SignalHandlerOptions

from teachable.memory import DEFAULT_NAMESPACE
from teachable_ros.camera.presets import NODES
from teachable_ros.client import Client
from teachable_ros.runtime.transport.isolation import isolated_environment
from teachable_ros.runtime.transport.large_messages import use_large_message_profile
from teachable_ros.runtime.transport.shared_memory import claim_segments


@contextmanager
def local_ros() -> Iterator[None]:
    """Start ROS on the loopback interface and a domain of its own, for this process and its children."""
    with isolated_environment() as variables:
        os.environ.update(variables)
        use_large_message_profile(sends_frames=True)
        rclpy.init(args=[], signal_handler_options=SignalHandlerOptions.NO)
        try:
            yield
        finally:
            rclpy.shutdown()


class LocalGraph(Client):
    """A client that also starts and stops the nodes. They keep memory and logs in `folder`."""

    def __init__(self, folder: Path, namespace: str = DEFAULT_NAMESPACE) -> None:
        super().__init__(namespace)
        claim_segments()
        self.folder = folder
        self.memory_dir = folder / "memory"
        self.processes: dict[str, subprocess.Popen] = {}

    def close(self) -> None:
        self.stop(*self.processes)
        super().close()

    def spawn(self, executable: str, *arguments: str, **parameters: object) -> subprocess.Popen:
        """Start an executable and do not wait for it."""
        module, entry = ("replay", "main") if executable == "replay" else ("main", executable)
        parameters = {"memory_dir": str(self.memory_dir), **parameters}
        settings = self.folder / f"{executable}.yaml"
        settings.write_text(json.dumps({"/**": {"ros__parameters": parameters}}, ensure_ascii=False))
        program = f"from teachable_ros.{module} import {entry}; raise SystemExit({entry}())"
        command = [sys.executable, "-c", program, *arguments, "--ros-args", "--params-file", str(settings)]
        command += ["-r", f"__ns:={self.node.get_namespace()}"]
        with self.log_of(executable).open("ab") as log:
            self.processes[executable] = subprocess.Popen(
                command, stdout=log, stderr=log, env={**os.environ, "ROS_LOG_DIR": str(self.folder / "log")}
            )
        return self.processes[executable]

    def start(self, *executables: str, **parameters: object) -> None:
        """Start nodes, by default all four as separate processes, and wait until they are active."""
        executables = executables or NODES
        names = NODES if "all_nodes" in executables else executables
        self.drain()  # The last diagnostics of an earlier run must not count.
        for name in names:
            self.diagnostics.pop(name, None)
        for executable in executables:
            self.spawn(executable, **parameters)

        def ready() -> bool:
            for executable in executables:
                if self.processes[executable].poll() is not None:
                    raise ChildProcessError(f"{executable} ended:\n{self.log_of(executable).read_text()}")
            return all(self.facts(name).get("state") == "active" for name in names)

        self.wait_for(ready, "the nodes to start", timeout=300)  # A first start compiles.

    def stop(self, *executables: str, how: signal.Signals = signal.SIGINT) -> list[int]:
        """Signal processes, and return their exit codes."""
        processes = [self.processes.pop(executable) for executable in executables]
        for process in processes:
            process.send_signal(how)
        try:
            return [process.wait(30) for process in processes]
        finally:
            for process in processes:
                process.kill()

    def facts(self, name: str) -> dict[str, str]:
        """Return the values in a node's last diagnostics."""
        values = self.diagnostics[name].values if name in self.diagnostics else ()
        return {item.key: item.value for item in values}

    def log_of(self, executable: str) -> Path:
        return self.folder / f"{executable}.log"
