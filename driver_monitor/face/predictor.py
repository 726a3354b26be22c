"""dlib's shape predictor, run on a face crop."""

from pathlib import Path

import cv2
import dlib
import numpy as np

from driver_monitor.arrays import Grey, Points
from driver_monitor.errors import InputError
from driver_monitor.face.crop import BOX_CENTRE, BOX_PX, CROP_PX
from driver_monitor.face.geometry import LANDMARKS
from driver_monitor.model_file import check_model_path, check_seal, damaged

BOX_CORNER = BOX_CENTRE - BOX_PX / 2 * (1 + 1j)
# dlib rounds its points to whole pixels, which costs the forest a point of accuracy. So it is given
# each pixel twice along each axis. The middles of those pixels lie a quarter off the crop's.
_LEFT, _TOP = int(2 * BOX_CORNER.real), int(2 * BOX_CORNER.imag)
_BOX = dlib.rectangle(_LEFT, _TOP, _LEFT + 2 * BOX_PX, _TOP + 2 * BOX_PX)
_HALF, _QUARTER = np.array(0.5, np.float32), np.array(0.25, np.float32)
_PUNCTUATION = b"points[](),"


class Predictor:
    """A 68-point dlib shape predictor: ours, the stock one, or a user's."""

    def __init__(self, path: Path) -> None:
        check_model_path(path)
        check_seal(path)
        try:
            self._predict = dlib.shape_predictor(str(path))
        except (RuntimeError, ValueError, MemoryError) as error:
            raise damaged(path, "it is not a whole dlib shape predictor") from error
        found = self._predict(np.zeros((CROP_PX, CROP_PX), np.uint8), _BOX).num_parts
        if found != LANDMARKS:
            raise InputError(
                f"{path} predicts {found} landmarks: use a {LANDMARKS}-point predictor"
            )

    def __call__(self, pixels: Grey) -> Points:
        """The landmarks, in the crop's coordinates."""
        doubled = cv2.merge([pixels, pixels]).reshape(CROP_PX, -1).repeat(2, axis=0)
        # dlib gives no array of its points. Parsing their repr costs a fifth of 136 calls into C++.
        text = repr(self._predict(doubled, _BOX).parts()).encode().translate(None, _PUNCTUATION)
        points = np.fromstring(text, np.int32, sep=" ").astype(np.float32)
        return (points * _HALF - _QUARTER).view(np.complex64)
