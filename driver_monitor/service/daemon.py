"""The loop from a source to the socket."""

import signal
import threading
import time

from driver_monitor.camera.frame import Source
from driver_monitor.messages.publisher import Publisher
from driver_monitor.messages.schema import DriverState
from driver_monitor.messages.stamper import Stamper
from driver_monitor.monitor import Monitor

_HEARTBEAT_S = 0.4
_LOST_S = 0.7
_FIRST_FRAME_S = 3.0  # Cameras take a while to start streaming.


def stop_on_signals() -> threading.Event:
    """An event that SIGTERM and SIGINT set."""
    stop = threading.Event()
    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, lambda *_: stop.set())
    return stop


def serve(source: Source, monitor: Monitor, publisher: Publisher, stop: threading.Event) -> None:
    """Publish a state for each frame, and a heartbeat without one, until the source ends."""
    stamper = Stamper(source.origin)

    def publish(state: DriverState) -> None:
        publisher.send(stamper.stamp(state, source.dropped_frames))

    publish(state := monitor.without_frame("starting"))
    laps = source.laps
    lost_at_s = time.monotonic() + _FIRST_FRAME_S
    try:
        while not stop.is_set():
            if frame := source.next_frame(_HEARTBEAT_S):
                if source.laps != laps:
                    laps = source.laps
                    monitor.interrupt()
                state = monitor.process(*frame)
                lost_at_s = time.monotonic() + _LOST_S
            elif time.monotonic() >= lost_at_s:
                state = monitor.without_frame("camera_lost")
            publish(state)
    except EOFError:
        pass
    finally:
        publish(monitor.without_frame("stopped"))
