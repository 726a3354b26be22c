"""Keeps a recording to its own rate."""

import time

_MAX_LATE_NS = 100 * 10**6


class Pacer:
    """Ties a recording's times to the clock. If its user falls behind, the recording slows down."""

    def __init__(self) -> None:
        self._start_ns: int | None = None

    def wait_for(self, time_ns: int, timeout_s: float) -> bool:
        """Sleep until a time of the recording, and say whether that came within the timeout."""
        now_ns = time.monotonic_ns()
        if self._start_ns is None or self._start_ns + time_ns < now_ns - _MAX_LATE_NS:
            self._start_ns = now_ns - time_ns
        wait_s = (self._start_ns + time_ns - now_ns) / 1e9
        if wait_s > 0:
            time.sleep(min(wait_s, timeout_s))
        return wait_s <= timeout_s
