"""Notices frames that are repeated, unlit or blocked."""

import numpy as np

from driver_monitor.arrays import Grey
from driver_monitor.camera.picture import is_featureless, sample

_FLAT_LEVELS = 8  # Black or white, clipped so that no noise is left.

_FLASH_RATIO = 1.33  # With less, daylight shows the face in the unlit frames too.
_FLASH_LEVELS = 3.0  # In grey levels, so that noise in the dark is no flash.
_MAX_UNLIT = 5  # Every third frame is lit, and one of those may be lost.
_MAX_UNLIT_NS = 350 * 10**6

_BLOCKED_NS = 1500 * 10**6  # Longer than a hand or the wheel takes to pass.
_LOOK_NS = 200 * 10**6


class Repeats:
    """A sensor's noise makes each frame differ, so one that equals the last is not a new one."""

    def __init__(self) -> None:
        self._last: Grey | None = None
        self._sample = b""

    def __call__(self, pixels: Grey) -> bool:
        """Whether this frame repeats the last. A covered lens may give equal frames in earnest."""
        last, last_sample = self._last, self._sample
        self._last, self._sample = pixels, sample(pixels).tobytes()
        return (
            last is not None
            and self._sample == last_sample
            and not (np.ptp(sample(pixels)) <= _FLAT_LEVELS and is_featureless(pixels))
            and np.array_equal(pixels, last)
        )


class Unlit:
    """Picks out the dark frames between an emitter's flashes.

    Only a frame soon after a sudden rise can be one. So a fall alone, as into a tunnel, costs no
    frame, and each flash sets the measure afresh.
    """

    def __init__(self) -> None:
        self._last = self._flash = 0.0
        self._flash_ns = self._since_flash = 0

    def __call__(self, pixels: Grey, capture_ns: int) -> bool:
        """Whether to drop this frame."""
        points = sample(pixels)
        brightness = int(points.sum()) / points.size
        flashed, self._last = _outshines(brightness, self._last), brightness
        if flashed:
            self._flash, self._flash_ns, self._since_flash = brightness, capture_ns, 0
            return False
        self._since_flash += 1
        return (
            self._since_flash <= _MAX_UNLIT
            and capture_ns - self._flash_ns <= _MAX_UNLIT_NS
            and _outshines(self._flash, brightness)
        )


def _outshines(brightness: float, other: float) -> bool:
    return brightness > _FLASH_RATIO * other + _FLASH_LEVELS


class Blockage:
    """Times how long the frames have held neither a face nor anything else."""

    def __init__(self) -> None:
        self.clear()

    def clear(self) -> None:
        """Take a frame with a face, which shows that the lens is free however dark it is."""
        self._since_ns: int | None = None
        self._due_ns: int | None = None

    def update(self, pixels: Grey, capture_ns: int) -> bool:
        """Take a frame without a face, and say whether the camera is blocked."""
        if self._due_ns is None or capture_ns >= self._due_ns:
            self._due_ns = capture_ns + _LOOK_NS
            if not is_featureless(pixels):
                self._since_ns = None
            elif self._since_ns is None:
                self._since_ns = capture_ns
        return self._since_ns is not None and capture_ns - self._since_ns >= _BLOCKED_NS
