"""The paper's geometric features: distance ratios (eq. 1) and angles (eq. 2) of triplets."""

import numpy as np

from driver_monitor.arrays import Floats, Integers, Points
from driver_monitor.face.geometry import mirrored, turn

RATIOS, ANGLES = 84, 88

_TINY = np.array(1e-6, np.complex64)  # Keeps the features finite where landmarks coincide.


def facing_right(landmarks: Points) -> Points:
    """Faces, shape (..., 68), mirrored if they turn left, which halves the poses to learn."""
    if landmarks.ndim == 1:
        return mirrored(landmarks) if turn(landmarks) < 0 else landmarks
    return np.where(turn(landmarks)[..., None] < 0, mirrored(landmarks), landmarks)


def triplet_features(landmarks: Points, triplets: Integers, ratios: int) -> Floats:
    """Features, shape (..., triplets), of landmarks, shape (..., 68).

    `triplets` has shape (3, triplets), with the corner in its middle row. The first `ratios` of
    them give the logarithm of the ratio of their two legs, and the rest the signed angle between
    the legs, in radians. No feature changes when the face is shifted, scaled or rotated.
    """
    points = landmarks.take(triplets, axis=-1)
    corner = points[..., 1, :]
    quotient = (points[..., 0, :] - corner + _TINY) / (points[..., 2, :] - corner + _TINY)
    lengths, turns = quotient[..., :ratios], quotient[..., ratios:]
    return np.concatenate([np.log(np.abs(lengths)), np.arctan2(turns.imag, turns.real)], axis=-1)
