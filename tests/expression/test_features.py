import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from driver_monitor.config import Settings
from driver_monitor.expression.features import facing_right, triplet_features
from driver_monitor.expression.forest import Forest
from driver_monitor.face.finder import Finder
from driver_monitor.face.geometry import mirrored
from driver_monitor.model_file import SHIPPED
from tests.support import scene


@pytest.fixture(scope="module")
def forest():
    return Forest.load(SHIPPED / "wrf.npz")


@pytest.fixture(scope="module")
def face():
    return Finder(Settings().face).largest(scene((320, 240, 200))).landmarks


def test_a_3_4_5_triangle():
    triplets = np.array([[0, 1, 2], [0, 1, 2], [1, 2, 0]]).T
    features = triplet_features(np.array([3j, 0, 4]), triplets, ratios=1)
    assert features == pytest.approx([np.log(3 / 4), np.pi / 2, np.arctan(3 / 4)], abs=1e-5)


@given(
    scale=st.floats(0.1, 10),
    angle=st.floats(-3.2, 3.2),
    shift=st.complex_numbers(max_magnitude=2000),
)
def test_shift_scale_and_rotation_change_no_feature(forest, face, scale, angle, shift):
    moved = face.astype(complex) * scale * np.exp(1j * angle) + shift
    features = triplet_features(face, forest.triplets, 84)
    assert features.shape == (84 + 88,)
    assert triplet_features(moved, forest.triplets, 84) == pytest.approx(features, abs=1e-4)


def test_a_mirror_does_not_change_the_emotion(forest, face):
    assert forest(mirrored(face, 640)) == pytest.approx(forest(face), abs=1e-3)


def test_landmarks_that_coincide_still_give_probabilities(forest):
    assert forest(np.zeros(68, np.complex64)).sum() == pytest.approx(1)


def test_one_face_is_read_as_a_batch_is_in_training(forest, face):
    faces = face + np.random.default_rng(0).normal(0, 3, (5, 68)).astype(np.float32)
    faces = np.concatenate([faces, mirrored(faces)])
    batch = triplet_features(facing_right(faces), forest.triplets, 84) @ forest.combinations
    assert np.array([forest.inputs(one) for one in faces]) == pytest.approx(batch, abs=1e-3)


def test_the_shipped_forest_is_no_larger_than_the_papers(forest):
    assert forest.parameters <= 250_000
