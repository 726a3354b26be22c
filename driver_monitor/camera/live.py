"""A camera, read on its own thread so that only its newest frame is ever processed."""

import os
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Literal

import cv2

from driver_monitor.camera.frame import Frame
from driver_monitor.config import CameraSettings
from driver_monitor.errors import InputError

_REOPEN_S = 0.5
_CLOSE_S = 0.3


def open_v4l2(device: Path, settings: CameraSettings) -> cv2.VideoCapture:
    """Open a V4L2 camera, and ask for a size and a rate. It may grant others."""
    if not device.exists():
        raise InputError(f"there is no camera at {device}: plug it in, or try --source demo")
    if not os.access(device, os.R_OK | os.W_OK):
        raise InputError(f"no permission to use {device}: add this user to the group video")
    capture = cv2.VideoCapture(str(device), cv2.CAP_V4L2)
    capture.set(cv2.CAP_PROP_FRAME_WIDTH, settings.width)
    capture.set(cv2.CAP_PROP_FRAME_HEIGHT, settings.height)
    capture.set(cv2.CAP_PROP_FPS, settings.fps)
    if not capture.isOpened():
        raise InputError(
            f"{device} is busy or is no V4L2 camera: close what uses it, or change --source"
        )
    return capture


class LiveCamera:
    """A source that drops the frames which nobody took in time, and reopens after a failed read."""

    origin: Literal["camera", "recording"] = "camera"
    laps = 0

    def __init__(self, open_capture: Callable[[], cv2.VideoCapture]) -> None:
        self.dropped_frames = 0
        self._open = open_capture
        self._newest: Frame | None = None
        self._arrived = threading.Condition()
        self._closing = threading.Event()
        self._reader = threading.Thread(target=self._read, args=(open_capture(),), daemon=True)
        self._reader.start()

    def next_frame(self, timeout_s: float) -> Frame | None:
        """The newest frame that has not been handed over."""
        with self._arrived:
            frame = self._arrived.wait_for(lambda: self._newest, timeout_s)
            self._newest = None
        return frame and Frame(cv2.cvtColor(frame.pixels, cv2.COLOR_BGR2GRAY), frame.capture_ns)

    def close(self) -> None:
        """Stop reading. A read that hangs is left behind."""
        self._closing.set()
        self._reader.join(_CLOSE_S)

    def _read(self, capture: cv2.VideoCapture) -> None:
        while not self._closing.is_set():
            try:
                read, picture = capture.read()
            except cv2.error:  # A torn MJPEG frame, for one.
                read = False
            if read:
                with self._arrived:
                    self.dropped_frames += self._newest is not None
                    self._newest = Frame(picture, time.monotonic_ns())
                    self._arrived.notify()
            else:
                capture.release()
                if not self._closing.wait(_REOPEN_S):
                    with suppress(InputError):  # The daemon says `camera_lost` meanwhile.
                        capture = self._open()
        capture.release()
