"""Decides between open and closed, from the pixels, the landmarks and the driver's own eyes."""

from typing import Literal

from driver_monitor.config import EyeSettings
from driver_monitor.face.eyes import EyeLook
from driver_monitor.face.measures import Measures

Verdict = Literal["open", "closed", "laughing", "unknown"]
"""`laughing` eyes are closed, but not in sleep."""

_TYPICAL_GAP = 0.3  # An open eye's, in eye widths, until the driver's own is known.
_NARROWEST_GAP = 0.12
_PRIOR_S, _MEMORY_S = 0.5, 30.0
_EVEN_OPENNESS = 0.7  # At this share of their open gap, the landmarks say nothing either way.
# A mouth with parted lips starts to laugh at the first width, and laughs fully at the second.
_SMILE_WIDTH, _LAUGH_WIDTH, _PARTED_LIPS = 0.92, 1.05, 0.07

# In log-odds of being closed, and chosen on validation faces.
_SURELY_OPEN = -3.0
_GAP_WEIGHT = 4.0
_HYSTERESIS = 0.5
_LAUGH_NARROWS = 3.5  # What a full laugh takes from the evidence of closure,
_LAUGH_EXCUSES = 10.0  # and what it then takes from the evidence of sleep.


def laughter(measures: Measures) -> float:
    """From 0 to 1, as the mouth is both wide and open, which it is not in sleep."""
    if measures.mouth_width <= _SMILE_WIDTH or measures.lip_gap <= _PARTED_LIPS:
        return 0.0
    return min((measures.mouth_width - _SMILE_WIDTH) / (_LAUGH_WIDTH - _SMILE_WIDTH), 1.0)


class Lids:
    """Keeps the gap between this driver's lids when they are open."""

    def __init__(self, settings: EyeSettings) -> None:
        self._open_gap = _TYPICAL_GAP
        self._threshold = settings.closed_log_odds
        self._learned_s = _PRIOR_S
        self._lean = 0.0  # Towards the last verdict.

    def update(self, step_s: float, look: EyeLook | None, measures: Measures | None) -> Verdict:
        """Take a frame."""
        if look is None or measures is None:
            self._lean = 0.0
            return "unknown"
        openness, laugh = measures.lid_gap / self._open_gap, laughter(measures)
        margin = (
            look.closed_log_odds
            + _GAP_WEIGHT * (_EVEN_OPENNESS - min(max(openness, 0.0), 1.0))
            - _LAUGH_NARROWS * laugh
            + self._lean
            - self._threshold
        )
        if margin > 0:
            self._lean = _HYSTERESIS
            if look.one_hidden:
                return "unknown"
            return "closed" if margin > _LAUGH_EXCUSES * laugh else "laughing"
        self._lean = -_HYSTERESIS
        # The pixels choose what is learned from, so the baseline cannot drag itself down.
        if look.closed_log_odds < _SURELY_OPEN and not laugh:
            self._learned_s = min(self._learned_s + step_s, _MEMORY_S)
            gap = max(measures.lid_gap, _NARROWEST_GAP)
            self._open_gap += (gap - self._open_gap) * min(step_s / self._learned_s, 1.0)
        return "open"
