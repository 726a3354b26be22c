"""How closed the eyes look in one picture."""

from typing import NamedTuple

import numpy as np

from driver_monitor.arrays import Grey
from driver_monitor.face.crop import BOX_PX, Crop, resample
from driver_monitor.face.eye_network import EYE_PX, EyeNetwork
from driver_monitor.face.finder import Face
from driver_monitor.face.measures import Measures

EYE_SPAN = 0.24  # A patch's side, in face widths.

_ONE_EYE_DEG = 35.0  # From about here, the nose gets in the way of the far eye.
_CLEAR_OF_HIDDEN = 1.0  # In log-odds. An eye that may as well be hidden is not called closed.
# Smeared lashes look like a narrow open eye, and burnt-out lids like either. Each limit holds
# within its span of log-odds. These were chosen on validation faces.
_SMEARED_SPAN = -3.0, 1.0
_BURNT_SHARE, _BURNT_SPAN = 0.3, (-4.0, 4.0)
_WHITE = 255


class EyeLook(NamedTuple):
    """The evidence in the pixels."""

    closed_log_odds: float
    one_hidden: bool = False


def eye_patch(crop: Crop, eye: complex, axis: complex, side_px: int = EYE_PX) -> Grey:
    """The patch around a point of the picture, on a face with this axis."""
    step = axis / crop.placement.axis * (BOX_PX * EYE_SPAN / EYE_PX)
    corner = crop.from_picture(eye) - step * (side_px - 1) * (0.5 + 0.5j)
    return resample(crop.pixels, corner, step, side_px)


def look_at(network: EyeNetwork, face: Face, measures: Measures, yaw_deg: float) -> EyeLook | None:
    """What the eyes look like, or None if that is unknown. `yaw_deg` is from the line of sight."""
    axis = face.placement.axis
    patches = [eye_patch(face.crop, eye, axis) for eye in measures[:2]]
    logits = network(patches)
    if abs(yaw_deg) > _ONE_EYE_DEG:
        del logits[yaw_deg > 0], patches[yaw_deg > 0]
    look = combine(logits)
    return None if look and _may_be_misread(look.closed_log_odds, face.crop, patches) else look


def _may_be_misread(log_odds: float, crop: Crop, patches: list[Grey]) -> bool:
    if _SMEARED_SPAN[0] < log_odds < _SMEARED_SPAN[1] and crop.is_smeared:
        return True
    if _BURNT_SPAN[0] < log_odds < _BURNT_SPAN[1] and crop.white < _WHITE:
        return bool(np.mean(np.array(patches) >= crop.white) > _BURNT_SHARE)
    return False


def combine(logits: list[list[float]]) -> EyeLook | None:
    """One verdict from each eye's logits. The more open eye weighs most: a wink is no closure."""
    seen = [
        closed - opened
        for opened, closed, hidden in logits
        if hidden < max(opened, closed - _CLEAR_OF_HIDDEN)
    ]
    if not seen:
        return None
    return EyeLook(0.75 * min(seen) + 0.25 * max(seen), len(seen) < len(logits))
