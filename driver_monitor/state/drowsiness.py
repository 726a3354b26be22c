"""From closures and yawns to a level of drowsiness."""

from driver_monitor.config import DrowsinessSettings
from driver_monitor.face.measures import Measures
from driver_monitor.messages.schema import DrowsinessLevel
from driver_monitor.state.lids import Verdict, laughter
from driver_monitor.state.timers import Spell, Tally, Window, reached

_ASLEEP: tuple[DrowsinessLevel, ...] = ("microsleep", "sleep", "unresponsive")
_RELEASE = 0.75  # A yawn and a high PERCLOS each end at this share of the value that starts them.
_YAWN_BREAK_S = 0.1  # Shorter than the gap between two syllables.
_PLAIN_LAUGHTER = 0.25
_LONGEST_LAUGH_S = 10.0  # Eyes that stay shut for longer belong to a sleeper who seems to smile.
_NOD_SHARE = 0.5  # Of a microsleep, which makes it longer than a blink.
_EXCUSE_S = 0.3  # One misread mouth must not put off an alarm.


class DrowsinessWatch:
    """An alarm is raised by closed eyes, and only open ones clear it."""

    def __init__(self, settings: DrowsinessSettings) -> None:
        self.microsleeps = self.yawns = 0
        self._settings = settings
        self._limits_s = settings.microsleep_s, settings.sleep_s, settings.unresponsive_s
        self._depth = 0  # How many of the limits have been passed since the driver last woke.
        self.drowsy = False
        self._closure = Spell(settings.reopen_s)
        self._doze = Spell(settings.reopen_s)  # A closure without laughter.
        self._gape = Spell(_YAWN_BREAK_S)
        self._excuse = Spell(_YAWN_BREAK_S)  # A yawn or a laugh.
        self.forget()

    def forget(self) -> None:
        """Start afresh for another driver. An alarm stays until open eyes are seen."""
        self._dozing = Window(self._settings.perclos_window_s)
        self._read = Window(self._settings.perclos_window_s)
        self._recent_yawns = Tally(self._settings.yawn_window_s)
        self.blinks = Tally(60.0)
        self.interrupt()

    def interrupt(self) -> None:
        """End whatever was being timed."""
        for spell in (self._closure, self._doze, self._gape, self._excuse):
            spell.end()
        self.yawning = self._excused = self._seen_open = False
        self._nod_s: float | None = None  # None until the head is out of sight.

    def update(
        self, step_s: float, eyes: Verdict, measures: Measures | None, *, in_sight: bool
    ) -> None:
        """Take a frame, which has a head `in_sight` or not."""
        settings = self._settings
        closed = None if eyes == "unknown" else eyes != "open"
        self._dozing.add(step_s, self._doze.holds)
        self._read.add(step_s, self._doze.holds is not None)
        ended_s = self._closure.update(step_s, closed)
        self.blinks.add(step_s, ended_s > 0 and not reached(ended_s, settings.microsleep_s))
        laughing = eyes == "laughing" and not reached(self._closure.length_s, _LONGEST_LAUGH_S)
        self._doze.update(step_s, closed and not laughing)
        self._follow_mouth(step_s, measures)
        self._follow_nod(step_s, in_sight)
        if self._doze.holds:
            self._deepen()
        elif closed is False:
            self._seen_open = True
            if reached(self._closure.over_s, settings.wake_s):
                self._depth, self.drowsy = 0, self._is_tired()
            elif not self.drowsy:
                self.drowsy = self._is_tired()

    def _deepen(self) -> None:
        length_s = self._doze.length_s
        # Yawns and laughs shut the eyes. A sleeper's mouth may hang open too, so they excuse only
        # the first level.
        excuse = bool(self._excuse.holds) and reached(self._excuse.length_s, _EXCUSE_S)
        self._excused = excuse or (length_s > 0 and self._excused)
        depth = sum(reached(length_s, limit_s) for limit_s in self._limits_s)
        if depth > self._excused:
            self._reach(depth)

    def _follow_nod(self, step_s: float, in_sight: bool) -> None:
        """Eyes that leave the picture shut are taken to stay so, as far as the first level."""
        limit_s, shut_s = self._settings.microsleep_s, self._doze.length_s
        if in_sight:
            self._nod_s = None
        elif self._nod_s is None:
            nods = reached(shut_s, _NOD_SHARE * limit_s) and not self._excused
            self._nod_s = shut_s if nods else 0.0
        elif self._nod_s:
            self._nod_s += step_s
        if self._nod_s and reached(self._nod_s, limit_s):
            self._reach(1)

    def _reach(self, depth: int) -> None:
        self.microsleeps += not self._depth
        self._depth = max(self._depth, depth)

    def _follow_mouth(self, step_s: float, measures: Measures | None) -> None:
        gape, was_yawning = self._gape, self.yawning
        wide = self._settings.yawn_gap * (_RELEASE if gape.length_s else 1)
        gape.update(step_s, measures.lip_gap >= wide if measures else None)
        self._excuse.update(
            step_s, measures and (gape.holds or laughter(measures) >= _PLAIN_LAUGHTER)
        )
        self.yawning = reached(gape.length_s, self._settings.yawn_s)
        began = self.yawning and not was_yawning
        self.yawns += began
        self._recent_yawns.add(step_s, began)

    def _is_tired(self) -> bool:
        settings = self._settings
        if self._recent_yawns.count >= settings.yawns:
            return True
        if self.drowsy:
            return self.perclos >= _RELEASE * settings.perclos
        # A few seconds of eyes would make one slow blink look like a trend.
        enough = reached(self._read.total_s, settings.perclos_window_s / 2)
        return enough and self.perclos >= settings.perclos

    @property
    def asleep(self) -> bool:
        """Whether the level is `microsleep` or worse."""
        return self._depth > 0

    @property
    def closed(self) -> bool | None:
        """What the last frame showed."""
        return self._closure.holds

    @property
    def closed_s(self) -> float:
        """For how long the eyes have been closed, if they are."""
        return self._closure.length_s if self._closure.holds else 0.0

    @property
    def perclos(self) -> float:
        """The share of closed eyes in that part of the window in which they were read."""
        read_s = self._read.total_s
        return min(max(self._dozing.total_s / read_s, 0.0), 1.0) if read_s > 0 else 0.0

    @property
    def level(self) -> DrowsinessLevel:
        """The level now."""
        if self._depth:
            return _ASLEEP[self._depth - 1]
        if self.drowsy:
            return "drowsy"
        return "alert" if self._seen_open and self._closure.holds is not None else "unknown"

    @property
    def held(self) -> bool:
        """Whether an alarm stands without eyes to back it."""
        return self._closure.holds is None and (self.asleep or self.drowsy)
