"""The smile paper's descriptor: six histogram statistics a region, with alpha and beta."""

import cv2
import numpy as np

from driver_monitor.arrays import Floats, Grey, Points
from driver_monitor.face.geometry import MOUTH, as_pairs, mirrored, turn
from driver_monitor.face.patch import PATCH_PX, in_patch

# Each region's landmarks, whose mean is its middle, and its width and height in the patch's pixels.
_REGIONS = {
    "left eye": ((36, 39), 14, 6),
    "right eye": ((42, 45), 14, 6),
    "left brow": ((18, 21, 37, 38), 14, 8),
    "right brow": ((22, 25, 43, 44), 14, 8),
    "between the brows": ((21, 22, 27), 8, 8),
    "nose": ((29,), 14, 8),
    "left fold": ((31, 48), 10, 8),
    "right fold": ((35, 54), 10, 8),
    "mouth": ((48, 54, 62, 66), 24, 12),
    "between the lips": ((62, 66), 10, 6),
    "left corner": ((48,), 6, 6),
    "right corner": ((54,), 6, 6),
    "under the lips": ((57, 57, 8), 14, 6),
}
STATISTICS = 6
FEATURES = STATISTICS * len(_REGIONS) + 2

_LEVELS = 32  # A region has too few pixels to fill 256.
_GREYS = np.arange(_LEVELS, dtype=np.float64)
_MIDDLES = np.array(
    [np.bincount(points, minlength=68) / len(points) for points, _, _ in _REGIONS.values()]
)
_SIZES = np.array([size for _, *size in _REGIONS.values()])
_AREAS = _SIZES.prod(axis=1)
# For every pixel of every region: the region, and the pixel's distance from its first one.
_OWNERS = np.repeat(np.arange(len(_REGIONS)), _AREAS)
_OFFSETS = np.concatenate(
    [(np.arange(height)[:, None] * PATCH_PX + np.arange(width)).ravel() for width, height in _SIZES]
)
_SUBPIXEL_BITS = 4


def describe(patch: Grey, landmarks: Points) -> Floats:
    """One face's row of features. A face that turns left is mirrored first."""
    points = in_patch(landmarks)
    if turn(points) < 0:
        patch, points = cv2.flip(patch, 1), mirrored(points, PATCH_PX)
    pairs = as_pairs(points)
    corners = np.rint(_MIDDLES @ pairs - (_SIZES - 1) / 2).clip(0, PATCH_PX - _SIZES)
    firsts = (corners @ (1, PATCH_PX)).astype(np.intp)
    levels = patch.take(firsts.take(_OWNERS) + _OFFSETS) // (256 // _LEVELS)
    counts = np.bincount(_OWNERS * _LEVELS + levels, minlength=len(_REGIONS) * _LEVELS)
    statistics = histogram_statistics(counts.reshape(-1, _LEVELS) / _AREAS[:, None])
    eye_length = (abs(points[39] - points[36]) + abs(points[45] - points[42])) / 2
    beta = abs(points[54] - points[48]) / (eye_length + 1e-6)
    return np.append(statistics, (_alpha(patch, pairs), beta)).astype(np.float32)


def histogram_statistics(shares: Floats) -> Floats:
    """Mean, deviation, skew, kurtosis, energy and entropy, shape (6, regions).

    `shares`, shape (regions, levels), holds each grey level's share of a region's pixels.
    """
    mean = shares @ _GREYS
    gaps = _GREYS - mean[:, None]
    squares = shares * gaps * gaps
    cubes = squares * gaps
    variance = squares.sum(axis=1) + 1e-9
    return np.array(
        [
            mean,
            np.sqrt(variance),
            cubes.sum(axis=1) / variance**1.5,
            (cubes * gaps).sum(axis=1) / variance**2,
            (shares * shares).sum(axis=1),
            -(shares * np.log2(shares + 1e-12)).sum(axis=1),
        ]
    )


def _alpha(patch: Grey, pairs: Floats) -> float:
    """The teeth's area over the lips'. Teeth are what is brighter than the lips, between them."""
    outline = (pairs[MOUTH].clip(-PATCH_PX, 2 * PATCH_PX) * 2**_SUBPIXEL_BITS).astype(np.int32)
    parts = np.zeros_like(patch)
    cv2.fillPoly(parts, [outline[:12]], (1,), shift=_SUBPIXEL_BITS)
    cv2.fillPoly(parts, [outline[12:]], (2,), shift=_SUBPIXEL_BITS)
    lips, opening = patch[parts == 1], patch[parts == 2]
    return np.count_nonzero(opening > lips.mean()) / len(lips) if len(lips) else 0.0
