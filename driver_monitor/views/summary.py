"""What a report says of a recording, in memory that does not grow with its length."""

import heapq
from collections import Counter, defaultdict
from typing import NamedTuple

from driver_monitor.messages.schema import DriverState
from driver_monitor.views.palette import NO_READING

MAX_COLUMNS = 800
MAX_EPISODES = 200

ALARMS = ("unresponsive", "sleep", "microsleep", "distracted", "drowsy")  # The gravest first.
_CLOSURES = ALARMS[:3]
_RANKS = {name: -index for index, name in enumerate((*ALARMS, "yawn", NO_READING))}
_MIN_EPISODE_S = 1.0  # For an expression or a lack of readings. Alarms and yawns always count.
_FIRST_COLUMN_S = 0.01

Seconds = defaultdict[tuple[str, str], float]
"""The time spent in each value of each track."""


class Reading(NamedTuple):
    """What the tracks show at one moment."""

    picture: str = "no frames"
    emotion: str = "unknown"
    eyes: str = "unknown"
    drowsiness: str = "unknown"
    attention: str = "unknown"
    yawning: bool = False

    @classmethod
    def of(cls, state: DriverState) -> "Reading":
        """A state's words, without its numbers."""
        return cls(
            "read" if state.status == "ok" else state.status.replace("_", " "),
            state.emotion.label if state.emotion else "unknown",
            state.eyes.state if state.eyes else "unknown",
            state.drowsiness.level,
            state.attention.level,
            state.drowsiness.yawning,
        )

    def held(self) -> "Reading":
        """What is left of this one while no frames come: its alarms."""
        drowsiness, attention = (
            level if level in ALARMS else "unknown" for level in (self.drowsiness, self.attention)
        )
        return Reading(drowsiness=drowsiness, attention=attention)

    def happenings(self) -> set[str]:
        """The names of the episodes that this moment is part of."""
        names = {self.emotion, self.drowsiness, self.attention}
        names |= {"yawn"} if self.yawning else set()
        names |= {NO_READING} if self.picture != "read" else set()
        return names - {"neutral", "alert", "attentive", "unknown"}


class Episode(NamedTuple):
    """A stretch of one alarm or expression. The greater of two is the more worth listing."""

    gravity: int
    length_s: float
    start_s: float
    name: str


class Summary:
    """Each frame lasts until the next, except across a gap, which counts as time without frames."""

    def __init__(self, fps: float, max_gap_s: float) -> None:
        self.frames = 0
        self.length_s = 0.0
        self.totals: Seconds = defaultdict(float)
        self.columns: list[Seconds] = []
        self.column_s = _FIRST_COLUMN_S
        self.episodes: list[Episode] = []  # The greatest ones, as a heap.
        self.episode_counts: Counter[str] = Counter()
        self._step_s = 1 / fps
        self._max_step_s = max(max_gap_s, 1.5 / fps)
        self._frame_end_s = 0.0
        self._reading = Reading()  # Since `length_s`.
        self._open: dict[str, tuple[float, str]] = {}  # Each kind's start and gravest name.

    def add(self, state: DriverState) -> None:
        """Take the next frame."""
        time_s = (state.capture_ns or 0) / 1e9
        if time_s - self._frame_end_s + self._step_s > self._max_step_s:
            self._change(self._frame_end_s, self._reading.held())
        self._change(time_s, Reading.of(state))
        self._frame_end_s = time_s + self._step_s
        self.frames += 1

    def finish(self) -> None:
        """End the last frame, and the episodes that it is part of."""
        self._change(self._frame_end_s, Reading())
        self._follow_episodes(set())

    def _change(self, time_s: float, reading: Reading) -> None:
        if reading != self._reading:
            if time_s > self.length_s:
                self._follow_episodes(self._reading.happenings())
                self._extend(time_s)
            self._reading = reading

    def _extend(self, end_s: float) -> None:
        while end_s >= self.column_s * MAX_COLUMNS:
            self._halve_columns()
        start_s, width_s = self.length_s, self.column_s
        keys = list(zip(Reading._fields[:-1], self._reading[:-1], strict=True))
        first, last = int(start_s / width_s), int(end_s / width_s)
        self.columns += [defaultdict(float) for _ in range(last + 1 - len(self.columns))]
        for index in range(first, last + 1):
            part_s = min(end_s, (index + 1) * width_s) - max(start_s, index * width_s)
            for key in keys if part_s > 1e-9 else ():
                self.columns[index][key] += part_s
        for key in keys:
            self.totals[key] += end_s - start_s
        self.length_s = end_s

    def _halve_columns(self) -> None:
        for left, right in zip(self.columns[::2], self.columns[1::2], strict=False):
            for key, part_s in right.items():
                left[key] += part_s
        self.columns, self.column_s = self.columns[::2], 2 * self.column_s

    def _follow_episodes(self, names: set[str]) -> None:
        """Eyes that stay closed raise one level after another, and that is one episode."""
        kinds = {"closure" if name in _CLOSURES else name: name for name in names}
        for kind in self._open.keys() - kinds.keys():
            self._record(*self._open.pop(kind))
        for kind, name in kinds.items():
            start_s, so_far = self._open.get(kind, (self.length_s, name))
            self._open[kind] = start_s, max(name, so_far, key=gravity)

    def _record(self, start_s: float, name: str) -> None:
        length_s = round(self.length_s - start_s, 6)
        if length_s >= _MIN_EPISODE_S or name in (*ALARMS, "yawn"):
            self.episode_counts[name] += 1
            heapq.heappush(self.episodes, Episode(gravity(name), length_s, start_s, name))
            if len(self.episodes) > MAX_EPISODES:
                heapq.heappop(self.episodes)


def gravity(name: str) -> int:
    """Highest for the worst alarm, and lowest for an expression."""
    return _RANKS.get(name, -len(_RANKS))
