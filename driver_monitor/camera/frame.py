"""What a source hands to the daemon."""

from typing import Literal, NamedTuple, Protocol

from driver_monitor.arrays import Grey


class Frame(NamedTuple):
    """A grey picture and the time at which it was taken."""

    pixels: Grey
    capture_ns: int


class Source(Protocol):
    """Frames as they happen, timed on the monotonic clock."""

    origin: Literal["camera", "recording"]
    dropped_frames: int
    laps: int  # Goes up with the frame at which a looped recording cuts back to its start.

    def next_frame(self, timeout_s: float) -> Frame | None:
        """The next frame, or None if none comes in time. Raises EOFError after the last one."""

    def close(self) -> None:
        """Let go of the device or the file."""
