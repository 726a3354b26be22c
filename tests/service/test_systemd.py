"""The daemon's side of systemd's protocol, and the unit. `make test-vm` runs the two together."""

import os
import shutil
import signal
import socket
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest

from driver_monitor.model_file import SHIPPED
from driver_monitor.service.journal import Journal
from tests.support import command, scene, started, write_image

UNITS = Path(__file__).parents[2] / "systemd"
needs_systemd = pytest.mark.skipif(not shutil.which("systemd-analyze"), reason="needs systemd")


@pytest.fixture
def manager(runtime, monkeypatch):
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as manager:
        manager.bind(f"{runtime}/notify")
        manager.settimeout(30)
        monkeypatch.setenv("NOTIFY_SOCKET", f"{runtime}/notify")
        monkeypatch.setenv("WATCHDOG_USEC", "1000000")
        yield manager


def heard_until(manager, line):
    lines = []
    while line not in lines:
        lines += manager.recv(4096).decode().splitlines()
    return lines


def test_it_is_ready_without_a_camera_and_goes_on_feeding_the_watchdog(manager, endpoint):
    with started("run", "--source", "97", "--endpoint", endpoint) as daemon:
        heard_until(manager, "READY=1")
        assert Path(endpoint.removeprefix("ipc://")).stat().st_mode & 0o777 == 0o660
        heard_until(manager, "STATUS=the camera is lost")
        assert [manager.recv(4096) for _ in range(2)] == [b"WATCHDOG=1"] * 2
        daemon.send_signal(signal.SIGTERM)
        assert "READY=1" not in heard_until(manager, "STOPPING=1")
        assert daemon.wait(10) == 0


def test_a_loop_that_hangs_starves_the_watchdog(manager, endpoint, tmp_path):
    write_image(tmp_path / "1.png", scene())
    os.mkfifo(tmp_path / "2.png")  # Reading it never ends.
    with started("run", "--source", tmp_path, "--endpoint", endpoint):
        heard_until(manager, "STATUS=the camera works")
        manager.settimeout(1)
        with pytest.raises(TimeoutError):
            manager.recv(4096)


def test_models_that_load_and_fail_the_self_test_are_never_ready(manager, tmp_path, monkeypatch):
    with np.load(SHIPPED / "verifier.npz") as arrays:
        np.savez(tmp_path / "blind.npz", **{**arrays, "output": -np.abs(arrays["output"])})
    monkeypatch.setenv("DM_FACE__VERIFIER", str(tmp_path / "blind.npz"))
    result = command("run", "--source", "demo")
    assert (result.returncode, "self-test failed" in result.stderr) == (1, True)
    manager.setblocking(False)
    with pytest.raises(BlockingIOError):
        manager.recv(4096)


def test_the_log_leaves_out_repeats_and_floods_and_marks_levels(capfd, monkeypatch):
    status = os.fstat(sys.stderr.fileno())
    monkeypatch.setenv("JOURNAL_STREAM", f"{status.st_dev}:{status.st_ino}")
    journal = Journal()
    for number in range(100):
        journal.warning(f"fault\n{number // 2}")
    assert capfd.readouterr().err.splitlines() == [f"<4>fault {number}" for number in range(10)]
    later_s = time.monotonic() + 61
    monkeypatch.setattr(time, "monotonic", lambda: later_s)
    journal.info("better")
    assert capfd.readouterr().err == "<6>better (80 earlier lines left out)\n"


def analyze(*arguments):
    return subprocess.run(["systemd-analyze", *arguments], capture_output=True, text=True)


@needs_systemd
@pytest.mark.parametrize("drop_in", [None, *sorted(path.name for path in UNITS.glob("drop-ins/*"))])
def test_the_unit_is_valid_with_each_drop_in(tmp_path, drop_in):
    text = (UNITS / "driver-monitor.service").read_text()
    unit = tmp_path / "driver-monitor.service"
    unit.write_text(text.replace("/opt/driver-monitor/current/bin/driver-monitor", sys.executable))
    if drop_in:
        Path(f"{unit}.d").mkdir()
        shutil.copy(UNITS / "drop-ins" / drop_in, f"{unit}.d")
    result = analyze("verify", "--man=no", unit)
    assert (result.returncode, result.stdout + result.stderr) == (0, "")


@needs_systemd
def test_the_plain_unit_is_exposed_by_2_or_less():
    result = analyze(
        "security", "--offline=yes", "--threshold=20", UNITS / "driver-monitor.service"
    )
    assert result.returncode == 0, result.stdout + result.stderr
