from itertools import product

import cv2

from driver_monitor.config import FaceSettings
from driver_monitor.face.finder import Finder
from tests.support import scene


def test_a_face_is_fitted_wherever_it_lies_in_a_tight_crop():
    finder, portrait = Finder(FaceSettings()), scene((320, 240, 60))
    for x, y, roll in product((28, 72), (34, 72), (-25, 0, 25)):
        warp = cv2.getRotationMatrix2D((320, 240), roll, 1)
        warp[:, 2] += x - 320, y - 240
        face = finder.in_crop(cv2.warpAffine(portrait, warp, (100, 100)))
        assert abs(face.placement.centre - complex(x, y)) < 9
        assert face.quality > 0.5
