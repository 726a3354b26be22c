"""The loop from a source to the socket."""

import math
import threading
import time
from collections.abc import Callable
from typing import TYPE_CHECKING, Protocol

from driver_monitor.messages.schema import DriverState, Origin, Status
from driver_monitor.messages.stamper import Stamper

if TYPE_CHECKING:
    from driver_monitor.camera.frame import Source
    from driver_monitor.monitor import Monitor

_HEARTBEAT_S = 0.25
_LOST_S = 0.75  # Longer than the slowest camera's interval.

Listener = Callable[[DriverState], None]


class Sender(Protocol):
    """Where the messages go: a `Publisher`, or whatever stands in for one."""

    def send(self, state: DriverState) -> None:
        """Take a stamped state."""


class Feed(Protocol):
    """States as they happen."""

    @property
    def origin(self) -> Origin:
        """Where they come from."""

    @property
    def dropped_frames(self) -> int:
        """How many frames were skipped for a newer one."""

    def next_state(self, timeout_s: float) -> DriverState | None:
        """The next state, or None if none comes in time. Raises EOFError after the last one."""

    def without_frame(self, status: Status) -> DriverState:
        """The state while no frames come."""


def serve(
    source: "Source",
    monitor: "Monitor",
    publisher: Sender,
    stop: threading.Event,
    on_publish: Listener | None = None,
) -> None:
    """Publish a state for each frame, and a heartbeat without one, until the source ends."""
    publish_feed(_Processed(source, monitor), publisher, stop, on_publish)


def publish_feed(
    feed: Feed, publisher: Sender, stop: threading.Event, on_publish: Listener | None = None
) -> None:
    """Publish `starting`, the feed's states with heartbeats between them, and `stopped`."""
    stamper = Stamper(feed.origin)

    def publish(state: DriverState) -> None:
        publisher.send(stamper.stamp(state, feed.dropped_frames))
        if on_publish:
            on_publish(state)

    publish(state := feed.without_frame("starting"))
    lost_at_s = time.monotonic() + _LOST_S
    try:
        while not stop.is_set():
            left_s = math.inf if state.status == "camera_lost" else lost_at_s - time.monotonic()
            if fresh := feed.next_state(min(max(left_s, 0.0), _HEARTBEAT_S)):
                # From the capture, so that a slow board reports a loss as soon as a fast one.
                state = fresh
                lost_at_s = (fresh.capture_ns or time.monotonic_ns()) / 1e9 + _LOST_S
            elif time.monotonic() >= lost_at_s:
                state = feed.without_frame("camera_lost")
            publish(state)
    except EOFError:
        pass
    finally:
        publish(feed.without_frame("stopped"))


class _Processed:
    """The feed of a source's frames through a monitor."""

    def __init__(self, source: "Source", monitor: "Monitor") -> None:
        self._source, self._monitor, self._laps = source, monitor, source.laps
        self.origin: Origin = source.origin
        self.dropped_frames = 0

    def next_state(self, timeout_s: float) -> DriverState | None:
        self._monitor.catch_up()  # The last state is published, and the next frame is not due.
        source = self._source
        if (frame := source.next_frame(timeout_s)) is None:
            return None
        self.dropped_frames = source.dropped_frames
        if source.laps != self._laps:
            self._laps = source.laps
            self._monitor.interrupt()
        return self._monitor.process(*frame)

    def without_frame(self, status: Status) -> DriverState:
        return self._monitor.without_frame(status)
