"""The 68-point layout, and where a face sits in a picture."""

import math
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from driver_monitor.arrays import Floats, Points

LANDMARKS = 68

JAW = np.arange(0, 17)
BROWS = np.arange(17, 27)
NOSE = np.arange(27, 36)
EYES = np.arange(36, 48)
MOUTH = np.arange(48, 68)

# The landmark that each one becomes in a mirrored picture.
MIRROR = np.r_[
    16:-1:-1, 26:16:-1, 27:31, 35:30:-1,
    45:41:-1, 47, 46, 39:35:-1, 41, 40,
    54:47:-1, 59:54:-1, 64:59:-1, 67:64:-1,
]  # fmt: skip

# Where dlib's HOG box, centred on 0 and 1 wide, puts these landmarks on average. Placing faces
# as HOG does is what lets the stock predictor, which expects such boxes, track as well.
_ANCHORS = {
    0: -0.46 - 0.19j, 16: 0.46 - 0.19j, 8: 0.56j,
    19: -0.24 - 0.35j, 24: 0.24 - 0.35j, 36: -0.28 - 0.20j, 45: 0.28 - 0.20j,
    27: -0.20j, 33: 0.13j, 48: -0.18 + 0.245j, 54: 0.18 + 0.245j, 57: 0.34j,
}  # fmt: skip
_USED = np.array([index in _ANCHORS for index in range(LANDMARKS)])
_MIDDLE = np.mean(list(_ANCHORS.values()))
_TEMPLATE = np.array([_ANCHORS.get(index, _MIDDLE) - _MIDDLE for index in range(LANDMARKS)])
# Least squares as weights on the landmarks. By symmetry, the template's x and y are orthogonal.
_AXIS_FIT = _TEMPLATE.conj() / np.sum(np.abs(_TEMPLATE) ** 2)
_SIMILARITY_FIT = np.array([_USED / _USED.sum() - _MIDDLE * _AXIS_FIT, _AXIS_FIT])
_STRETCH_FIT = np.array([part / np.sum(part**2) for part in (_TEMPLATE.real, _TEMPLATE.imag)])


class Placement(NamedTuple):
    """A face's square in a picture. `axis` is its top edge, from left to right."""

    centre: complex
    axis: complex

    @classmethod
    def of(cls, landmarks: Points) -> "Placement":
        """The least-squares placement of 68 landmarks."""
        return cls(*_SIMILARITY_FIT.dot(landmarks).tolist())

    @property
    def size(self) -> float:
        """The square's side, in pixels."""
        return abs(self.axis)

    def to_face(self, points: Points) -> Points:
        """Picture points in the face's own frame: upright, centred on 0 and 1 wide."""
        return (points - self.centre) / self.axis

    def box(self, shape: tuple[int, ...]) -> tuple[int, int, int, int]:
        """The square, upright and cut to a picture of this shape, as x, y, width and height."""
        x, y, half = self.centre.real, self.centre.imag, self.size / 2
        left, top = max(0, round(x - half)), max(0, round(y - half))
        return (
            left,
            top,
            min(shape[1], round(x + half)) - left,
            min(shape[0], round(y + half)) - top,
        )

    def same_face(self, other: "Placement") -> bool:
        """Whether two squares are near enough in position and size to be one face."""
        smaller, larger = sorted((self.size, other.size))
        return abs(self.centre - other.centre) < 0.5 * larger and smaller > 0.6 * larger


def upright(landmarks: Points) -> Points:
    """Faces, shape (..., 68), each in its own frame, as `Placement.to_face` gives it."""
    fit = landmarks @ _SIMILARITY_FIT.T.astype(landmarks.dtype)
    return (landmarks - fit[..., :1]) / fit[..., 1:]  # type: ignore[no-any-return]


def unturned_size(landmarks: Points) -> float:
    """The size that a face would have if it looked at the camera.

    A turn or a nod shortens a face along one direction only, so its longest axis is the measure.
    """
    return float(np.abs(_STRETCH_FIT @ landmarks).max())


def turn(landmarks: Points) -> Floats:
    """Where the nose lies between the ends of the jaw, for faces of shape (..., 68).

    It is 0 from the front, and 1 over the end on the picture's right, at about 50° of yaw.
    """
    # For one face, Python's own numbers are far quicker than NumPy's.
    point: Any = landmarks.item if landmarks.ndim == 1 else partial(landmarks.take, axis=-1)
    left, right, nose = point(1), point(15), point(28)
    return ((2 * nose - left - right) / (right - left + 1e-6)).real  # type: ignore[no-any-return]


def distance(one: Points, other: Points) -> float:
    """The root mean square distance between two faces' landmarks, each complex64."""
    moves = (one - other).view(np.float32)
    return math.sqrt(float(moves.dot(moves)) / LANDMARKS)


def mirrored(landmarks: Points, width: float = 1.0) -> Points:
    """Landmarks, shape (..., 68), as they lie in the mirror image of a picture this wide."""
    swapped = landmarks.take(MIRROR, -1)
    return width - 1 - swapped.conj()


def as_pairs(points: Points) -> np.ndarray:
    """Points, shape (..., n), as x and y, shape (..., n, 2)."""
    return np.stack([points.real, points.imag], axis=-1)
