import cmath
import math

import cv2
import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from driver_monitor.face.crop import CROP_PX, cut, cut_level
from driver_monitor.face.geometry import Placement
from tests.support import scene

SHAPE = 480, 640


def grid(height, width):
    return np.arange(width) + 1j * np.arange(height)[:, None]


def waves(points, length_px):
    phases = points * 2 * np.pi / length_px
    return (128 + 40 * np.sin(phases.real) + 40 * np.sin(phases.imag)).round().astype(np.uint8)


@given(x=st.floats(5, 635), y=st.floats(5, 475), size=st.floats(24, 500), tilt=st.floats(-19, 19))
@example(x=20, y=20, size=300, tilt=0)
@example(x=630, y=470, size=50, tilt=10)
def test_a_level_crop_holds_the_pixels_that_its_placement_names(x, y, size, tilt):
    picture = waves(grid(*SHAPE), size / 3)
    level = cut_level(picture, Placement(complex(x, y), cmath.rect(size, math.radians(tilt))))
    assert level.placement.centre == pytest.approx(complex(x, y), abs=1 + size / 100)
    assert level.placement.axis == pytest.approx(size, abs=0.5)
    named = level.to_picture(grid(CROP_PX, CROP_PX))
    inside = (named.real > 1) & (named.real < 638) & (named.imag > 1) & (named.imag < 478)
    # A shift by one of the crop's pixels along both axes would leave 0.989.
    assert np.corrcoef(level.pixels[inside], waves(named[inside], size / 3))[0, 1] > 0.995


@pytest.mark.parametrize("shape", [SHAPE, (1, 1), (3, 900)])
@given(x=st.floats(-2, 3), y=st.floats(-2, 3), size=st.floats(0.01, 5000), tilt=st.floats(-4, 4))
def test_any_place_gives_a_whole_crop(shape, x, y, size, tilt):
    place = Placement(complex(x * shape[1], y * shape[0]), cmath.rect(size, tilt / 10))
    assert cut_level(np.zeros(shape, np.uint8), place).pixels.shape == (CROP_PX, CROP_PX)


@pytest.mark.parametrize("tilt_deg", [-18, 10, 18])
def test_a_face_counts_as_blurred_from_the_same_blur_on_in_either_crop(tilt_deg):
    turn = cv2.getRotationMatrix2D((320, 240), -tilt_deg, 1)
    picture = cv2.warpAffine(scene((320, 240, 150)), turn, SHAPE[::-1])
    place = Placement(320 + 240j, cmath.rect(150, math.radians(tilt_deg)))
    pictures = [cv2.GaussianBlur(picture, (0, 0), sigma) for sigma in np.arange(1, 7, 0.1)]

    def counts(cutter):
        crops = [cutter(one, place) for one in pictures]
        return np.sum([(crop.is_blurred, crop.is_smeared) for crop in crops], axis=0)

    assert 5 < min(upright := counts(cut)) <= max(upright) < len(pictures) - 5
    assert counts(cut_level) == pytest.approx(upright, abs=1)


def test_a_steep_tilt_is_taken_out():
    place = Placement(320 + 240j, cmath.rect(200, math.radians(25)))
    assert cut_level(np.zeros(SHAPE, np.uint8), place).placement == place
