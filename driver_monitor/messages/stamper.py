"""Gives each state of one run its number, its times and its health."""

import os
import time
from collections import deque

from driver_monitor.messages.schema import DriverState, Health, Origin

_RATE_WINDOW_NS = 10**9


class Stamper:
    """Fills in the fields that `Monitor` cannot know."""

    def __init__(self, origin: Origin) -> None:
        self._origin = origin
        self._run_id = os.urandom(4).hex()
        self._seq = 0
        self._captures_ns: deque[int] = deque()

    def stamp(self, state: DriverState, dropped_frames: int = 0) -> DriverState:
        """The same state, changed in place so that it is ready to send now."""
        state.run_id, state.seq, state.origin = self._run_id, self._seq, self._origin
        state.health = Health(self._rate(state.capture_ns), dropped_frames)
        state.publish_ns, state.unix_ms = time.monotonic_ns(), time.time_ns() // 10**6
        self._seq += 1
        return state

    def _rate(self, capture_ns: int | None) -> float:
        """Frames processed a second, over about the last second of capture time."""
        captures = self._captures_ns
        if capture_ns is None or (captures and capture_ns < captures[-1]):
            captures.clear()
        if capture_ns is not None and not (captures and capture_ns == captures[-1]):
            captures.append(capture_ns)
        if len(captures) < 2:
            return 0.0
        while len(captures) > 2 and captures[-1] - captures[0] > _RATE_WINDOW_NS:
            captures.popleft()
        return round((len(captures) - 1) * 1e10 / (captures[-1] - captures[0])) / 10
