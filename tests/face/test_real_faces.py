"""People whom the face models have never seen."""

import numpy as np
import pytest

from benchmarks.calm import like_cabin
from benchmarks.footage import FACE_CLIPS, unseen_pointing
from driver_monitor.camera.images import find_images, read_image
from driver_monitor.camera.video import read_video
from driver_monitor.config import FaceSettings
from driver_monitor.face.finder import Finder
from driver_monitor.training.datasets.points import read_landmarked
from driver_monitor.training.landmark_error import judge_landmarks


def test_drivers_are_found_in_near_infrared(data, monitor):
    states = [monitor.process_still(read_image(path)) for path in find_images(data / "kmu-fed")]
    assert np.mean([state.status == "ok" for state in states]) >= 0.99


def test_turned_heads_are_found(data, monitor):
    found = [
        (yaw, monitor.process_still(image).face is not None) for image, yaw in unseen_pointing(data)
    ]
    assert np.mean([hit for yaw, hit in found if yaw <= 45]) >= 0.97
    assert np.mean([hit for yaw, hit in found if yaw == 60]) >= 0.80


def test_calm_faces_are_neutral_in_daylight_and_in_a_dark_cabin(data, monitor):
    plain = [image for image, yaw in unseen_pointing(data) if yaw <= 30]
    cabin, rng = (
        read_image(find_images(data / "kmu-fed")[100])[300:800, 600:1000],
        np.random.default_rng(0),
    )
    for images in (plain, [like_cabin(image, cabin, rng) for image in plain]):
        emotions = [monitor.process_still(image).emotion for image in images]
        assert (
            np.mean([bool(emotion) and emotion.label == "neutral" for emotion in emotions]) >= 0.9
        )


def test_landmarks_lie_where_people_put_them(data):
    figures = judge_landmarks(Finder(FaceSettings()), read_landmarked(data / "lfpw/testset"))
    assert figures["fitted"] >= 0.95
    assert figures["median_error"] <= 0.021
    assert figures["median_followed_error"] <= 0.018


def test_eyelids_close(data):
    finder = Finder(FaceSettings())

    def openings(folder):
        faces = [
            finder.largest(read_image(path)) for path in find_images(data / "cew" / folder)[::4]
        ]
        eyes = np.array([face.landmarks[36:48].reshape(2, 6) for face in faces if face])
        return (np.abs(eyes[..., 1] - eyes[..., 5]) / np.abs(eyes[..., 0] - eyes[..., 3])).mean(
            axis=1
        )

    assert np.percentile(openings("closed"), 90) < np.percentile(openings("open"), 10)


@pytest.mark.parametrize("clip", FACE_CLIPS)
def test_a_face_is_followed_through_a_clip(data, monitor, clip):
    assert all(monitor.process(*frame).face for frame in read_video(data / "clips" / clip))


def test_nothing_in_a_cartoon_is_a_face(data, monitor):
    frames = list(read_video(data / "clips/no-face.mp4"))
    assert {monitor.process(*frame).status for frame in frames} == {"no_face"}
    assert {monitor.process_still(frame.pixels).status for frame in frames} == {"no_face"}


def test_the_emotion_goes_with_the_face(data, monitor):
    states = [monitor.process(*frame) for frame in read_video(data / "clips/face-then-none.mov")]
    assert [state.emotion is not None for state in states] == [True] * 72 + [False] * 97
