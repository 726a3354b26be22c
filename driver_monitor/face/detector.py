"""dlib's HOG detector, run on no more pixels than the wanted face size needs."""

from typing import NamedTuple

import cv2
import dlib

from driver_monitor.arrays import Grey
from driver_monitor.face.geometry import Placement
from driver_monitor.model_file import SHIPPED, check_model_path, damaged

_WINDOW_PX = 80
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


class Detector:
    """Proposes places where a face may be."""

    def __init__(self) -> None:
        # The filters of dlib.get_frontal_face_detector(), which takes 0.3 s to unpack them.
        path = SHIPPED / "detector.svm"
        check_model_path(path)
        try:
            self._hog = dlib.fhog_object_detector(str(path))
        except RuntimeError as error:
            raise damaged(path, "it is not a whole dlib detector") from error

    def __call__(self, picture: Grey, area: Area, min_size: float) -> list[Candidate]:
        """Candidates of about `min_size` pixels or more in an area, likeliest first."""
        left, top, right, bottom = (max(0, round(edge)) for edge in area)
        part = picture[top:bottom, left:right]
        scale = _WINDOW_PX / min_size
        if min(part.shape) * scale < _WINDOW_PX / 2:
            return []
        # Bilinear sampling down to twice the size and then halving costs a fraction of an area
        # filter at an odd ratio, and still averages the sensor's noise.
        height, width = (round(side * scale) for side in part.shape)
        if scale < 0.5:
            part = cv2.resize(part, (2 * width, 2 * height))
        boxes, scores, filters = self._hog.run(cv2.resize(part, (width, height)), 0, _MIN_SCORE)
        candidates = []
        for box, score, index in zip(boxes, scores, filters, strict=True):
            centre = complex(left, top) + complex(box.dcenter().x, box.dcenter().y) / scale
            axis = box.width() / scale * _FILTER_ROLL[int(index)]
            candidates.append(Candidate(Placement(centre, axis), score))
        return candidates
