"""Steadies the emotion over time."""

import math
from collections.abc import Sequence

from driver_monitor.state.timers import reached

_FORGET_S = 1.0  # After a gap this long, the last reading says nothing about the next.


class EmotionSmoother:
    """An exponential filter on capture time, and a label that yields only to a lasting lead."""

    def __init__(self, time_constant_s: float, switch_margin: float) -> None:
        self._time_constant_s = time_constant_s
        self._switch_margin = switch_margin
        self.reset()

    def reset(self) -> None:
        """Start afresh, for another face."""
        self._last: tuple[Sequence[float], int, float] | None = None
        self._behind_since_s: float | None = None

    def update(self, probabilities: Sequence[float], time_s: float) -> tuple[Sequence[float], int]:
        """The smoothed probabilities, and the label's index."""
        smoothed, label = probabilities, None
        if self._last and (step_s := time_s - self._last[2]) <= _FORGET_S:
            before, label, _ = self._last
            kept = math.exp(-step_s / self._time_constant_s) if self._time_constant_s else 0.0
            smoothed = [new + kept * (old - new) for old, new in zip(before, smoothed, strict=True)]
        leader = smoothed.index(max(smoothed))
        if label is not None and smoothed[leader] <= smoothed[label] + self._switch_margin:
            self._behind_since_s = None
        elif label is None or self._behind_for_long(time_s):
            label, self._behind_since_s = leader, None
        self._last = smoothed, label, time_s
        return smoothed, label

    def _behind_for_long(self, time_s: float) -> bool:
        if self._behind_since_s is None:
            self._behind_since_s = time_s
        return reached(time_s - self._behind_since_s, self._time_constant_s)
