"""Decides between open and closed, from the pixels, the landmarks and the driver's own eyes."""

from driver_monitor.config import EyeSettings
from driver_monitor.face.eyes import EyeLook
from driver_monitor.face.measures import Measures

_TYPICAL_GAP = 0.3  # An open eye's, in eye widths, until the driver's own is known.
_NARROWEST_GAP = 0.12
_PRIOR_S, _MEMORY_S = 0.5, 30.0
_SURELY_OPEN = -3.0  # In log-odds of being closed, as are the next three.
_GAP_WEIGHT = 6.0
_LAUGH_ALLOWANCE = 3.0
_HYSTERESIS = 0.5
_LAUGH_WIDTH, _LAUGH_GAP = 0.93, 0.07


def is_laughing(measures: Measures) -> bool:
    """Whether the mouth is both wide and open, which it never is in sleep."""
    return measures.mouth_width > _LAUGH_WIDTH and measures.lip_gap > _LAUGH_GAP


class Lids:
    """Keeps the gap between this driver's lids when they are open."""

    def __init__(self, settings: EyeSettings) -> None:
        self.open_gap = _TYPICAL_GAP
        self._threshold = settings.closed_log_odds
        self._learned_s = _PRIOR_S
        self._closed: bool | None = None

    def update(self, step_s: float, look: EyeLook | None, measures: Measures | None) -> bool | None:
        """Whether the eyes are closed, or None if that cannot be told."""
        if look is None or measures is None:
            self._closed = None
            return None
        openness = min(max(measures.lid_gap / self.open_gap, 0.0), 1.0)
        log_odds = look.closed_log_odds + _GAP_WEIGHT * (0.5 - openness)
        if is_laughing(measures):
            log_odds -= _LAUGH_ALLOWANCE
        elif look.closed_log_odds < _SURELY_OPEN and log_odds < self._threshold:
            # The pixels choose what is learned from, so the baseline cannot drag itself down.
            self._learned_s = min(self._learned_s + step_s, _MEMORY_S)
            gap = max(measures.lid_gap, _NARROWEST_GAP)
            self.open_gap += (gap - self.open_gap) * min(step_s / self._learned_s, 1.0)
        if self._closed is not None:
            log_odds += _HYSTERESIS if self._closed else -_HYSTERESIS
        closed = log_odds > self._threshold
        self._closed = None if closed and look.one_hidden else closed
        return self._closed
