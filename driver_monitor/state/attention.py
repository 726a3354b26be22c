"""From the head's direction to a level of attention."""

import math

from driver_monitor.config import AttentionSettings
from driver_monitor.face.pose import Pose
from driver_monitor.messages.schema import AttentionLevel
from driver_monitor.state.forward import Forward
from driver_monitor.state.timers import Spell, Window, reached

_RELEASE = 0.8  # A glance ends at this share of the angle that starts it.
_GLANCE_BREAK_S = 0.2  # Too short to take in the road.
_TRAIL_S = 0.2  # How far back a turn is measured, and how far ahead it is carried on.
_MID_TURN = 0.5  # The least share of the limit at which a face can be lost to a turn.


class AttentionWatch:
    """An alarm is raised by a head that is turned away, and only a forward one clears it."""

    def __init__(self, settings: AttentionSettings) -> None:
        self.distractions = 0
        self._settings = settings
        self._distracted = False
        self._glance = Spell(_GLANCE_BREAK_S)
        self._former: complex | None = None  # The road, as it was before `forget`.
        self.forward = Forward(settings)
        self.forget()

    def forget(self) -> None:
        """Start afresh for another driver. An alarm stays until a forward face is seen."""
        if self.forward.direction is not None:
            self._former = self.forward.direction
        self.forward = Forward(self._settings)
        self._away = Window(self._settings.short_window_s)
        self._short_counted = False
        self.interrupt()

    def interrupt(self) -> None:
        """End whatever was being timed."""
        self._glance.end()
        self._head: complex | None = None
        self._trail = 0j

    def update(self, step_s: float, pose: Pose | None, *, awake: bool, eyes_read: bool) -> None:
        """Take a frame. A head with closed eyes says nothing of where the road is."""
        glance = self._glance
        self._away.add(step_s, glance.holds)
        road = self.forward.direction
        if pose is None:
            away = True if glance.holds or self._lost_in_a_turn(road) else None
            self._head = None
        else:
            head = complex(pose.yaw_deg, pose.pitch_deg)
            kept = 0.0 if self._head is None else math.exp(-step_s / _TRAIL_S)
            self._head, self._trail = head, head + kept * (self._trail - head)
            # Behind sunglasses, a head that hangs may be asleep.
            if awake and (eyes_read or not self._hangs(head)) and self._learn(step_s, head):
                # The glances so far were measured from the wrong direction.
                self._away = Window(self._settings.short_window_s)
            away = self._is_away(head)
        glance.update(step_s, away)
        if away:
            self._judge_glance()
        elif self._distracted and away is False and reached(glance.over_s, self._settings.return_s):
            self._distracted = False

    def _learn(self, step_s: float, head: complex) -> bool:
        """Under an alarm, it takes as long to replace the former road as to replace a known one."""
        former = self._former if self.forward.direction is None else None
        if self._distracted and former is not None and self._excess(head - former) > 1:
            step_s *= min(self._settings.calibration_s / self._settings.relearn_s, 1)
        return self.forward.learn(step_s, head)

    def _hangs(self, head: complex) -> bool:
        road = self.forward.direction
        if road is None and self._distracted:
            road = self._former
        return road is not None and road.imag - head.imag > _RELEASE * self._settings.down_deg

    def _is_away(self, head: complex) -> bool | None:
        if (road := self.forward.direction) is not None:
            return self._excess(head - road) > (_RELEASE if self._glance.holds else 1)
        # While the road is learned again, the former one is good enough to clear an alarm.
        if self._former is not None and self._excess(head - self._former) <= _RELEASE:
            return False
        return None

    def _excess(self, offset: complex) -> float:
        """How far a direction is from the road, where 1 is the limit."""
        settings = self._settings
        pitch_limit_deg = settings.up_deg if offset.imag > 0 else settings.down_deg
        return max(abs(offset.real) / settings.yaw_deg, abs(offset.imag) / pitch_limit_deg)

    def _lost_in_a_turn(self, road: complex | None) -> bool:
        """Whether the head, as last seen, was about to pass the limit."""
        if road is None or self._head is None:
            return False
        offset = self._head - road
        return (
            self._excess(offset) > _MID_TURN and self._excess(offset + self._head - self._trail) > 1
        )

    def _judge_glance(self) -> None:
        long = reached(self._glance.length_s, self._settings.long_s)
        short = reached(self._away.total_s, self._settings.short_s)
        if (long or short) and not self._distracted:
            self._distracted = True
            # Each glance of a busy half minute sounds the alarm, but together they are one event.
            self.distractions += long or not self._short_counted
        self._short_counted = short

    @property
    def faces_road(self) -> bool:
        """Whether the head is near the road's direction, or that is not known yet."""
        road, head = self.forward.direction, self._head
        return road is None or (head is not None and self._excess(head - road) <= _RELEASE)

    @property
    def away_s(self) -> float:
        """For how long the head has been turned away, if it is."""
        return self._glance.length_s if self._glance.holds else 0.0

    @property
    def level(self) -> AttentionLevel:
        """The level now."""
        if self._distracted:
            return "distracted"
        return "unknown" if self._head is None or self.forward.direction is None else "attentive"

    @property
    def held(self) -> bool:
        """Whether an alarm stands without a head, or a road, to back it."""
        return self._distracted and (self._head is None or self.forward.direction is None)
