"""Whether anyone can have come into view, which is far cheaper to tell than where a face is."""

import cv2
import numpy as np

from driver_monitor.arrays import Grey
from driver_monitor.face.finder import Face
from driver_monitor.face.geometry import Placement

_SAMPLES = 12  # Across a face.
_CHANGE = 0.5  # In units of the driver's contrast, so that a dark cabin is judged as a bright one.
_CHANGED_SHARE = 0.25  # Of a face's square.
_HEAD = 1.5  # In face widths.


def may_have_newcomer(before: Grey, driver_before: Face, now: Grey, driver: Face) -> bool:
    """Whether two pictures differ in a part as large as the driver's face, beside the head."""
    stride = max(round(driver.placement.size / _SAMPLES), 1)
    difference = cv2.absdiff(before[::stride, ::stride], now[::stride, ::stride])
    changed = (difference > _CHANGE * driver.crop.contrast).astype(np.float32)
    for centre, axis in (driver_before.placement, driver.placement):
        x, y, width, height = Placement(centre / stride, _HEAD * axis / stride).box(changed.shape)
        changed[y : y + height, x : x + width] = 0
    return bool(cv2.blur(changed, (_SAMPLES, _SAMPLES)).max() > _CHANGED_SHARE)
