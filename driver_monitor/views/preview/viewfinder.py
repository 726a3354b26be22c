"""Holds the newest frame with its state, in memory only."""

import base64
import json

import cv2

from driver_monitor.arrays import Grey
from driver_monitor.config import Settings
from driver_monitor.messages.schema import DriverState
from driver_monitor.monitor import Monitor
from driver_monitor.views.annotation import draw_face, with_landmarks
from driver_monitor.views.preview.advice import Adviser

_PICTURE_PX = 800, 600
_QUALITY = cv2.IMWRITE_JPEG_QUALITY, 80


class Viewfinder(Monitor):
    """Stands in for both the monitor and the publisher in the daemon's loop."""

    def __init__(self, settings: Settings) -> None:
        super().__init__(with_landmarks(settings))
        self.problem = ""  # The source's last, which is shown while there is no picture.
        self._adviser = Adviser(settings.face.min_size)
        self._pixels: Grey | None = None
        self._shown: tuple[DriverState, Grey | None, list[str]]
        self._shown = DriverState(status="starting"), None, []

    def process(self, frame: Grey, capture_ns: int) -> DriverState:
        """As `Monitor.process`, keeping the frame until the next."""
        self._pixels = frame
        return super().process(frame, capture_ns)

    def send(self, state: DriverState) -> None:
        """Take the state of the last frame, or of none."""
        pixels = None if state.capture_ns is None else self._pixels
        self._shown = state, pixels, self._adviser.update(state, pixels)

    def snapshot(self) -> bytes:
        """What the page shows, as JSON. Any thread may call it, and it alone draws."""
        state, pixels, advice = self._shown
        picture = None
        if pixels is not None:
            drawn = self._orientation.upright(draw_face(pixels, state, _PICTURE_PX))
            jpeg = cv2.imencode(".jpg", drawn, _QUALITY)[1]
            picture = f"data:image/jpeg;base64,{base64.b64encode(jpeg.tobytes()).decode()}"
        elif self.problem:
            advice = [*advice, self.problem]
        shown = {"state": state.as_dict(), "picture": picture, "advice": advice}
        return json.dumps(shown).encode()
