"""The daemon's log: single lines on standard error, which the journal times and names."""

import os
import sys
import threading
import time
from collections import deque
from contextlib import suppress

_BURST, _WINDOW_S = 10, 60.0
_WARNING, _INFO = 4, 6  # syslog's levels.


class Journal:
    """Logs a lasting fault once, and at most ten lines a minute. Any thread may call it."""

    def __init__(self) -> None:
        self._with_levels = _is_journal()
        self._lock = threading.Lock()
        self._times_s: deque[float] = deque(maxlen=_BURST)
        self._said: deque[str] = deque(maxlen=_BURST)
        self._left_out = 0

    def warning(self, problem: object) -> None:
        """Log a fault."""
        self._write(_WARNING, " ".join(str(problem).splitlines()))

    def info(self, text: str) -> None:
        """Log a recovery, after which each fault is news again."""
        with self._lock:
            self._said.clear()
        self._write(_INFO, text)

    def _write(self, level: int, text: str) -> None:
        now_s = time.monotonic()
        with self._lock:
            if text in self._said:
                return
            if len(self._times_s) == _BURST and now_s - self._times_s[0] < _WINDOW_S:
                self._left_out += 1
                return
            self._times_s.append(now_s)
            ending = f" ({self._left_out} earlier lines left out)" if self._left_out else ""
            self._said.append(text)
            self._left_out = 0
        opening = f"<{level}>" if self._with_levels else "driver-monitor: "
        with suppress(OSError):  # A full disk or a closed terminal must not stop the monitor.
            sys.stderr.write(f"{opening}{text}{ending}\n")


def _is_journal() -> bool:
    """The variable alone says nothing, since a terminal started by systemd passes it on."""
    status = os.fstat(sys.stderr.fileno())
    return os.environ.get("JOURNAL_STREAM") == f"{status.st_dev}:{status.st_ino}"
