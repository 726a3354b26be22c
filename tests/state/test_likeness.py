"""Another face in the same seat, with patterns that stand in for faces."""

import numpy as np
import pytest

from tests.state.drives import AWAKE, GONE, RATES, SHUT, SUNGLASSES, Drive, every, face

FIRST, SECOND = np.random.default_rng(0).integers(0, 256, (2, 40, 40), np.uint8)


def showing(portrait, seen=AWAKE):
    return seen._replace(portrait=lambda: portrait)


def returned_to(fps=10, away_s=2, **settings):
    drive = Drive(fps, **settings)
    drive.show(12, showing(FIRST))
    drive.show(away_s, GONE)
    return drive


def afresh_s(states):
    return next((since_s for since_s, state in states if state.attention.calibration < 1), None)


@pytest.mark.parametrize("fps", RATES)
def test_another_face_starts_afresh_after_ten_seconds_and_is_then_known(fps):
    drive = returned_to(fps)
    assert afresh_s(drive.show(21, showing(SECOND))) == pytest.approx(10, abs=drive.frame_s)
    drive.show(2, GONE)
    assert afresh_s(drive.show(12, showing(SECOND))) is None
    drive.show(2, GONE)
    assert afresh_s(drive.show(12, showing(FIRST))) == pytest.approx(10, abs=drive.frame_s)


def test_a_gap_in_the_frames_is_an_absence_too():
    drive = returned_to(away_s=0)
    drive.time_s += 5
    assert afresh_s(drive.show(12, showing(SECOND))) is not None


@pytest.mark.parametrize("hidden", [slice(0), slice(8), slice(24, None)], ids=["", "cap", "hand"])
def test_the_same_face_keeps_its_baselines(hidden):
    portrait = FIRST // 3
    portrait[hidden] = SECOND[hidden]
    assert afresh_s(returned_to().show(12, showing(portrait))) is None


def test_one_good_look_settles_the_doubt():
    drive = returned_to()
    drive.show(1, showing(FIRST))
    assert afresh_s(drive.show(12, showing(SECOND))) is None


def test_nobody_changes_seats_in_half_a_second():
    assert afresh_s(returned_to(away_s=0.5).show(12, showing(SECOND))) is None


@pytest.mark.parametrize("seen", [SHUT, SUNGLASSES, face(pitch=-30)], ids=["shut", "dark", "down"])
def test_the_comparison_waits_for_a_plain_view(seen):
    drive = returned_to()
    drive.show(2.5, showing(SECOND, seen))
    assert afresh_s(drive.show(12, showing(SECOND))) == pytest.approx(10, abs=0.21)


def test_a_drowsy_driver_is_taken_for_nobody_else():
    drive = Drive(10)
    drive.show(40, every(2, 0.5, SHUT, showing(FIRST)))
    drive.show(2, GONE)
    states = drive.show(20, showing(SECOND))
    assert {(s.drowsiness.level, s.attention.calibration) for _, s in states} == {("drowsy", 1)}


def test_a_minute_after_the_return_it_is_too_late_to_start_afresh():
    drive = returned_to()
    drive.show(61, SUNGLASSES)
    assert afresh_s(drive.show(12, showing(SECOND))) is None


def test_switched_off_it_takes_no_look():
    drive = Drive(10, stream={"min_likeness": 0})
    seen = AWAKE._replace(portrait=pytest.fail)
    for seconds, shown in ((12, seen), (2, GONE), (12, seen)):
        drive.show(seconds, shown)
    assert drive.now.attention.level == "attentive"
