"""Runs the real daemon in a process of its own, and measures it as its subscriber."""

import json
import os
import re
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path

import cv2
from msgspec.structs import replace

from driver_monitor.arrays import Grey
from driver_monitor.bench.report import Daemon, Spread
from driver_monitor.config import CurveSettings, Settings, flatten, variable_name
from driver_monitor.errors import MonitorError
from driver_monitor.messages.client import PublisherSilentError, Subscriber
from driver_monitor.messages.schema import DriverState

_SILENCE_S = 60.0  # Enough for a cold start from an SD card.


def write_plain(frames: Sequence[Grey], folder: Path) -> Path:
    """The frames as a recording that takes next to no decoding."""
    folder.mkdir()
    for index, frame in enumerate(frames):
        cv2.imencode(".pgm", frame)[1].tofile(folder / f"{index}.pgm")
    return folder


def time_daemon(settings: Settings, source: Path, endpoint: str, seconds: float) -> Daemon:
    """Run `driver-monitor run` on this source, for this long after its first face."""
    command = [sys.executable, "-m", "driver_monitor", "run", "--loop", "--endpoint", endpoint]
    with Subscriber(endpoint, origins=["recording"], newest_only=False) as subscriber:
        started_s = time.monotonic()
        with subprocess.Popen(
            [*command, "--source", source],
            env=_environment(settings),
            stdout=subprocess.DEVNULL,
            stderr=subprocess.PIPE,
            text=True,
        ) as daemon:
            try:
                return _follow(partial(_next, subscriber, daemon), daemon.pid, started_s, seconds)
            finally:
                daemon.kill()


def _environment(settings: Settings) -> dict[str, str]:
    """The settings as variables, less the keys, which would shut the subscriber out."""
    variables = {name: text for name, text in os.environ.items() if not name.startswith("DM_")}
    for name, value in flatten(replace(settings, curve=CurveSettings()).as_dict()):
        if value is not None:
            variables[variable_name(name)] = value if isinstance(value, str) else json.dumps(value)
    return variables


def _next(subscriber: Subscriber, daemon: "subprocess.Popen[str]") -> DriverState:
    """The next message. A daemon that has ended is not waited for."""
    end_s = time.monotonic() + _SILENCE_S
    while daemon.poll() is None and time.monotonic() < end_s:
        with suppress(PublisherSilentError):
            return subscriber.receive()
    daemon.kill()
    raise MonitorError(f"the daemon failed: {daemon.communicate()[1]}")


def _follow(
    receive: Callable[[], DriverState], pid: int, started_s: float, seconds: float
) -> Daemon:
    while not (first := receive()).face:
        if time.monotonic() - started_s > _SILENCE_S:
            raise MonitorError("the daemon found no face: give footage that starts with one")
    first_s, cpu_ns, state, frames = time.monotonic(), _cpu_ns(pid), first, 0
    delays_ns: list[int] = []
    while time.monotonic() - first_s < seconds or not delays_ns:
        before = state
        while state.capture_ns in (None, before.capture_ns):  # A heartbeat is no frame.
            state = receive()
        frames += 1
        if state.face and before.face:
            delays_ns.append(time.monotonic_ns() - (state.capture_ns or 0))
    peak = re.findall(r"VmHWM:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())
    return Daemon(
        first_result_s=first_s - started_s,
        latency=Spread.of(delays_ns),
        fps=frames / (time.monotonic() - first_s),
        cpu_ms=(_cpu_ns(pid) - cpu_ns) / 1e6 / frames,
        peak_mb=int(peak[0]) / 1024,
    )


def _cpu_ns(pid: int) -> int:
    """Another process's CPU time, of all its threads."""
    return time.clock_gettime_ns(~pid << 3 | 2)  # The clock that clock_getcpuclockid(3) names.
