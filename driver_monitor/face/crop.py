"""The upright, evenly lit picture of one face that the face models read."""

from dataclasses import dataclass
from functools import cached_property
from typing import TypeVar

import cv2
import numpy as np

from driver_monitor.arrays import Grey, Points
from driver_monitor.face.geometry import Placement

# dlib rounds landmarks to whole pixels, so even a small face is enlarged to this size.
CROP_PX = 192
BOX_PX = 128
BOX_CENTRE = 96 + 86j  # Above the middle, since an open mouth needs room below.

_INNER_FACE = (slice(52, 134), slice(56, 136))
# Where the picture has more pixels than the crop, the blur below is interpolation enough.
_FINE_SOURCE = 1.25
_MEAN, _CONTRAST = 128.0, 40.0
_MIN_CONTRAST = 2.0  # In grey levels. More gain than this would only amplify rounding.
BURNT_GREY = 230  # A pixel counts as burnt out from here on. Many cameras' white is 235.

_Where = TypeVar("_Where", complex, Points)


@dataclass
class Crop:
    """A face's pixels, with the placement that they came from and their contrast there."""

    pixels: Grey
    placement: Placement
    contrast: float
    white: float  # From this level on, a pixel was burnt out in the picture. It may be over 255.

    @cached_property
    def sharpness(self) -> float:
        """The face's fine detail as a share of its coarse detail. Uneven light has neither."""
        return self._detail((7, 7), (25, 25))

    @property
    def vertical_sharpness(self) -> float:
        """The same from top to bottom alone, which is the way that a rough road smears a face."""
        return self._detail((1, 7), (1, 25))

    def _detail(self, *kernels: tuple[int, int]) -> float:
        face = self.pixels[_INNER_FACE]
        fine, coarse = (cv2.norm(face, cv2.blur(face, kernel)) for kernel in kernels)
        return fine / (coarse + 1)

    def to_picture(self, points: Points) -> Points:
        """Crop points in the picture's coordinates."""
        step = self.placement.axis / BOX_PX
        return points * step + (self.placement.centre - BOX_CENTRE * step)

    def from_picture(self, points: _Where) -> _Where:
        """Points of the picture in the crop's coordinates."""
        gain = BOX_PX / self.placement.axis
        return points * gain + (BOX_CENTRE - self.placement.centre * gain)


def resample(
    pixels: Grey, origin: complex, step: complex, side_px: int, sampling: int = cv2.INTER_LINEAR
) -> Grey:
    """A square of pixels that start at `origin` and lie `step` apart along a row."""
    return cv2.warpAffine(
        pixels,
        np.array([[step.real, -step.imag, origin.real], [step.imag, step.real, origin.imag]]),
        (side_px, side_px),
        flags=sampling | cv2.WARP_INVERSE_MAP,
        borderMode=cv2.BORDER_REPLICATE,
    )


def cut(picture: Grey, placement: Placement) -> Crop:
    """Cut a face out. The cost does not depend on the size of the picture."""
    step = placement.axis / BOX_PX
    origin = placement.centre - BOX_CENTRE * step
    # A warp that picks its pixels out of main memory waits for each one. Copying the face's
    # surroundings first streams them into the cache, and the two together take half as long.
    middle = origin + step * CROP_PX / 2 * (1 + 1j)
    reach = (abs(step.real) + abs(step.imag)) * CROP_PX / 2 + 2
    rows, columns = (
        _span(middle.imag, reach, picture.shape[0]),
        _span(middle.real, reach, picture.shape[1]),
    )
    origin -= complex(columns.start, rows.start)
    sampling = cv2.INTER_NEAREST if abs(step) > _FINE_SOURCE else cv2.INTER_LINEAR
    pixels = resample(picture[rows, columns].copy(), origin, step, CROP_PX, sampling)
    # The predictor compares pixel differences with fixed thresholds, so a dark face needs gain.
    mean, contrast = map(np.ndarray.item, cv2.meanStdDev(pixels[_INNER_FACE]))
    gain = _CONTRAST / max(contrast, _MIN_CONTRAST)
    offset = _MEAN - gain * mean
    pixels = cv2.addWeighted(pixels, gain, pixels, 0.0, offset)
    return Crop(cv2.blur(pixels, (3, 3)), placement, contrast, gain * BURNT_GREY + offset)


def _span(middle: float, reach: float, length: int) -> slice:
    """The part of an axis within reach, or its nearest pixel if there is none."""
    start = min(max(int(middle - reach), 0), length - 1)
    return slice(start, max(int(middle + reach) + 1, start + 1))
