"""The one alignment that every appearance classifier reads."""

from driver_monitor.arrays import Grey, Points
from driver_monitor.face.crop import Crop, resample
from driver_monitor.face.geometry import Placement, upright

PATCH_PX = 64
_FACE_PX = 52
_FACE_CENTRE = 31.5 + 28.5j  # So that raised brows and a dropped chin both fit.


def align(crop: Crop, placement: Placement) -> Grey:
    """The face at a placement, upright and centred, shape (64, 64).

    It is taken from the crop, which is already blurred, evenly lit and in the cache.
    """
    step = placement.axis / _FACE_PX
    origin = placement.centre - _FACE_CENTRE * step
    corner = crop.from_picture(origin)
    return resample(crop.pixels, corner, crop.from_picture(origin + step) - corner, PATCH_PX)


def in_patch(landmarks: Points) -> Points:
    """Faces, shape (..., 68), each in the pixels of its own patch."""
    return upright(landmarks) * _FACE_PX + _FACE_CENTRE
