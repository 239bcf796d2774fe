"""The nodes as child processes that keep to this machine, for the demo, the tests and the benchmarks."""

from __future__ import annotations

import fcntl
import json
import os
import signal
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

import rclpy
from rclpy.signals import SignalHandlerOptions

from teachable_core.memory.folder import DEFAULT_NAMESPACE, TOKEN_FILE
from teachable_ros.camera.presets import NODES
from teachable_ros.client import Client
from teachable_ros.runtime.profiles import ISOLATED_PROCESSES, PROFILE_VARIABLES, loopback_profile
from teachable_ros.runtime.transport import (
    DATA_OFFSETS,
    ISOLATED_PREFIX,
    NODE_SEGMENT,
    SHARED_MEMORY,
    claim_segments,
    first_port_of,
    free_shifts,
    locked_file,
    remove_leftovers,
    segment_size,
    use_large_message_profile,
)

_ISOLATED_DOMAINS = range(61, 101)  # Their UDP ports lie below Linux's ephemeral range.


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
        """Start an executable and do not wait for it. `views_node_NAME` is that of a further camera."""
        module, entry = ("replay", "main") if executable == "replay" else ("main", executable)
        if executable.startswith("views_node_"):
            entry = "views_node"
            parameters = {"camera_name": executable.split("_", 2)[2], "camera_number": 1, **parameters}
        parameters = {"memory_dir": str(self.memory_dir), **parameters}
        settings = self.folder / f"{executable}.yaml"
        settings.write_text(json.dumps({"/**": {"ros__parameters": parameters}}, ensure_ascii=False))
        program = f"from teachable_ros.{module} import {entry}; raise SystemExit({entry}())"
        command = [sys.executable, "-c", program, *arguments, "--ros-args", "--params-file", str(settings)]
        command += ["-r", f"__ns:={self.node.get_namespace()}"]
        command += ["-r", f"__node:={executable}"] * (module == "main" and entry != executable)
        with self.log_of(executable).open("ab") as log:
            self.processes[executable] = subprocess.Popen(
                command, stdout=log, stderr=log, env={**os.environ, "ROS_LOG_DIR": str(self.folder / "log")}
            )
        return self.processes[executable]

    def start(self, *executables: str, **parameters: object) -> None:
        """Start nodes, by default all four as separate processes, and wait until they are active."""
        executables = executables or NODES
        names = [name for each in executables for name in (NODES if each == "all_nodes" else [each])]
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

    def console_link(self, path: str = "") -> str:
        """Return the address of a page or a call of `console_node`, with its token."""
        port, token = self.facts("console_node")["port"], (self.memory_dir / TOKEN_FILE).read_text()
        return f"http://127.0.0.1:{port}/{path}?token={token}"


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
