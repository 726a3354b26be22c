"""A camera, read on its own thread so that only its newest frame is ever processed."""

import threading
import time
from collections.abc import Callable
from contextlib import closing
from typing import Literal, Protocol

from driver_monitor.arrays import Grey
from driver_monitor.camera.faults import Repeats, Unlit
from driver_monitor.camera.frame import Frame
from driver_monitor.errors import InputError, Report

_READ_S = 0.1
_CLOSE_S = 0.3
_SILENT_S = 1.0
FIRST_FRAME_S = 8.0  # Argus and libcamera take seconds to start.
_FIRST_RETRY_S, _LAST_RETRY_S = 0.125, 2.0
_HEALTHY_S = 5.0  # A camera that fails sooner than this is not retried any sooner.


class Stream(Protocol):
    """An open camera. It raises `InputError` when it cannot be opened, or can give no more."""

    def read(self, timeout_s: float) -> Grey | None:
        """The next frame, which is the caller's to keep, or None if none comes in time."""

    def close(self) -> None:
        """Let go of the camera."""


class LiveCamera:
    """A source that drops the frames which nobody took in time, and reopens after any fault.

    Each fault goes to `report`, on the camera's thread. A camera that cannot be opened at first is
    one too if `wait` is set, and is raised otherwise.
    """

    origin: Literal["camera", "recording"] = "camera"
    laps = 0

    def __init__(
        self,
        open_stream: Callable[[], Stream],
        report: Report,
        *,
        wait: bool = False,
        drop_unlit: bool = True,
    ) -> None:
        self.dropped_frames = 0
        self._open, self._report, self._drop_unlit = open_stream, report, drop_unlit
        self._is_repeat = Repeats()  # It outlives a stream, since reopening may not thaw a camera.
        self._retry_s = _FIRST_RETRY_S
        self._newest: Frame | None = None
        self._crash: Exception | None = None
        self._arrived = threading.Condition(threading.Lock())
        self._closing = threading.Event()
        first = None if wait else open_stream()
        self._reader = threading.Thread(target=self._keep_reading, args=(first,), daemon=True)
        self._reader.start()

    def next_frame(self, timeout_s: float) -> Frame | None:
        """The newest frame that has not been handed over."""
        with self._arrived:
            if self._newest is None:
                self._arrived.wait(timeout_s)
            frame, self._newest = self._newest, None
        if self._crash:
            raise self._crash
        return frame

    def close(self) -> None:
        """Stop reading. A call that hangs in the kernel is left behind."""
        self._closing.set()
        self._reader.join(_CLOSE_S)

    def _keep_reading(self, stream: Stream | None) -> None:
        try:
            while True:
                try:
                    with closing(stream or self._open()) as stream:
                        self._read(stream)
                except InputError as fault:
                    self._report(fault)
                if self._closing.wait(self._retry_s):
                    return
                stream, self._retry_s = None, min(2 * self._retry_s, _LAST_RETRY_S)
        except Exception as error:  # A daemon without this thread must not look alive.
            self._crash = error

    def _read(self, stream: Stream) -> None:
        is_unlit, repeating = Unlit(), False
        opened_s = time.monotonic()
        deadline_s = opened_s + FIRST_FRAME_S
        while not self._closing.is_set():
            pixels = stream.read(_READ_S)
            now_ns = time.monotonic_ns()
            now_s = now_ns / 1e9
            if pixels is not None and not (repeating := self._is_repeat(pixels)):
                deadline_s = now_s + _SILENT_S
                if now_s - opened_s > _HEALTHY_S:
                    self._retry_s = _FIRST_RETRY_S
                if not (self._drop_unlit and is_unlit(pixels, now_ns)):
                    self._hand_over(Frame(pixels, now_ns))
            elif now_s > deadline_s:
                symptom = "repeats one frame" if repeating else "gives no frames"
                raise InputError(f"the camera {symptom}: check its cable, power and settings")

    def _hand_over(self, frame: Frame) -> None:
        with self._arrived:
            self.dropped_frames += self._newest is not None
            self._newest = frame
            self._arrived.notify()
