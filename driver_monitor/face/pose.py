"""Which way the head points, by one linear map of the landmarks."""

import cmath
import math
from pathlib import Path
from typing import NamedTuple

import numpy as np

from driver_monitor.arrays import Points
from driver_monitor.config import Intrinsics
from driver_monitor.face.geometry import LANDMARKS, Placement
from driver_monitor.model_file import load_model

KIND = "pose"
_MAX_DEG = 85.0  # No face is read beyond this, and at 90° the three angles are not distinct.

_Vector = tuple[float, float, float]  # To the picture's right, up, and towards the camera.


class Pose(NamedTuple):
    """Positive yaw is the driver's left, positive pitch is up, and positive roll leans right."""

    yaw_deg: float
    pitch_deg: float
    roll_deg: float


class PoseModel:
    """Regresses yaw and pitch in the face's own frame, and turns them into the camera's."""

    def __init__(self, path: Path) -> None:
        model = load_model(path, KIND)
        # For each angle, a weight on each upright landmark's x and y, as x - iy.
        self._weights = model.floats("weights", 2, LANDMARKS, 2) @ np.array([1, -1j], np.complex64)
        self._sums = self._weights.sum(axis=1).tolist()
        self._bias_deg = model.floats("bias", 2).tolist()

    def __call__(self, landmarks: Points, placement: Placement) -> list[float]:
        """Yaw and pitch in degrees, as they look from the camera once the face is set upright."""
        centre, axis = placement
        angles_deg = []
        # The map is linear, so its two results can be set upright in place of the 68 points.
        for index, total in enumerate(self._weights.dot(landmarks).tolist()):
            angle_deg = ((total - centre * self._sums[index]) / axis).real + self._bias_deg[index]
            angles_deg.append(min(max(angle_deg, -_MAX_DEG), _MAX_DEG))
        return angles_deg


def to_camera(
    yaw_deg: float, pitch_deg: float, eyes: tuple[complex, complex], intrinsics: Intrinsics | None
) -> Pose:
    """An upright face's angles, with the slant of the line between its eyes put back.

    A face off the middle of the picture is seen at an angle. With intrinsics, that is taken out.
    """
    facing = cmath.rect(1, math.radians(yaw_deg))
    raised = cmath.rect(1, math.radians(pitch_deg))
    slant = cmath.rect(1, -cmath.phase(eyes[1] - eyes[0]))
    ahead, across = complex(facing.imag * raised.real, raised.imag) * slant, facing.real * slant
    nose = ahead.real, ahead.imag, facing.real * raised.real
    left = across.real, across.imag, -facing.imag
    if intrinsics:
        focal_x, focal_y, centre_x, centre_y = intrinsics
        middle = (eyes[0] + eyes[1]) / 2
        x, y = (centre_x - middle.real) / focal_x, (middle.imag - centre_y) / focal_y
        length = math.hypot(x, y, 1)
        sight = x / length, y / length, 1 / length
        nose, left = _along(sight, nose), _along(sight, left)
    return Pose(
        math.degrees(math.atan2(nose[0], nose[2])),
        math.degrees(math.atan2(nose[1], math.hypot(nose[0], nose[2]))),
        math.degrees(math.atan2(left[1], nose[2] * left[0] - nose[0] * left[2])),
    )


def _along(sight: _Vector, vector: _Vector) -> _Vector:
    """A vector under the shortest rotation that takes (0, 0, 1) to the unit vector `sight`."""
    x, y, z = vector
    inward = sight[0] * x + sight[1] * y
    shift = z - inward / (1 + sight[2])
    return x + sight[0] * shift, y + sight[1] * shift, sight[2] * z - inward
