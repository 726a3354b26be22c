"""Drives made of photographs of people whom no model was trained on."""

import cv2
import numpy as np
import pytest

from benchmarks.eyes import covered, looped, recordings
from driver_monitor import Monitor, Settings
from driver_monitor.camera.images import read_image
from driver_monitor.camera.video import read_video
from driver_monitor.training.datasets.eyes import read_eye_data
from driver_monitor.training.eye_scores import accuracy, answer_faces
from recipes.split_state_data import faces
from tests.state.drives import onsets
from tests.support import (
    command,
    face_in_frame,
    json_lines,
    listen,
    scene,
    started,
    until,
    write_image,
    write_video,
)

EMPTY = scene()


@pytest.fixture(scope="module")
def unseen(data):
    def paths(wanted):
        return [path for part, label, path in faces(data) if (part, label) == ("test", wanted)]

    return {label: paths(label) for label in ("open", "closed", "awake")}


@pytest.fixture(scope="module")
def awake(unseen):
    return face_in_frame(unseen["open"][0])


@pytest.fixture(scope="module")
def shut(unseen):
    return face_in_frame(unseen["closed"][0])


def pointing(data, sitting, pan="+0", size=200):
    """A level head of Pointing'04, by its person and series."""
    return face_in_frame(next((data / "pointing04").glob(f"person{sitting}??+0{pan}.jpg")), size)


class Camera:
    """Shows pictures to a monitor, each frame with fresh noise."""

    def __init__(self, monitor, fps):
        self.monitor, self.fps, self.index = monitor, fps, 0
        self._noise = np.random.default_rng(0).integers(0, 5, (7, 480, 640), np.uint8)

    def show(self, seconds, picture):
        states = []
        for count in range(round(seconds * self.fps)):
            frame = cv2.add(picture, self._noise[self.index % 7])
            self.now = self.monitor.process(frame, round(self.index * 1e9 / self.fps))
            self.index += 1
            states.append((count / self.fps, self.now))
        return states


@pytest.mark.parametrize("fps", [10, 30, 60])
def test_a_driver_falls_asleep_slumps_out_of_view_and_wakes(monitor, awake, shut, fps):
    camera = Camera(monitor, fps)
    assert set(onsets(camera.show(2, awake), "drowsiness")) == {"alert"}
    assert onsets(camera.show(6.5, shut), "drowsiness") == pytest.approx(
        {"alert": 0, "microsleep": 1, "sleep": 3, "unresponsive": 6}, abs=1.001 / fps
    )
    gone = {(s.status, s.drowsiness.level, s.drowsiness.held) for _, s in camera.show(2, EMPTY)}
    assert gone == {("no_face", "unresponsive", True)}
    camera.show(1, awake)
    assert (camera.now.drowsiness.level, camera.now.events.microsleeps) == ("alert", 1)


def test_a_driver_who_is_filmed_from_the_side_looks_away_and_back(data, monitor):
    camera = Camera(monitor, 10)
    camera.show(11, pointing(data, "071", "+30"))
    assert onsets(camera.show(4, pointing(data, "071", "-15")), "attention") == pytest.approx(
        {"attentive": 0, "distracted": 3}, abs=0.101
    )
    camera.show(1, pointing(data, "071", "+30"))
    assert (camera.now.attention.level, camera.now.events.distractions) == ("attentive", 1)


@pytest.mark.parametrize(("who", "calibrated"), [("072", True), ("081", False), ("101", False)])
def test_only_another_face_in_the_same_seat_starts_afresh(data, monitor, who, calibrated):
    camera = Camera(monitor, 10)
    camera.show(11, pointing(data, "071"))
    camera.show(2, EMPTY)
    camera.show(2, pointing(data, who))
    assert camera.now.attention.level == "attentive"
    camera.show(9, pointing(data, who))
    assert (camera.now.attention.calibration == 1) == calibrated


def test_a_passenger_does_not_clear_the_alarm_of_a_driver_who_has_slumped(monitor, shut):
    camera, passenger = Camera(monitor, 10), scene((90, 220, 100))
    camera.show(3.5, shut)
    states = camera.show(31, passenger)
    assert {(s.face, s.drowsiness.level) for at, s in states if at < 29.5} == {(None, "sleep")}
    assert camera.now.status == "ok"


@pytest.fixture(scope="module")
def cabin(unseen):
    def with_faces(driver_px, passenger_px, eyes="closed"):
        frame = np.full((480, 640), 90, np.uint8)
        if passenger_px:
            frame[:, :300] = face_in_frame(unseen["open"][0], passenger_px)[:, 170:470]
        if driver_px:
            frame[:, 340:] = face_in_frame(unseen[eyes][eyes == "open"], driver_px)[:, 170:470]
        return frame

    return with_faces


