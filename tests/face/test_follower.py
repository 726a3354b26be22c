import shutil

import cv2
import numpy as np
import pytest

from driver_monitor import Monitor, MonitorError, Settings
from driver_monitor.config import FaceSettings
from driver_monitor.face.finder import Finder
from driver_monitor.face.follower import Follower
from driver_monitor.face.geometry import Placement
from driver_monitor.face.measures import Measures
from driver_monitor.face.predictor import Predictor
from driver_monitor.model_file import SHIPPED
from driver_monitor.training.landmark_error import fit_error
from tests.support import FRAME_NS, scene, with_noise

HEAD = (320, 240, 180)


@pytest.fixture(scope="module")
def finder():
    return Finder(FaceSettings())


@pytest.mark.parametrize(("before", "after"), [("neutral", "surprise"), ("surprise", "neutral")])
def test_a_sudden_expression_is_there_in_the_next_frame(finder, before, after):
    frame = scene(HEAD, expression=after)
    last = finder.largest(scene(HEAD, expression=before))
    # The follower's own answer, since it always opens this drawn mouth less than the predictor.
    truth = finder.follow(frame, finder.largest(frame))
    was, wanted, got = (
        Measures.of(face.landmarks).lip_gap for face in (last, truth, finder.follow(frame, last))
    )
    assert abs(was - wanted) > 0.2
    assert abs(got - wanted) < 0.2 * abs(was - wanted)


@pytest.mark.parametrize("move", [(14, 0), (0, -14), (-10, 10)])
def test_a_moved_face_is_fitted_in_the_next_frame(finder, move):
    frame = scene(np.add(HEAD, (*move, 0)))
    face = finder.follow(frame, finder.largest(scene(HEAD)))
    assert fit_error(face.landmarks, finder.largest(frame).landmarks) < 0.02


@pytest.mark.parametrize("tilt_deg", [-18, -7, 12, 18, 30])
def test_a_tilted_face_is_followed_as_an_upright_one_is(finder, tilt_deg):
    def settled(frame, near):
        face = finder.fit(frame, near)
        for _ in range(5):
            face = finder.follow(frame, face)
        return face

    frame, middle, turn = scene(HEAD), complex(*HEAD[:2]), np.exp(1j * np.radians(tilt_deg))
    upright = settled(frame, finder.largest(frame).placement)
    wanted = middle + (upright.landmarks - middle) * turn
    tilted = cv2.warpAffine(frame, cv2.getRotationMatrix2D(HEAD[:2], -tilt_deg, 1), (640, 480))
    face = settled(tilted, Placement.of(wanted))
    assert fit_error(face.landmarks, wanted) < 0.01
    assert cv2.absdiff(face.patch, upright.patch).mean() < 5


def test_a_still_face_does_not_drift(finder):
    frames = with_noise(scene(HEAD), sigma=3, count=7)
    face = first = finder.largest(frames[0])
    for index in range(2000):
        face = finder.follow(frames[index % 7], face)
    assert fit_error(face.landmarks, first.landmarks) < 0.02


@pytest.mark.parametrize(
    ("own_predictor", "follower", "fits"),
    [(False, None, 2), (True, None, 40), (True, SHIPPED / "follower.npz", 2)],
)
def test_the_predictor_fits_once_a_second_or_without_a_follower_always(
    tmp_path, monkeypatch, own_predictor, follower, fits
):
    own = shutil.copy(SHIPPED / "landmarks.dat", tmp_path)
    predictor = own if own_predictor else SHIPPED / "../models/landmarks.dat"
    face = {"follower": follower, "predictor": predictor}
    monitor, frame = Monitor(Settings(face=face)), scene(HEAD)
    monitor.process(frame, 0)
    calls, predict = [], Predictor.__call__
    monkeypatch.setattr(Predictor, "__call__", lambda *call: calls.append(1) or predict(*call))
    assert all(monitor.process(frame, index * FRAME_NS).emotion for index in range(1, 41))
    assert len(calls) == fits


def test_a_steady_face_takes_one_step(finder, monkeypatch):
    face = finder.largest(frame := scene(HEAD))
    steps, step = [], Follower.step
    monkeypatch.setattr(Follower, "step", lambda *call: steps.append(1) or step(*call))
    finder.follow(frame, face)
    assert len(steps) == 1


@pytest.mark.parametrize(("array", "factor"), [("output", -1), ("offsets", 0)])
def test_the_self_test_notices_a_follower_that_loses_the_face(tmp_path, array, factor):
    with np.load(SHIPPED / "follower.npz") as archive:
        np.savez(tmp_path / "lost.npz", **dict(archive) | {array: factor * archive[array]})
    with pytest.raises(MonitorError, match="not followed"):
        Monitor(Settings(face={"follower": tmp_path / "lost.npz"})).self_test()


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
def test_the_self_test_notices_a_follower_that_overflows(tmp_path):
    with np.load(SHIPPED / "follower.npz") as archive:
        layers = ("weights0", "weights1", "weights2", "hidden", "output")
        huge = {name: np.full(archive[name].shape, 9e5) for name in layers}
        np.savez(tmp_path / "huge.npz", **dict(archive) | huge)
    with pytest.raises(MonitorError, match="not followed"):
        Monitor(Settings(face={"follower": tmp_path / "huge.npz"})).self_test()
