"""dlib's shape predictor, run on a face crop."""

import zlib
from pathlib import Path

import dlib
import numpy as np

from driver_monitor.arrays import Grey, Points
from driver_monitor.errors import InputError
from driver_monitor.face.crop import BOX_CENTRE, BOX_PX, CROP_PX
from driver_monitor.face.geometry import LANDMARKS
from driver_monitor.model_file import check_model_path, damaged

BOX_CORNER = BOX_CENTRE - BOX_PX / 2 * (1 + 1j)
_LEFT, _TOP = int(BOX_CORNER.real), int(BOX_CORNER.imag)
_BOX = dlib.rectangle(_LEFT, _TOP, _LEFT + BOX_PX, _TOP + BOX_PX)
_SEAL = b"driver-monitor crc32"
_PUNCTUATION = b"points[](),"


def seal(checksum: int) -> bytes:
    """What our predictors end with. dlib ignores it, and has no checksum of its own."""
    return _SEAL + checksum.to_bytes(4, "little")


def _check_seal(path: Path) -> None:
    """Catch a changed byte, which could make dlib read outside its arrays and crash."""
    checksum, left = 0, path.stat().st_size - len(seal(0))
    with path.open("rb") as file:
        file.seek(max(left, 0))
        if not (ending := file.read()).startswith(_SEAL):
            return
        file.seek(0)
        while block := file.read(min(left, 2**16)):
            checksum, left = zlib.crc32(block, checksum), left - len(block)
    if ending != seal(checksum):
        raise damaged(path, "its checksum is wrong")


class Predictor:
    """A 68-point dlib shape predictor: ours, the stock one, or a user's."""

    def __init__(self, path: Path) -> None:
        check_model_path(path)
        _check_seal(path)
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
        # dlib gives no array of its points. Parsing their repr costs a fifth of 136 calls into C++.
        text = repr(self._predict(pixels, _BOX).parts()).encode().translate(None, _PUNCTUATION)
        return np.fromstring(text, np.int32, sep=" ").astype(np.float32).view(np.complex64)
