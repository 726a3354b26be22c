"""Runs the real daemon in a process of its own, and measures it as its subscriber."""

import os
import re
import subprocess
import sys
import time
from collections.abc import Mapping, Sequence
from pathlib import Path

import cv2

from driver_monitor.arrays import Grey
from driver_monitor.bench.report import Daemon, Spread
from driver_monitor.errors import MonitorError
from driver_monitor.messages.client import PublisherSilentError, Subscriber

_SILENCE_S = 60.0  # Enough for a cold start from an SD card.


def write_plain(frames: Sequence[Grey], folder: Path) -> Path:
    """The frames as a recording that takes next to no decoding."""
    folder.mkdir()
    for index, frame in enumerate(frames):
        cv2.imencode(".pgm", frame)[1].tofile(folder / f"{index}.pgm")
    return folder


def time_daemon(
    arguments: Sequence[str | Path], variables: Mapping[str, str], endpoint: str, seconds: float
) -> Daemon:
    """Run `driver-monitor run` with these arguments, for this long after its first face."""
    command = [sys.executable, "-m", "driver_monitor", "run", "--loop", "--endpoint", endpoint]
    with Subscriber(endpoint, origins=["recording"], newest_only=False) as subscriber:
        started_s = time.monotonic()
        with subprocess.Popen(
            [*command, *arguments],
            env={**os.environ, **variables},
            stdout=subprocess.DEVNULL,
            stderr=subprocess.PIPE,
            text=True,
        ) as daemon:
            try:
                return _follow(subscriber, daemon.pid, started_s, seconds)
            except PublisherSilentError as error:
                daemon.kill()
                raise MonitorError(f"the daemon failed: {daemon.communicate()[1]}") from error
            finally:
                daemon.kill()


def _follow(subscriber: Subscriber, pid: int, started_s: float, seconds: float) -> Daemon:
    while not (first := subscriber.receive(_SILENCE_S)).face:
        if time.monotonic() - started_s > _SILENCE_S:
            raise MonitorError("the daemon found no face: give footage that starts with one")
    first_s, cpu_ns, state = time.monotonic(), _cpu_ns(pid), first
    delays_ns: list[int] = []
    while time.monotonic() - first_s < seconds or not delays_ns:
        before, state = state, subscriber.receive(_SILENCE_S)
        if state.face and before.face and state.capture_ns not in (None, before.capture_ns):
            delays_ns.append(time.monotonic_ns() - (state.capture_ns or 0))
    peak = re.findall(r"VmHWM:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())
    return Daemon(
        first_result_s=first_s - started_s,
        latency=Spread.of(delays_ns),
        fps=(state.seq - first.seq) / (time.monotonic() - first_s),
        cpu_ms=(_cpu_ns(pid) - cpu_ns) / 1e6 / (state.seq - first.seq),
        peak_mb=int(peak[0]) / 1024,
    )


def _cpu_ns(pid: int) -> int:
    """Another process's CPU time, of all its threads."""
    return time.clock_gettime_ns(~pid << 3 | 2)  # The clock that clock_getcpuclockid(3) names.
