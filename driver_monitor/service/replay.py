"""Plays the lines of `watch --json` or `analyze` as if they were happening now."""

import time
from collections import Counter
from collections.abc import Generator, Iterator
from functools import partial
from pathlib import Path

from msgspec.structs import asdict, replace

from driver_monitor.camera.pacing import Pacer
from driver_monitor.config import Settings
from driver_monitor.errors import InputError
from driver_monitor.messages.schema import (
    Attention,
    DriverState,
    Drowsiness,
    Events,
    Origin,
    Status,
)

_MAX_LINE = 2**16
_OWN_STATUSES = "starting", "stopped"  # A replay has one of each, at its own ends.
_LEAD_IN_NS = 300 * 10**6  # libzmq's subscribers try to connect every 100 to 200 ms.


class _Line(DriverState, kw_only=True):
    """A message. Only `analyze` adds a frame, and its `publish_ns` says nothing of the drive."""

    frame: int | None = None

    def follows(self, last: "_Line") -> bool:
        """Whether both are of one recording. Each recording counts its frames from 0."""
        starts_again = self.frame is not None and self.frame <= (last.frame or 0)
        return self.run_id == last.run_id and not starts_again

    @property
    def time_ns(self) -> int:
        is_live = self.frame is None and self.publish_ns
        return self.publish_ns if is_live else self.capture_ns or 0


class Replay:
    """A feed that needs no camera and no model. It reads the file as it goes."""

    origin: Origin = "replay"

    def __init__(self, path: Path, settings: Settings) -> None:
        self.dropped_frames = 0
        self._with_emotion = settings.emotion.enabled
        self._timed = _timeline(path, round(1e9 / settings.camera.fps), loop=settings.loop)
        self._pending: tuple[int, _Line] | None = next(self._timed)  # A bad file fails here.
        self._last = DriverState(status="starting")
        self._pacer = Pacer()
        self._pacer.wait_for(-_LEAD_IN_NS, 0)

    def next_state(self, timeout_s: float) -> DriverState | None:
        """The next line's state, once it is due."""
        self._pending = self._pending or next(self._timed, None)
        if self._pending is None:
            raise EOFError
        time_ns, line = self._pending
        if not self._pacer.wait_for(time_ns, timeout_s):
            return None
        fields = asdict(line)
        fields["capture_ns"] = None if line.capture_ns is None else time.monotonic_ns()
        if not self._with_emotion:
            fields["emotion"] = None
        self._pending, self._last = None, DriverState.of(**fields)
        self.dropped_frames = line.health.dropped_frames
        return self._last

    def without_frame(self, status: Status) -> DriverState:
        """The state before, after and in a gap of the recording: any alarm is held."""
        drowsiness, attention = self._last.drowsiness, self._last.attention
        sleepy = drowsiness.level not in ("alert", "unknown")
        distracted = attention.level == "distracted"
        return DriverState(
            status=status,
            drowsiness=Drowsiness(level=drowsiness.level if sleepy else "unknown", held=sleepy),
            attention=Attention(
                level="distracted" if distracted else "unknown",
                held=distracted,
                calibration=attention.calibration,
            ),
            events=self._last.events,
        )

    def close(self) -> None:
        """Close the file."""
        self._timed.close()


def _timeline(path: Path, step_ns: int, *, loop: bool) -> Generator[tuple[int, _Line], None, None]:
    """Each line with its time from the first. Laps, runs and recordings join into one run."""
    time_ns = -step_ns
    totals: Counter[str] = Counter()
    while True:
        last: _Line | None = None
        for line in _read(path):
            follows = last and line.follows(last)
            gap_ns = line.time_ns - last.time_ns if last and follows else 0
            time_ns += gap_ns if gap_ns > 0 else step_ns
            counts = Counter(asdict(line.events))
            if not follows:  # An excerpt starts with totals from before it, which count only once.
                highest = counts if totals else Counter()
            totals, highest, last = totals + (counts - highest), highest | counts, line
            if line.status not in _OWN_STATUSES:
                yield time_ns, replace(line, events=Events(**totals))
        if not loop:
            return


def _read(path: Path) -> Iterator[_Line]:
    found = False
    try:
        with path.open(encoding="utf-8-sig", errors="replace") as file:
            for number, text in enumerate(iter(partial(file.readline, _MAX_LINE), ""), 1):
                if text.strip():
                    line = _parse(text, f"line {number} of {path}")
                    found |= line.status not in _OWN_STATUSES
                    yield line
    except OSError as error:
        raise InputError(f"cannot read {path} ({error.strerror}): check --replay") from error
    if not found:
        raise InputError(f"{path} holds no messages to play: record some with watch --json")


def _parse(text: str, where: str) -> _Line:
    try:
        return _Line.from_json(text)
    except ValueError as error:
        raise InputError(
            f"{where} is not a message ({error}): give the UTF-8 output of watch --json or "
            "analyze, or see driver-monitor schema"
        ) from None
