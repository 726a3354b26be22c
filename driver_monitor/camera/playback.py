"""Plays a recording at its own rate, as if a camera took it now."""

import time
from collections.abc import Callable, Generator
from typing import Literal

from driver_monitor.camera.faults import Unlit
from driver_monitor.camera.frame import Frame
from driver_monitor.camera.pacing import Pacer


class Playback:
    """A source that gives every lit frame of a recording. If it falls behind, it slows down."""

    origin: Literal["camera", "recording"] = "recording"
    dropped_frames = 0

    def __init__(
        self,
        read: Callable[[], Generator[Frame, None, None]],
        *,
        loop: bool,
        drop_unlit: bool = True,
    ) -> None:
        self.laps = 0
        self._frames = self._repeated(read) if loop else read()
        is_unlit = Unlit()
        self._lit = (frame for frame in self._frames if not (drop_unlit and is_unlit(*frame)))
        self._pending: Frame | None = next(self._lit)  # A bad file fails here, before a start.
        self._pacer = Pacer()

    def next_frame(self, timeout_s: float) -> Frame | None:
        """The next frame, once it is due."""
        frame = self._pending = self._pending or next(self._lit, None)
        if frame is None:
            raise EOFError
        if not self._pacer.wait_for(frame.capture_ns, timeout_s):
            return None
        self._pending = None
        return Frame(frame.pixels, time.monotonic_ns())

    def close(self) -> None:
        """Close the recording."""
        self._frames.close()

    def _repeated(
        self, read: Callable[[], Generator[Frame, None, None]]
    ) -> Generator[Frame, None, None]:
        offset_ns, last_ns, step_ns = 0, 0, 10**9 // 30
        while True:
            for frame in read():
                time_ns = offset_ns + frame.capture_ns
                step_ns = time_ns - last_ns or step_ns
                last_ns = time_ns
                yield Frame(frame.pixels, last_ns)
            self.laps += last_ns > offset_ns  # One picture, shown again and again, has no cut.
            offset_ns = last_ns + step_ns
