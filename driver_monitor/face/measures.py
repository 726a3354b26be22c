"""The few distances on a face that say what its eyes and its mouth are doing."""

from typing import NamedTuple

import numpy as np

from driver_monitor.arrays import Points
from driver_monitor.face.geometry import LANDMARKS


def _between(start: list[int], end: list[int]) -> list[float]:
    """Weights on the landmarks that give the vector from one group's mean to another's."""
    return [
        (index in end) / len(end) - (index in start) / max(len(start), 1)
        for index in range(LANDMARKS)
    ]


_VECTORS = np.array(
    [
        _between([], [36, 39, 40, 41]),  # The upper lid moves, so it has no say in the eye's place.
        _between([], [42, 45, 46, 47]),
        _between([37, 38, 43, 44], [40, 41, 46, 47]),
        _between([36, 42], [39, 45]),
        _between([61, 62, 63], [65, 66, 67]),
        _between([48], [54]),
    ],
    np.complex64,
)
_TINY_PX = 1e-6


class Measures(NamedTuple):
    """Left and right are the picture's."""

    left_eye: complex
    right_eye: complex
    lid_gap: float  # In eye widths: the eye aspect ratio.
    lip_gap: float  # In mouth widths.
    mouth_width: float  # As a share of the distance between the eyes.

    @classmethod
    def of(cls, landmarks: Points) -> "Measures":
        """The measures of 68 landmarks, from one matrix product."""
        left, right, lids, eye, lips, mouth = _VECTORS.dot(landmarks).tolist()
        return cls(
            left,
            right,
            (lids / (eye or _TINY_PX)).imag,
            (lips / (mouth or _TINY_PX)).imag,
            abs(mouth / (right - left or _TINY_PX)),
        )
