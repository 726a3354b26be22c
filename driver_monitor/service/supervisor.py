"""Tells systemd and the journal how the daemon is doing, as sd_notify(3) describes."""

import os
import socket
from contextlib import suppress

from driver_monitor.messages.schema import DriverState
from driver_monitor.service.journal import Journal

_FEEDS_PER_PERIOD = 5
# Only the camera's health is logged. What the driver does is nobody's record.
_WORKING = "the camera works"
_CONDITIONS = {
    "starting": "waiting for the first frame",
    "camera_lost": "the camera is lost",
    "camera_blocked": "the camera is blocked",
    "stopped": "stopping",
}


class Supervisor:
    """Hears of each message that is sent, so the watchdog is fed only while messages go out."""

    def __init__(self, journal: Journal) -> None:
        self._journal = journal
        # Taken out, so that a camera program cannot speak for the daemon.
        self._address = os.environ.pop("NOTIFY_SOCKET", "")
        if self._address.startswith("@"):
            self._address = "\0" + self._address[1:]
        period_ns = 1000 * int(os.environ.pop("WATCHDOG_USEC", 0))
        self._feed_every_ns, self._fed_ns = period_ns // _FEEDS_PER_PERIOD, 0
        self._condition, self._faulty = "", False

    def on_publish(self, state: DriverState) -> None:
        """Take a stamped message. The first one, `starting`, shows that the daemon is ready."""
        if self._feed_every_ns and state.publish_ns - self._fed_ns >= self._feed_every_ns:
            self._fed_ns = state.publish_ns
            self._notify("WATCHDOG=1")
        condition = _CONDITIONS.get(state.status, _WORKING)
        if condition == self._condition:
            return
        news = (
            "STOPPING=1\n" if state.status == "stopped" else "" if self._condition else "READY=1\n"
        )
        self._notify(f"{news}STATUS={condition}")
        self._condition = condition
        if state.status in ("camera_lost", "camera_blocked"):
            self._faulty = True
            self._journal.warning(condition)
        elif self._faulty and condition == _WORKING:
            self._faulty = False
            self._journal.info(f"{condition} again")

    def _notify(self, text: str) -> None:
        if self._address:
            with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as sender, suppress(OSError):
                sender.settimeout(0.1)  # A busy systemd must not hold the messages up for long.
                sender.sendto(text.encode(), self._address)
