"""How a node is doing, for the log and for `/diagnostics`."""

from __future__ import annotations

import math
import statistics
import time
from collections import Counter, deque
from collections.abc import Callable, Mapping
from itertools import pairwise

from diagnostic_msgs.msg import DiagnosticStatus, KeyValue

_WINDOW = 3.0  # Seconds over which rates are taken, and for which a problem counts after it last occurred.


class Health:
    """Counts frames, and keeps the problems of the last seconds. Each is logged once, when it begins."""

    def __init__(self, log: Callable[[str], object]) -> None:
        self._log = log
        self._started = time.monotonic()
        self._busy, self._busy_since = 0.0, self._started
        self._last_input: float | None = None
        self._frames: deque[tuple[float, float]] = deque(maxlen=200)  # Time and latency.
        self._stamps: dict[str, list[float]] = {}
        self._dropped: Counter[str] = Counter()
        self._problems: dict[str, tuple[float, str]] = {}
        self._error_at = -math.inf
        self._said: set[str] = set()

    @property
    def age(self) -> float:
        return time.monotonic() - self._started

    @property
    def silence(self) -> float:
        """Seconds since the last input, or since the start."""
        return time.monotonic() - (self._last_input or self._started)

    @property
    def problems(self) -> list[str]:
        return [text for when, text in self._problems.values() if time.monotonic() - when < _WINDOW]

    def worked(self, duration: float) -> None:
        self._busy += duration

    def heard(self) -> None:
        self._last_input = time.monotonic()

    def processed(self, stamp: float, now: float, camera: str = "") -> None:
        """Count a frame. Those that DDS drops while the node is busy show only as gaps in the stamps."""
        self.heard()
        self._frames.append((time.monotonic(), now - stamp))
        stamps = self._stamps[camera] = [*self._stamps.get(camera, ()), stamp][-10:]
        gaps = [later - earlier for earlier, later in pairwise(stamps)]
        if len(gaps) > 2 and min(gaps) > 0 and gaps[-1] < 1:
            self._dropped["gaps in the stamps"] += max(0, round(gaps[-1] / statistics.median(gaps)) - 1)

    def dropped(self, reason: str, detail: str) -> None:
        self._dropped[reason] += 1
        self.problem(reason, detail)

    def count_dropped(self, reason: str, count: int) -> None:
        self._dropped[reason] += count

    def problem(self, kind: str, text: str) -> None:
        now = time.monotonic()
        if kind not in self._problems or now - self._problems[kind][0] > _WINDOW:
            self._log(text)
        self._problems[kind] = now, text

    def error(self, kind: str, text: str) -> None:
        """Note a problem that keeps the node from doing what it was asked to."""
        self.problem(kind, text)
        self._error_at = time.monotonic()

    def say_once(self, text: str) -> None:
        if text not in self._said:
            self._said.add(text)
            self._log(text)

    def status(self, name: str, facts: Mapping[str, object]) -> DiagnosticStatus:
        now = time.monotonic()
        busy, self._busy, self._busy_since = self._busy / (now - self._busy_since), 0.0, now
        problems = self.problems
        level = DiagnosticStatus.WARN if problems else DiagnosticStatus.OK
        latencies = [latency for when, latency in self._frames if now - when < _WINDOW]
        values = {
            "input rate (Hz)": f"{len(latencies) / _WINDOW:.1f}",
            "latency (ms)": f"{1000 * statistics.median(latencies):.0f}" if latencies else "",
            "busy (%)": f"{100 * busy:.0f}",
            "dropped frames": self._dropped.total(),
            **{f"dropped: {reason}": count for reason, count in self._dropped.items() if count},
            **facts,
        }
        return DiagnosticStatus(
            name=name,
            hardware_id="none",
            level=DiagnosticStatus.ERROR if now - self._error_at < _WINDOW else level,
            message=" ".join(problems) or "OK",
            values=[KeyValue(key=key, value=str(value)) for key, value in values.items()],
        )
