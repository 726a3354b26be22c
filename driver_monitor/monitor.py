"""The pipeline: a grey frame goes in, and the driver's state comes out."""

from typing import Any

import numpy as np

from driver_monitor.arrays import Grey
from driver_monitor.camera.faults import Blockage
from driver_monitor.camera.orientation import Orientation
from driver_monitor.config import Settings
from driver_monitor.errors import InputError
from driver_monitor.expression.emotions import EMOTIONS
from driver_monitor.expression.loading import load_classifier
from driver_monitor.face.finder import Face, Finder
from driver_monitor.face.observation import Observer
from driver_monitor.face.reliability import is_readable
from driver_monitor.face.tracker import Tracker
from driver_monitor.messages.schema import DriverState, Status
from driver_monitor.self_test import known_face, self_test_failed
from driver_monitor.state.driver import Driver
from driver_monitor.state.smoothing import EmotionSmoother

MAX_SIDE_PX = 16384


class Monitor:
    """Reads one driver. It has no clock, socket or thread. Call it from one thread at a time.

    It turns off OpenCV's thread pool for the whole process, and its use of IPP: see `Finder`.
    """

    def __init__(self, settings: Settings | None = None) -> None:
        self._settings = settings = settings or Settings()
        self._classifier = load_classifier(settings) if settings.emotion.enabled else None
        self._finder = Finder(settings.face)  # Second, to reuse the memory that unpacking took.
        self._observe = Observer(settings, self._finder)
        self._orientation = Orientation(settings.camera)
        self._last_shape: tuple[int, ...]
        self._last_ns: int
        self._seat_changes: int
        self.reset()

    def self_test(self) -> None:
        """Run every model on a known face, and raise `MonitorError` if one fails. It resets."""
        self.reset()
        state = self._state(*known_face(self._finder), 0)
        self.reset()
        if state.status != "ok":
            raise self_test_failed("the face cannot be read")

    def reset(self) -> None:
        """Forget all earlier frames, with their alarms and their totals."""
        self._driver = Driver(self._settings)
        self._restart((0, 0))

    def interrupt(self) -> None:
        """Say that the next frame does not follow from the last. Alarms and totals stay."""
        self._driver.interrupt()

    def process(self, frame: Grey, capture_ns: int) -> DriverState:
        """The state at the next frame of a stream: uint8, shape (height, width).

        A frame of another size, or from an earlier time, interrupts the stream. Unless the time is
        only a little earlier, or an alarm stands, the face is searched for again. Another
        recording needs `reset`.
        """
        frame, capture_ns = self._upright(frame), int(capture_ns)  # An unsigned one would wrap.
        back_s, max_gap_s = (self._last_ns - capture_ns) / 1e9, self._settings.stream.max_gap_s
        alarm = self._driver.alarm  # A new search could hand it to a passenger.
        if frame.shape != self._last_shape or (back_s > max_gap_s and not alarm):
            self._restart(frame.shape)
        elif back_s > 0:
            self._restart_timers()
        self._last_ns = capture_ns
        face = self._tracker.update(frame, capture_ns / 1e9, alarm=alarm)
        if self._tracker.seat.changes != self._seat_changes:
            self._seat_changes = self._tracker.seat.changes
            self._smoother.reset()
            self._driver.forget()
        return self._state(face, frame, capture_ns)

    def catch_up(self) -> None:
        """Do now what the last frame left for later, so that the next one need not wait for it.

        It is optional, and changes no state that `process` gives.
        """
        self._tracker.catch_up()

    def process_still(self, image: Grey) -> DriverState:
        """The state in a picture that has nothing to do with any other. It resets the monitor."""
        image = self._upright(image)
        self.reset()
        state = self._state(self._finder.largest(image), image, 0)
        self.reset()
        return state

    def without_frame(self, status: Status) -> DriverState:
        """The state while no frames come. It interrupts the stream, and holds any alarm."""
        self.interrupt()
        return DriverState.of(status=status, **self._driver.report())

    def _upright(self, frame: Grey) -> Grey:
        _check(frame)
        return self._orientation.upright(frame)

    def _restart(self, shape: tuple[int, ...]) -> None:
        self._tracker = Tracker(self._finder, self._settings.face.hold_s)
        self._last_shape, self._last_ns, self._seat_changes = shape, 0, 0
        self._restart_timers()

    def _restart_timers(self) -> None:
        emotion = self._settings.emotion
        self._smoother = EmotionSmoother(emotion.smoothing_s, emotion.switch_margin)
        self._blockage = Blockage()
        self.interrupt()

    def _state(self, face: Face | None, frame: Grey, capture_ns: int) -> DriverState:
        time_s = capture_ns / 1e9
        if face is None:
            self._driver.update(time_s, None)
            blocked = self._blockage.update(frame, capture_ns)
            status: Status = "camera_blocked" if blocked else "no_face"
            return DriverState.of(status=status, capture_ns=capture_ns, **self._driver.report())
        self._blockage.clear()
        readable = is_readable(face)
        self._driver.update(time_s, self._observe(face, readable=readable))
        return DriverState.of(
            status="ok" if readable else "unreliable",
            capture_ns=capture_ns,
            face=self._reading(face, frame.shape),
            emotion=self._emotion(face, time_s) if readable else None,
            **self._driver.report(),
        )

    def _reading(self, face: Face, shape: tuple[int, ...]) -> Any:
        box = self._orientation.source_box(face.placement.box(shape), shape)
        reading: dict[str, Any] = {"box": box, "quality": round(face.quality * 1000) / 1000}
        if self._settings.face.publish_landmarks:
            points = self._orientation.source_points(face.landmarks, shape).tolist()
            reading["landmarks"] = [(round(z.real, 1), round(z.imag, 1)) for z in points]
        return reading

    def _emotion(self, face: Face, time_s: float) -> Any:
        if self._classifier is None:
            return None
        probabilities = self._classifier.read(face).tolist()
        smoothed, label = self._smoother.update(probabilities, time_s)
        return {
            "classifier": self._settings.classifier,
            "label": EMOTIONS[label],
            "probabilities": dict(zip(EMOTIONS, probabilities, strict=True)),
            "smoothed": dict(zip(EMOTIONS, smoothed, strict=True)),
        }


def _check(frame: Grey) -> None:
    if not isinstance(frame, np.ndarray) or frame.ndim != 2 or frame.dtype != np.uint8:
        raise InputError("a frame must be a uint8 array of shape (height, width): make it grey")
    if not frame.size or max(frame.shape) > MAX_SIDE_PX:
        height, width = frame.shape
        raise InputError(f"a frame is {width}×{height}: keep each side from 1 to {MAX_SIDE_PX} px")
