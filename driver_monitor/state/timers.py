"""Timers that run on the time between frames, and so keep the same time at any frame rate.

What a frame shows is taken to last until the next frame.
"""

from collections import deque

_ROUNDING_S = 1e-4  # Thirty steps of a thirtieth make a second, whatever their last digits.
_UNSEEN_S = 0.5  # The tracker needs up to 0.2 s to find a face again.
_MISREAD_SHARE = 0.3  # A brief break under this share of the stretch before it is a misreading.


def reached(elapsed_s: float, limit_s: float) -> bool:
    """Whether a sum of steps has come to a limit."""
    return elapsed_s >= limit_s - _ROUNDING_S


class Spell:
    """How long something has been so. A brief break or lack of evidence at most pauses it."""

    def __init__(self, break_s: float) -> None:
        self._break_s = break_s
        self.end()

    def end(self) -> None:
        """Start from nothing."""
        self.holds: bool | None = None
        self.length_s = 0.0
        self.over_s = 0.0  # For how long it has been seen not to be so.
        self._unseen_s = self._unbroken_s = 0.0

    def update(self, step_s: float, holds: bool | None) -> float:
        """Take a frame, with None if it does not say. Gives the length of a spell that ends."""
        ended_s = 0.0
        if self.holds:
            self.length_s += step_s
            self._unbroken_s += step_s
        elif self.holds is None:
            self._unseen_s += step_s
            if reached(self._unseen_s, _UNSEEN_S):
                self.length_s = self.over_s = 0.0
        else:
            # On a slow camera, one misread frame is as long as a break.
            misread = holds and not self.over_s and step_s < _MISREAD_SHARE * self.length_s
            self.over_s += step_s
            if self.length_s and reached(self.over_s, self._break_s) and not misread:
                ended_s, self.length_s = self.length_s, 0.0
        if holds is not None:
            self._unseen_s = 0.0
        if holds and self.over_s:
            if self.length_s and self.over_s < _MISREAD_SHARE * self._unbroken_s:
                self.length_s += self.over_s
            self.over_s = self._unbroken_s = 0.0
        self.holds = holds
        return ended_s


class Window:
    """For how much of the recent past something was so. Each stretch is stored once."""

    def __init__(self, span_s: float) -> None:
        self.total_s = 0.0
        self._span_s = span_s
        self._now_s = 0.0
        self._stretches: deque[list[float]] = deque()  # Each one's start and end.

    def add(self, step_s: float, was_so: bool | None) -> None:
        """Move on by a step."""
        stretches, before_s = self._stretches, self._now_s
        self._now_s = now_s = before_s + step_s
        if was_so:
            self.total_s += step_s
            if stretches and stretches[-1][1] == before_s:
                stretches[-1][1] = now_s
            else:
                stretches.append([before_s, now_s])
        edge_s = now_s - self._span_s
        while stretches and (oldest := stretches[0])[0] < edge_s:
            if oldest[1] > edge_s:
                self.total_s -= edge_s - oldest[0]
                oldest[0] = edge_s
            else:
                stretches.popleft()
                self.total_s = self.total_s - (oldest[1] - oldest[0]) if stretches else 0.0


class Tally:
    """How often something happened in the recent past."""

    def __init__(self, span_s: float) -> None:
        self.count = 0
        self._span_s = span_s
        self._now_s = 0.0
        self._times_s: deque[float] = deque()

    def add(self, step_s: float, happened: bool) -> None:
        """Move on by a step."""
        self._now_s += step_s
        times_s = self._times_s
        if happened:
            times_s.append(self._now_s)
        while times_s and self._now_s - times_s[0] >= self._span_s - _ROUNDING_S:
            times_s.popleft()
        self.count = len(times_s)