# Each step's seconds, and the sizes of the driver's and the passenger's faces.
PASSENGERS = {
    "leans over": [(3.5, 160, 120), (10, 160, 200)],
    "leans over a slumped driver": [(3.5, 160, 120), (10, 0, 200)],
    "leans over before the slump": [(4, 160, 120), (5, 160, 230), (8, 0, 230)],
    "leans in from out of sight": [(4, 160, 0), (8, 160, 200)],
    "leans in after the slump": [(4, 160, 0), (1, 0, 0), (8, 0, 200)],
    "looks away while leaning": [(4, 160, 120), (4, 160, 200), (2, 160, 0), (8, 160, 200)],
    "sat down first": [(2, 0, 120), (4, 160, 120, "open"), (4, 160, 120), (8, 0, 120)],
}


@pytest.mark.parametrize("steps", PASSENGERS.values(), ids=PASSENGERS)
def test_a_passenger_does_not_clear_a_sleepers_alarm(monitor, cabin, steps):
    camera = Camera(monitor, 10)
    for seconds, *who in steps:
        states = camera.show(seconds, cabin(*who))
    assert {state.drowsiness.level for _, state in states} <= {"sleep", "unresponsive"}


def test_the_driver_gets_the_seat_back_from_a_passenger_who_got_in_close_by(monitor, cabin):
    camera = Camera(monitor, 10)
    for seconds, passenger_px in ((4, 0), (3, 200), (10, 150)):
        camera.show(seconds, cabin(160, passenger_px, "open"))
    assert "microsleep" in onsets(camera.show(2, cabin(160, 150)), "drowsiness")


def test_a_driver_who_looks_about_gets_the_seat_from_a_sleeping_passenger(monitor, cabin):
    camera = Camera(monitor, 10)
    for seconds, larger_px in ((4, 0), (18, 170), (2, 0), (14, 170)):
        camera.show(seconds, cabin(120, larger_px))
    assert (camera.now.drowsiness.level, camera.now.face.box[0] < 300) == ("alert", True)


def test_a_distracted_driver_who_comes_back_nearer_is_followed_at_once(data, monitor):
    def sitting(pan, size, shift):
        return np.roll(pointing(data, "071", pan, size), shift, axis=1)

    camera = Camera(monitor, 10)
    camera.show(11, sitting("+0", 140, -100))
    camera.show(4, sitting("+45", 140, -100))
    camera.show(2, EMPTY)
    assert camera.now.attention.level == "distracted"
    camera.show(1.5, sitting("+0", 185, 50))
    assert camera.now.attention.level == "attentive"


def test_a_clock_that_steps_back_does_not_give_a_sleepers_seat_away(monitor, cabin):
    camera = Camera(monitor, 10)
    camera.show(4, cabin(160, 120))
    camera.index -= 20
    assert {state.drowsiness.level for _, state in camera.show(3, cabin(0, 120))} == {"sleep"}


@pytest.mark.parametrize("kind", [np.uint64, np.int64, float])
def test_a_capture_time_may_be_any_kind_of_number(monitor, shut, kind):
    states = [monitor.process(shut, kind(5e12 + index * 1e9 / 3)) for index in range(5)]
    assert states[-1].drowsiness.level == "microsleep"


def test_the_refit_each_second_makes_no_jump_in_a_turned_heads_pose(data, monitor):
    picture = pointing(data, "081", "-45")
    heads = [state.head for at, state in Camera(monitor, 10).show(9, picture) if at > 0.5]
    assert np.ptp([(head.yaw_deg, head.pitch_deg) for head in heads], axis=0).max() < 10


def test_only_a_reset_clears_an_alarm(monitor, shut):
    Camera(monitor, 10).show(1.5, shut)
    states = [
        monitor.process(EMPTY, 0),
        monitor.process(EMPTY[:240], 1),
        monitor.process(EMPTY, 3600 * 10**9),
        monitor.without_frame("camera_lost"),
    ]
    assert {(s.drowsiness.level, s.drowsiness.held, s.events.microsleeps) for s in states} == {
        ("microsleep", True, 1)
    }
    monitor.reset()
    state = monitor.without_frame("starting")
    assert (state.drowsiness.level, state.events.microsleeps) == ("unknown", 0)


