import subprocess
import sys
from pathlib import Path

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from driver_monitor import DriverState, InputError, Monitor, Settings
from tests.support import DEMO_SPANS, FRAME_NS, assert_valid_messages, centre, demo_frames, scene

STOCK_PREDICTOR = Path("/usr/share/dlib/shape_predictor_68_face_landmarks.dat")


def play(monitor, frames):
    return [monitor.process(frame, index * FRAME_NS) for index, frame in enumerate(frames)]


def test_the_label_follows_each_expression_within_half_a_second_and_stays(monitor):
    states = play(monitor, demo_frames())
    for emotion, span in DEMO_SPANS.items():
        assert {states[index].emotion.label for index in span[12:]} == {emotion}
    assert {(state.status, state.face, state.emotion) for state in states[264:288]} == {
        ("no_face", None, None)
    }
    assert states[-1].status == "ok"


def test_the_demo_driver_is_alert_whenever_in_view(monitor):
    states = play(monitor, demo_frames())
    assert {(state.status, state.drowsiness.level) for state in states} >= {("ok", "alert")}
    assert {state.drowsiness.level for state in states[264:288]} == {"unknown"}
    assert {(state.head, state.eyes) for state in states[264:288]} == {(None, None)}
    assert not any(states[-1].as_dict()["events"].values())


def test_a_face_in_another_seat_is_calibrated_afresh(monitor):
    first, both = scene((160, 240, 130)), scene((160, 240, 130), (460, 240, 220))
    states = play(monitor, [first] * 90 + [both] * 50)
    change = next(index for index, state in enumerate(states) if centre(state)[0] > 320)
    assert states[change - 1].attention.calibration > 0.25
    assert states[change].attention.calibration < 0.01


def test_a_still_is_not_smoothed_with_what_came_before(monitor):
    play(monitor, [scene((320, 240, 200), expression="surprise")] * 5)
    emotion = monitor.process_still(scene((320, 240, 200))).emotion
    assert emotion.smoothed == emotion.probabilities
    assert emotion.label == "happiness" == max(emotion.probabilities, key=emotion.probabilities.get)
    assert sum(emotion.probabilities.values()) == pytest.approx(1, abs=1e-9)


@pytest.mark.parametrize("shape", [(240, 320), (480, 640), (1080, 1920), (1280, 720)])
def test_the_box_is_in_the_pixels_of_the_source(monitor, shape):
    x, y, size = 0.4 * shape[1], 0.55 * shape[0], 0.4 * min(shape)
    state = monitor.process(scene((x, y, size), shape=shape), 0)
    assert centre(state) == pytest.approx((x, y), abs=0.1 * size)
    assert state.face.box[2] == pytest.approx(size, rel=0.12)


def test_a_dark_noisy_face_is_read(monitor):
    noise = np.random.default_rng(0).normal(0, 1, (480, 640))
    dark = np.clip(scene((320, 240, 200)) * 0.15 + noise, 0, 255).astype(np.uint8)
    assert monitor.process_still(dark).emotion.label == "happiness"


