"""dlib's HOG detector, run on no more pixels than the wanted face size needs."""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import cv2
import dlib

from driver_monitor.arrays import Grey
from driver_monitor.face.geometry import Placement
from driver_monitor.model_file import SHIPPED, check_model_path, check_seal, damaged

FILTERS = SHIPPED / "detector.svm"  # dlib's frontal face detector, set to scan at one scale.
CELL_PX = 8  # The window moves by one cell.

_WINDOW_PX = 80
_MIN_LEVEL_PX = 64
# dlib filters 8 columns of cells at once, and any that are left over one by one. Three of those
# take longer than a whole block. The picture's outer columns have no features.
_BLOCK, _WORTH_A_BLOCK, _OUTER_COLUMNS = 8, 3, 2
# Far below dlib's own threshold of 0, which misses most turned heads. The verifier sorts them out.
_MIN_SCORE = -1.2
# The roll that each of dlib's five filters was trained for: front, left, right, and two tilts.
_FILTER_ROLL = [1, 1, 1, 0.94 + 0.34j, 0.94 - 0.34j]


class Area(NamedTuple):
    """A rectangle in a picture's pixels. It may reach past the edges."""

    left: float
    top: float
    right: float
    bottom: float

    @classmethod
    def around(cls, placement: Placement, widths: float) -> "Area":
        """Up to so many of a face's widths from its centre."""
        x, y = placement.centre.real, placement.centre.imag
        return cls(x, y, x, y).grown(widths * placement.size)

    def holds(self, point: complex) -> bool:
        """Whether a point is inside."""
        return self.left <= point.real <= self.right and self.top <= point.imag <= self.bottom

    def grown(self, margin: float) -> "Area":
        """With a margin on each side."""
        return Area(
            self.left - margin, self.top - margin, self.right + margin, self.bottom + margin
        )


class Candidate(NamedTuple):
    """A place where a face may be. dlib by itself takes those with a score above 0."""

    placement: Placement
    score: float


def ladder(smallest: float, largest: float, step: float) -> list[float]:
    """Face sizes to scan for. Each also gives weak candidates for faces a fifth off."""
    return [smallest * step**rung for rung in range(math.ceil(math.log(largest / smallest, step)))]


def level_shapes(shape: tuple[int, ...], sizes: Sequence[float]) -> list[tuple[int, int]]:
    """What a picture is shrunk to for each size, as long as a face still fits in it."""
    shapes = ((round(shape[0] * _WINDOW_PX / s), round(shape[1] * _WINDOW_PX / s)) for s in sizes)
    return [level for level in shapes if min(level) >= _MIN_LEVEL_PX]


def padding_px(width: int) -> int:
    """What to add on a level's right to fill dlib's last block, if that makes the scan quicker."""
    left_over = ((width + CELL_PX // 2) // CELL_PX - _OUTER_COLUMNS) % _BLOCK
    return (_BLOCK - left_over) * CELL_PX if left_over >= _WORTH_A_BLOCK else 0


class Detector:
    """Proposes places where a face may be."""

    def __init__(self) -> None:
        check_model_path(FILTERS)
        check_seal(FILTERS)
        try:
            self._hog = dlib.fhog_object_detector(str(FILTERS))
        except RuntimeError as error:
            raise damaged(FILTERS, "it is not a whole dlib detector") from error

    def __call__(self, picture: Grey, area: Area, sizes: Sequence[float]) -> list[Candidate]:
        """Candidates in an area, of about these rising sizes, likeliest first and each once."""
        kept: list[Candidate] = []
        for candidate in sorted(self._scan(picture, area, sizes), key=lambda one: -one.score):
            if not any(candidate.placement.same_face(other.placement) for other in kept):
                kept.append(candidate)
        return kept

    def _scan(self, picture: Grey, area: Area, sizes: Sequence[float]) -> Iterator[Candidate]:
        left, top, right, bottom = (max(0, round(edge)) for edge in area)
        level = part = picture[top:bottom, left:right]
        for size, (height, width) in zip(sizes, level_shapes(part.shape, sizes), strict=False):
            scale = _WINDOW_PX / size
            # Bilinear sampling down to twice the size and then halving costs a fraction of an area
            # filter at an odd ratio, and still averages the sensor's noise.
            if 2 * width < level.shape[1]:
                level = cv2.resize(level, (2 * width, 2 * height))
            level = cv2.resize(level, (width, height))
            padded = cv2.copyMakeBorder(level, 0, 0, 0, padding_px(width), cv2.BORDER_REPLICATE)
            for box, score, index in zip(*self._hog.run(padded, 0, _MIN_SCORE), strict=True):
                if box.dcenter().x > width:  # In the padding.
                    continue
                centre = complex(left, top) + complex(box.dcenter().x, box.dcenter().y) / scale
                axis = box.width() / scale * _FILTER_ROLL[int(index)]
                yield Candidate(Placement(centre, axis), score)
