"""A source's first moments, for the commands that only try it."""

import time
from collections.abc import Iterator
from contextlib import suppress

from driver_monitor.camera.frame import Frame, Source
from driver_monitor.camera.live import FIRST_FRAME_S
from driver_monitor.errors import InputError

_POLL_S = 0.1  # A camera's fault is raised only when a wait ends.


def refuse(fault: InputError) -> None:
    """Given to `open_source`, it ends the excerpt at the source's first fault."""
    raise fault


def first_frames(source: Source, seconds: float) -> Iterator[Frame]:
    """The frames for this long from the first, or none if a camera does not start."""
    end_s, started = time.monotonic() + FIRST_FRAME_S, False
    with suppress(EOFError):
        while time.monotonic() < end_s:
            if frame := source.next_frame(_POLL_S):
                if not started:
                    end_s, started = time.monotonic() + seconds, True
                yield frame