@pytest.mark.parametrize(
    "spoil",
    [
        pytest.param(lambda frame: frame // 32, id="all but black"),
        pytest.param(lambda frame: cv2.GaussianBlur(frame, (0, 0), 9), id="out of focus"),
    ],
)
def test_a_face_that_cannot_be_read_gets_no_emotion(monitor, spoil):
    frame = scene((320, 240, 200))
    state = play(monitor, [frame, spoil(frame)])[-1]
    assert (state.status, state.emotion) == ("unreliable", None)
    assert state.face is not None
    assert (state.eyes, state.drowsiness.level) == (None, "unknown")


def test_with_emotion_off_no_classifier_is_loaded():
    monitor = Monitor(Settings(emotion={"enabled": False, "model": "missing.npz"}))
    state = monitor.process(scene((320, 240, 200)), 0)
    assert (state.status, state.emotion) == ("ok", None)
    assert (state.eyes.state, state.drowsiness.level) == ("open", "alert")
    assert abs(state.head.yaw_deg) < 10


def test_landmarks_are_published_only_when_asked_for(monitor):
    frame = scene((320, 240, 200))
    assert b"landmarks" not in monitor.process(frame, 0).to_json()
    face = Monitor(Settings(face={"publish_landmarks": True})).process(frame, 0).face
    assert len(face.landmarks) == 68
    assert np.mean(face.landmarks[17:], axis=0) == pytest.approx((320, 240), abs=15)


@pytest.mark.skipif(not STOCK_PREDICTOR.exists(), reason="needs Debian's libdlib-data")
def test_the_stock_predictor_tracks_too():
    monitor = Monitor(Settings(face={"predictor": STOCK_PREDICTOR}))
    monitor.self_test()
    states = play(monitor, demo_frames()[:118])
    assert {state.status for state in states} == {"ok"}
    assert states[-1].emotion.label == "happiness"


def test_an_earlier_time_starts_a_new_stream(monitor):
    monitor.process(scene(), 100 * 10**9)
    assert monitor.process(scene((320, 240, 200)), 0).status == "ok"


@pytest.mark.parametrize(
    "frame",
    [
        np.zeros((480, 640, 3), np.uint8),
        np.zeros((480, 640), np.float32),
        np.zeros((0, 640), np.uint8),
        np.zeros((1, 20_000), np.uint8),
        None,
    ],
)
def test_a_wrong_frame_is_refused(monitor, frame):
    with pytest.raises(InputError, match="a frame"):
        monitor.process(frame, 0)


@given(
    height=st.integers(1, 300),
    width=st.integers(1, 300),
    low=st.integers(0, 255),
    seed=st.integers(0, 99),
)
def test_noise_and_blank_frames_of_any_size_hold_no_face(shared_monitor, height, width, low, seed):
    frame = np.random.default_rng(seed).integers(low, 256, (height, width), np.uint8)
    assert shared_monitor.process(frame, 0).status == "no_face"
    assert shared_monitor.process_still(frame[::-1]).status == "no_face"


@given(x=st.integers(-60, 700), y=st.integers(-60, 540), size=st.integers(60, 600))
def test_a_face_that_is_cut_by_the_edge_gives_a_valid_message(shared_monitor, x, y, size):
    shared_monitor.reset()
    assert_valid_messages(shared_monitor, [scene((x, y, size))] * 2)


FACE = scene((160, 120, 130), shape=(240, 320))
SIDES = st.sampled_from([1, 2, 39, 240, 320, 500])
SHAPES = st.tuples(SIDES, SIDES)
FRAMES = st.one_of(
    st.just(FACE),
    st.builds(np.full, st.just(FACE.shape) | SHAPES, st.sampled_from([0, 255]), st.just(np.uint8)),
    SHAPES.map(lambda shape: np.random.default_rng(0).integers(0, 256, shape, np.uint8)),
    SHAPES.map(lambda shape: cv2.resize(FACE, shape)),
    st.integers(-200, 200).map(lambda shift: np.roll(FACE, shift, axis=1)),
    st.just(FACE[::-1, ::2]),
)


@given(st.lists(FRAMES, min_size=2, max_size=12))
def test_any_mixture_of_frames_gives_valid_messages(shared_monitor, frames):
    shared_monitor.reset()
    assert_valid_messages(shared_monitor, [FACE, *frames])


@pytest.mark.parametrize("mirrored", [False, True])
@pytest.mark.parametrize("rotation_deg", [0, 90, 180, 270])
def test_a_turned_or_mirrored_camera_gives_the_drivers_own_angles(monitor, rotation_deg, mirrored):
    lean = cv2.getRotationMatrix2D((220, 200), 15, 1)
    upright = cv2.warpAffine(scene((220, 200, 180)), lean, (640, 480))

    def as_delivered(picture):
        return np.rot90(picture[:, ::-1] if mirrored else picture, rotation_deg // 90).copy()

    camera = {"rotation_deg": rotation_deg, "mirrored": mirrored}
    turned = Monitor(Settings(camera=camera, face={"publish_landmarks": True}))
    turned.self_test()
    state, expected = turned.process(as_delivered(upright), 0), monitor.process(upright, 0)
    assert state.head == expected.head
    assert state.head.roll_deg > 8
    x, y, width, height = expected.face.box
    inside = np.zeros_like(upright)
    inside[y : y + height, x : x + width] = 1
    assert state.face.box == cv2.boundingRect(as_delivered(inside))
    assert np.mean(state.face.landmarks[17:], axis=0) == pytest.approx(centre(state), abs=20)


def test_a_blocked_camera_holds_no_face_and_clears_when_the_cabin_shows(monitor):
    black = np.zeros((480, 640), np.uint8)
    frames = [scene((320, 240, 200))] * 5 + [black] * 20 + [scene()] * 70 + [black] * 90
    statuses = [state.status for state in play(monitor, frames + [scene()] * 10)]
    assert 95 + 30 < statuses.index("camera_blocked") < 95 + 90
    assert statuses[-1] == "no_face"


def test_the_self_test_holds_whatever_the_camera_is_to_look_for():
    monitor = Monitor(Settings(face={"region": (0, 0, 0.1, 0.1), "min_size": 1}))
    monitor.self_test()
    assert monitor.without_frame("starting") == DriverState(status="starting")


@pytest.mark.parametrize(
    ("program", "unwanted"),
    [
        (
            "import driver_monitor.cli.main, driver_monitor.service.daemon, "
            "driver_monitor.camera.sources; "
            "driver_monitor.Monitor()",
            {
                "sklearn",
                "scipy",
                "matplotlib",
                "joblib",
                "tqdm",
                "asyncio",
                "driver_monitor.training",
            },
        ),
        ("from driver_monitor import Subscriber", {"numpy", "cv2", "dlib"}),
        ("import driver_monitor.cli.main", {"numpy", "msgspec", "zmq"}),
    ],
)
def test_heavy_libraries_load_only_where_they_are_needed(program, unwanted):
    code = f"{program}; import sys; print(*sys.modules)"
    assert not unwanted & set(
        subprocess.check_output([sys.executable, "-c", code], text=True).split()
    )
