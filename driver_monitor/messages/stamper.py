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
        self._health = Health()
        self._captures_ns: deque[int] = deque()

    def stamp(self, state: DriverState, dropped_frames: int = 0) -> DriverState:
        """The same state, changed in place so that it is ready to send now."""
        fps, health = self._rate(state.capture_ns), self._health
        if fps != health.fps or dropped_frames != health.dropped_frames:
            health = self._health = Health(fps=fps, dropped_frames=dropped_frames)
        vars(state).update(  # Pydantic's assignment is slower, and checks no more.
            run_id=self._run_id,
            seq=self._seq,
            origin=self._origin,
            publish_ns=time.monotonic_ns(),
            unix_ms=time.time_ns() // 10**6,
            health=health,
        )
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
