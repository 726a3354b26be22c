"""Tries the face models on a picture whose answer is known.

Some pairs of dlib and NumPy load a model well and then reject every picture.
"""

from pathlib import Path

import numpy as np

from driver_monitor.arrays import Grey
from driver_monitor.errors import MonitorError
from driver_monitor.face.detector import Area
from driver_monitor.face.finder import Face, Finder
from driver_monitor.face.geometry import Placement

# The demo clip's first frame, `[78:398:2, 162:482:2]`. A decoder would cost the daemon memory.
_PICTURE = Path(__file__).with_name("self_test.npy")
_FACE = Placement(80 + 80j, 90 + 0j)
_MOVE, _MOST_ERROR = 0.08, 0.06  # In face widths.


def self_test_failed(reason: str) -> MonitorError:
    """The error for models that load and do not work."""
    return MonitorError(
        f"the self-test failed ({reason}): try the shipped models, "
        "and the library versions in constraints.txt"
    )


def known_face(finder: Finder) -> tuple[Face, Grey]:
    """The face and its picture. The settings' region and least size play no part."""
    picture = np.load(_PICTURE)
    try:
        candidates = finder.detect(picture, Area(0, 0, *picture.shape), [_FACE.size])
        if not candidates or not candidates[0].placement.same_face(_FACE):
            raise self_test_failed("the detector misses the face")
        face = finder.settle(picture, candidates[0].placement)
        followed = finder.follow(picture, face.moved(_MOVE * _FACE.axis))
        if followed.placement.same_face(_FACE):  # Landmarks that overflowed are no place to cut.
            followed = finder.follow(picture, followed)
    except (RuntimeError, TypeError) as error:
        raise self_test_failed(f"dlib says: {error}") from error
    if not face.placement.same_face(_FACE):
        raise self_test_failed("the landmarks are not on the face")
    if not np.abs(followed.landmarks - face.landmarks).mean() < _MOST_ERROR * _FACE.size:
        raise self_test_failed("the face is not followed")
    return face, picture
