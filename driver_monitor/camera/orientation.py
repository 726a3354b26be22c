"""Sets the picture of a turned or mirrored camera upright, and takes results back."""

import cv2
import numpy as np

from driver_monitor.arrays import Grey, Points
from driver_monitor.config import CameraSettings

Box = tuple[int, int, int, int]


class Orientation:
    """Every turn by right angles, mirrored or not, is a transposition and then two flips."""

    def __init__(self, settings: CameraSettings) -> None:
        self._transposes = settings.rotation_deg in (90, 270)
        self._flips_x = (settings.rotation_deg in (90, 180)) != settings.mirrored
        self._flips_y = settings.rotation_deg in (180, 270)

    def upright(self, pixels: Grey) -> Grey:
        """The picture as someone who faces the driver would see it."""
        if self._transposes:
            pixels = cv2.transpose(pixels)
        if self._flips_x or self._flips_y:
            code = -1 if self._flips_x and self._flips_y else int(self._flips_x)
            pixels = cv2.flip(pixels, code, pixels if self._transposes else None)
        return pixels

    def source_box(self, box: Box, shape: tuple[int, ...]) -> Box:
        """A box in an upright picture of this shape, in the source's pixels."""
        x, y, width, height = box
        x = shape[1] - x - width if self._flips_x else x
        y = shape[0] - y - height if self._flips_y else y
        return (y, x, height, width) if self._transposes else (x, y, width, height)

    def source_points(self, points: Points, shape: tuple[int, ...]) -> Points:
        """Points of an upright picture of this shape, in the source's pixels."""
        x = shape[1] - 1 - points.real if self._flips_x else points.real
        y = shape[0] - 1 - points.imag if self._flips_y else points.imag
        return np.asarray(y + 1j * x if self._transposes else x + 1j * y)