def test_the_daemons_last_message_holds_the_alarm_and_watch_shows_it(tmp_path, shut, endpoint):
    image = write_image(tmp_path / "shut.png", shut)
    with (
        listen(endpoint) as subscriber,
        started("watch", "--endpoint", endpoint, "--until-stopped") as watch,
        started("run", "--source", image, "--endpoint", endpoint, "--loop") as daemon,
    ):
        while "SLEEP" not in (line := watch.stdout.readline()):
            assert line
        daemon.terminate()
        last = until(subscriber, "stopped")[-1]
        assert "SLEEP (HELD)" in watch.stdout.read()
    assert (last.drowsiness.held, last.events.microsleeps, last.eyes) == (True, 1, None)


def test_a_loop_does_not_join_its_closures(tmp_path, awake, shut, endpoint):
    clip = write_video(tmp_path / "clip.mp4", [shut] * 4 + [awake] * 6 + [shut] * 4)
    with (
        listen(endpoint) as subscriber,
        started("run", "--source", clip, "--endpoint", endpoint, "--loop"),
    ):
        states = [until(subscriber, "ok")[-1] for _ in range(45)]
    # Each closure's first frame is at 0 s, so one that ran across the cut would have 7 above it.
    timed = "".join("x" if state.eyes.closed_s else " " for state in states)
    assert max(map(len, timed.split())) == 3


def test_analyze_counts_for_each_recording(tmp_path, awake, shut):
    first = write_video(tmp_path / "a.mp4", [awake] * 5 + [shut] * 15, fps=10)
    second = write_video(tmp_path / "b.mp4", [awake] * 2, fps=10)
    lines = json_lines(command("analyze", first, second, "--output", "-").stdout)
    assert [line["events"]["microsleeps"] for line in lines] == [0] * 15 + [1] * 5 + [0] * 2


def test_unseen_faces_eyes_are_read(unseen):
    data = read_eye_data([])._replace(faces={label: unseen[label] for label in ("open", "closed")})
    assert accuracy(answer_faces(data, Settings(emotion={"enabled": False}))) >= 0.95


def test_a_rough_road_seldom_opens_a_sleepers_eyes(unseen, monitor):
    opened = 0
    sleepers = [
        path for path in unseen["closed"][:100] if monitor.process_still(read_image(path)).face
    ]
    for path in sleepers:
        eyes = monitor.process_still(cv2.blur(face_in_frame(path), (1, 13))).eyes
        opened += eyes is not None and eyes.state == "open"
    assert opened <= 0.08 * len(sleepers)


@pytest.mark.parametrize(("black", "white"), [(0, 255), (16, 235)])
def test_low_sun_seldom_opens_or_closes_eyes(unseen, monitor, black, white):
    misread = []
    for truth in ("open", "closed"):
        for picture in map(read_image, unseen[truth]):
            burnt = cv2.convertScaleAbs(picture, alpha=330 / picture.mean())
            burnt = cv2.convertScaleAbs(burnt, alpha=(white - black) / 255, beta=black)
            eyes = monitor.process_still(burnt).eyes
            misread.append(eyes is not None and eyes.state not in (truth, "unknown"))
    assert np.mean(misread) <= 0.025


def test_unseen_drivers_who_laugh_and_scowl_are_awake(unseen, monitor):
    closed = []
    for name, frames in recordings(unseen["awake"]):
        assert looped(monitor, frames, 3)[-1].events.microsleeps == 0, name
        closed += [monitor.process_still(frame).eyes.state == "closed" for frame in frames]
    assert np.mean(closed) <= 0.03


def test_closed_eyes_behind_sunglasses_are_unknown(unseen):
    monitor = Monitor(Settings(face={"publish_landmarks": True}))
    states = []
    for picture in map(read_image, unseen["closed"][:20]):
        if face := monitor.process_still(picture).face:
            states.append(monitor.process_still(covered(picture, face.landmarks, 15)))
    read = [state.eyes.state for state in states if state.eyes]
    assert len(read) >= 10
    assert set(read) == {"unknown"}


def test_a_blink_is_not_a_nod(data, monitor):
    states = [
        monitor.process(*frame) for frame in read_video(data / "clips/expressions-glasses.mp4")
    ]
    pitch_deg = {
        name: np.mean([state.head.pitch_deg for state in states if state.eyes.state == name])
        for name in ("open", "closed")
    }
    assert pitch_deg["closed"] == pytest.approx(pitch_deg["open"], abs=8)
    assert (states[-1].events.microsleeps, states[-1].events.yawns) == (0, 0)
    assert states[-1].eyes.blinks_per_min in range(11, 17)
