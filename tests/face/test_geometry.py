import numpy as np
import pytest

from driver_monitor.config import FaceSettings
from driver_monitor.face.finder import Finder
from driver_monitor.face.geometry import MIRROR, Placement, mirrored, turn, unturned_size
from tests.support import scene


@pytest.fixture(scope="module")
def finder():
    return Finder(FaceSettings())


@pytest.fixture(scope="module")
def landmarks(finder):
    return finder.largest(scene((300, 240, 200))).landmarks


def test_mirrored_landmarks_are_those_of_the_mirrored_picture(finder, landmarks):
    found = finder.largest(scene((300, 240, 200))[:, ::-1]).landmarks
    assert np.abs(mirrored(landmarks, 640) - found).max() < 10
    assert list(MIRROR[MIRROR]) == list(range(68))
    assert turn(mirrored(landmarks)) == pytest.approx(-turn(landmarks), abs=1e-4)


def test_a_placement_moves_with_its_landmarks(landmarks):
    before, after = Placement.of(landmarks), Placement.of(landmarks * (1 + 2j) + 7)
    assert after == pytest.approx((before.centre * (1 + 2j) + 7, before.axis * (1 + 2j)), rel=1e-5)


def test_a_turn_hardly_makes_a_face_smaller(landmarks):
    narrowed = 0.6 * landmarks.real + 1j * landmarks.imag
    assert unturned_size(narrowed) == pytest.approx(unturned_size(landmarks), rel=0.1)
    assert Placement.of(narrowed).size < 0.85 * Placement.of(landmarks).size
