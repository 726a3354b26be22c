"""The evenly lit picture of one face, at one size, that the face models read."""

import cmath
import math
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
_MAX_TILT = math.radians(20)  # Beyond it, the aligned patch's corners are far outside a level crop.
_MIN_STEP = 0.1  # In pixels of the picture. A resize by much more could take any memory.
_MEAN, _CONTRAST = 128.0, 40.0
_MIN_CONTRAST = 2.0  # In grey levels. More gain than this would only amplify rounding.
# Fine detail, as a share of the coarse. The second was chosen on validation faces.
_BLURRED, _SMEARED = 0.19, 0.23
BURNT_GREY = 230  # A pixel counts as burnt out from here on. Many cameras' white is 235.

_Where = TypeVar("_Where", complex, Points)


@dataclass
class Crop:
    """A face's pixels, with the placement that they came from and their contrast there."""

    pixels: Grey
    placement: Placement
    contrast: float
    white: float  # From this level on, a pixel was burnt out in the picture. It may be over 255.
    tilt: complex  # Of length 1, along the top edge of the face in the crop.

    @cached_property
    def is_blurred(self) -> bool:
        """Whether it is so by about a fortieth of the face's width, or more."""
        return self._lacks_detail(_BLURRED, (7, 7), (25, 25))

    @property
    def is_smeared(self) -> bool:
        """Whether it is blurred from top to bottom, as by a rough road."""
        return self._lacks_detail(_SMEARED, (1, 7), (1, 25))

    def _lacks_detail(self, share: float, fine: tuple[int, int], coarse: tuple[int, int]) -> bool:
        """Whether the fine detail is under a share of the coarse. Uneven light has neither."""
        face = self.pixels[_INNER_FACE]
        found = _detail(face, fine)
        # The coarse detail is only a part of the contrast, so most faces need no second look.
        if found >= share * _CONTRAST * math.sqrt(face.size):
            return False
        if self.tilt != 1:  # It would move the share by up to a fifth.
            side_px = max(part.stop for part in _INNER_FACE)
            upright = resample(self.pixels, BOX_CENTRE * (1 - self.tilt), self.tilt, side_px)
            face = upright[_INNER_FACE]
            found = _detail(face, fine)
        return found < share * (_detail(face, coarse) + 1)

    def to_picture(self, points: Points) -> Points:
        """Crop points in the picture's coordinates."""
        step = self.placement.axis / BOX_PX
        return points * step + (self.placement.centre - BOX_CENTRE * step)

    def from_picture(self, points: _Where) -> _Where:
        """Points of the picture in the crop's coordinates."""
        gain = BOX_PX / self.placement.axis
        return points * gain + (BOX_CENTRE - self.placement.centre * gain)


def _detail(face: Grey, kernel: tuple[int, int]) -> float:
    return cv2.norm(face, cv2.blur(face, kernel))


def resample(
    pixels: Grey, origin: complex, step: complex, side_px: int, sampling: int = cv2.INTER_LINEAR
) -> Grey:
    """A square of pixels that start at `origin` and lie `step` apart along a row."""
    matrix = np.array((step.real, -step.imag, origin.real, step.imag, step.real, origin.imag))
    size, flags = (side_px, side_px), sampling | cv2.WARP_INVERSE_MAP
    return cv2.warpAffine(pixels, matrix.reshape(2, 3), size, None, flags, cv2.BORDER_REPLICATE)


def cut(picture: Grey, placement: Placement) -> Crop:
    """Cut a face out, upright. The cost does not depend on the size of the picture."""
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
    return _lit(pixels, placement, 1)


def cut_level(picture: Grey, placement: Placement) -> Crop:
    """Cut a face out, and leave a slight tilt in it. Scaling costs half as much as turning."""
    centre, axis = placement
    step = round(abs(axis) * CROP_PX / BOX_PX) / CROP_PX
    height, width = picture.shape
    inside = step < centre.real < width - step and step < centre.imag < height - step
    if not (inside and step > _MIN_STEP and abs(cmath.phase(axis)) < _MAX_TILT):
        return cut(picture, placement)
    origin = centre - BOX_CENTRE * step
    rows, above = _level_span(origin.imag, step)
    columns, before = _level_span(origin.real, step)
    # A resize's first sample lies `lead` inside the edge of the first pixel.
    sampling, lead = (cv2.INTER_NEAREST, 0) if step > _FINE_SOURCE else (cv2.INTER_LINEAR, step / 2)
    pixels = cv2.resize(picture[rows, columns], None, None, 1 / step, 1 / step, sampling)
    if above or before or pixels.shape != (CROP_PX, CROP_PX):
        pixels = pixels[: CROP_PX - above, : CROP_PX - before]
        below, after = CROP_PX - above - pixels.shape[0], CROP_PX - before - pixels.shape[1]
        pixels = cv2.copyMakeBorder(pixels, above, below, before, after, cv2.BORDER_REPLICATE)
    first = complex(columns.start + lead - 0.5, rows.start + lead - 0.5)
    centre = first + (BOX_CENTRE - complex(before, above)) * step
    return _lit(pixels, Placement(centre, complex(step * BOX_PX)), axis / abs(axis))


def _level_span(origin: float, step: float) -> tuple[slice, int]:
    """The picture's pixels under one side of a crop, and how many of the crop's lie before them."""
    start = round(origin)
    return slice(max(start, 0), start + round(step * CROP_PX)), max(round(-start / step), 0)


def _lit(pixels: Grey, placement: Placement, tilt: complex) -> Crop:
    # The predictor compares pixel differences with fixed thresholds, so a dark face needs gain.
    mean, contrast = map(np.ndarray.item, cv2.meanStdDev(pixels[_INNER_FACE]))
    gain = _CONTRAST / max(contrast, _MIN_CONTRAST)
    offset = _MEAN - gain * mean
    pixels = cv2.addWeighted(pixels, gain, pixels, 0.0, offset)
    return Crop(cv2.blur(pixels, (3, 3)), placement, contrast, gain * BURNT_GREY + offset, tilt)


def _span(middle: float, reach: float, length: int) -> slice:
    """The part of an axis within reach, or its nearest pixel if there is none."""
    start = min(max(int(middle - reach), 0), length - 1)
    return slice(start, max(int(middle + reach) + 1, start + 1))
