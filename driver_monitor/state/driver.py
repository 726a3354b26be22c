"""The driver's state, as a function of capture times and observations alone."""

from typing import Any

from driver_monitor.config import Settings
from driver_monitor.face.observation import Observation
from driver_monitor.state.attention import AttentionWatch
from driver_monitor.state.drowsiness import DrowsinessWatch
from driver_monitor.state.lids import Lids
from driver_monitor.state.likeness import Likeness
from driver_monitor.state.timers import reached

_SWAP_S = 1.0  # Nobody changes seats in less.
_EYE_STATES = {False: "open", True: "closed", None: "unknown"}


class Driver:
    """Turns capture times into steps that can be trusted, and hands each frame to the watches."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._lids = Lids(settings.eyes)
        self._likeness = Likeness(settings.stream.min_likeness)
        self._drowsiness = DrowsinessWatch(settings.drowsiness)
        self._attention = AttentionWatch(settings.attention)
        self._seen: Observation | None = None
        self._last_s: float | None = None
        self._absent_s = 0.0
        self._interrupted = True

    def forget(self) -> None:
        """Drop the baselines, since this may be someone else. Alarms and totals stay."""
        self._lids = Lids(self._settings.eyes)
        self._likeness.forget()
        self._drowsiness.forget()
        self._attention.forget()

    def interrupt(self) -> None:
        """Break the timers, since nobody knows what happens until the next frame."""
        self._seen, self._interrupted = None, True
        self._drowsiness.interrupt()
        self._attention.interrupt()

    def update(self, time_s: float, seen: Observation | None) -> None:
        """Take a frame, with None if it shows no head."""
        stream = self._settings.stream
        step_s = 0.0 if self._last_s is None else time_s - self._last_s
        if not 0 <= step_s <= stream.max_gap_s:
            self.interrupt()
        if self._seen is None:
            self._absent_s += max(step_s, 0.0)
            if reached(self._absent_s, stream.forget_s):
                self._likeness.forget()  # Whether or not anyone comes back.
                if seen:
                    self.forget()
            elif seen and reached(self._absent_s, _SWAP_S):
                self._likeness.doubt()
        if self._interrupted:
            step_s = 0.0
        self._seen, self._last_s, self._interrupted = seen, time_s, False
        pose, measures, look, portrait = seen or (None, None, None, None)
        if seen:
            self._absent_s = 0.0
        eyes = self._lids.update(step_s, look, measures)
        # Open eyes on the road always look much alike. A mistake must not cost a driver `drowsy`.
        compare = eyes == "open" and self._attention.faces_road and not self._drowsiness.drowsy
        if self._likeness.is_another(step_s, portrait if compare else None):
            self.forget()
        self._drowsiness.update(step_s, eyes, measures, in_sight=seen is not None)
        asleep = eyes == "closed" or self._drowsiness.asleep
        self._attention.update(step_s, pose, awake=not asleep, eyes_read=eyes != "unknown")

    @property
    def alarm(self) -> bool:
        """Whether the driver is asleep or distracted, as far as is known."""
        return self._drowsiness.asleep or self._attention.level == "distracted"

    def report(self) -> dict[str, Any]:
        """The message's fields from `head` to `events`."""
        drowsiness, attention, seen = self._drowsiness, self._attention, self._seen
        # Rounding by hand is several times as quick as `round` with digits.
        fields: dict[str, Any] = {
            "drowsiness": {
                "level": drowsiness.level,
                "held": drowsiness.held,
                "yawning": drowsiness.yawning,
            },
            "attention": {
                "level": attention.level,
                "held": attention.held,
                "away_s": round(attention.away_s * 1000) / 1000,
                "calibration": int(attention.forward.progress * 100) / 100,
            },
            "events": {
                "microsleeps": drowsiness.microsleeps,
                "yawns": drowsiness.yawns,
                "distractions": attention.distractions,
            },
        }
        if seen:
            yaw_deg, pitch_deg, roll_deg = seen.pose
            fields["head"] = {
                "yaw_deg": round(yaw_deg * 10) / 10,
                "pitch_deg": round(pitch_deg * 10) / 10,
                "roll_deg": round(roll_deg * 10) / 10,
            }
        if seen and seen.measures:
            fields["eyes"] = {
                "state": _EYE_STATES[drowsiness.closed],
                "closed_s": round(drowsiness.closed_s * 1000) / 1000,
                "perclos": round(drowsiness.perclos * 1000) / 1000,
                "blinks_per_min": drowsiness.blinks.count,
            }
        return fields
