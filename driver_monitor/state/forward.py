"""Learns where the road is: the direction in which the head has lately spent the most time."""

import math
from dataclasses import dataclass

from driver_monitor.config import AttentionSettings

_RADIUS_DEG = 15.0  # Wider than the pose's noise, and narrower than the least glance away.
_MAX_HABITS = 6
_MEMORY = 3.0  # The time constant of forgetting, in units of `relearn_s`.


@dataclass(slots=True, eq=False)
class _Habit:
    direction: complex
    weight_s: float = 0.0


class Forward:
    """Directions are yaw + i × pitch, in degrees.

    Each habitual direction has its own mean, so a look elsewhere does not pull on the road's.
    """

    def __init__(self, settings: AttentionSettings) -> None:
        fixed = settings.forward_deg
        self.direction = complex(*fixed) if fixed else None
        self.progress = 1.0 if fixed else 0.0
        self._fixed = bool(fixed)
        self._memory_s = _MEMORY * settings.relearn_s
        self._first_weight_s = self._weight_after(settings.calibration_s)
        self._rival_weight_s = self._weight_after(settings.relearn_s)
        self._habits: list[_Habit] = []
        self._road: _Habit | None = None

    def _weight_after(self, steady_s: float) -> float:
        return -self._memory_s * math.expm1(-steady_s / self._memory_s)

    def learn(self, step_s: float, direction: complex) -> bool:
        """Count a step in which the head pointed this way. True if this makes it the road."""
        if self._fixed or not step_s:
            return False
        before = self._road
        gain_s = self._weight_after(step_s)
        kept = 1 - gain_s / self._memory_s
        habit, nearest_deg = None, _RADIUS_DEG
        for other in self._habits:
            other.weight_s *= kept
            distance_deg = abs(other.direction - direction)
            if other is self._road and distance_deg < _RADIUS_DEG:
                distance_deg = 0.0  # Or a habit beside the road's would split its weight.
            if distance_deg < nearest_deg:
                habit, nearest_deg = other, distance_deg
        habit = habit or self._new_habit(direction)
        habit.weight_s += gain_s
        habit.direction += (direction - habit.direction) * gain_s / habit.weight_s
        if self._road is None:
            self.progress = min(max(self.progress, habit.weight_s / self._first_weight_s), 1.0)
            if self.progress > 1 - 1e-6:
                self._road, self.progress = habit, 1.0
        elif habit.weight_s > max(self._road.weight_s, self._rival_weight_s):
            self._road = habit
        if self._road:
            self.direction = self._road.direction
        return self._road is not before

    def _new_habit(self, direction: complex) -> _Habit:
        if len(self._habits) == _MAX_HABITS:
            others = (habit for habit in self._habits if habit is not self._road)
            self._habits.remove(min(others, key=lambda habit: habit.weight_s))
        self._habits.append(_Habit(direction))
        return self._habits[-1]
