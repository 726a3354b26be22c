from operator import ge

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import astuple

from tests.state.drives import AWAKE, GONE, RATES, SHUT, SUNGLASSES, Drive, every, face, onsets

LEFT, PHONE = face(40), face(-10, -30)


@pytest.fixture(params=RATES)
def drive(request):
    drive = Drive(request.param)
    drive.show(12, AWAKE)
    return drive


@pytest.mark.parametrize("fps", RATES)
@pytest.mark.parametrize(("yaw", "pitch"), [(0, 0), (-30, -12), (35, 0), (0, 25)])
def test_the_road_is_learned_wherever_the_camera_is(fps, yaw, pitch):
    drive = Drive(fps)
    states = drive.show(12, face(yaw, pitch))
    assert onsets(states, "attention") == pytest.approx({"unknown": 0, "attentive": 10})
    progress = [state.attention.calibration for _, state in states]
    assert progress == sorted(progress)
    assert (progress[0], progress[5 * fps], progress[-1]) == (0, pytest.approx(0.5, abs=0.02), 1)
    assert "distracted" in onsets(drive.show(4, face(yaw - 30, pitch)), "attention")


@pytest.mark.parametrize("away", [LEFT, face(-40), PHONE, face(0, 30)])
def test_one_long_glance_is_a_distraction(drive, away):
    states = drive.show(5, away)
    assert onsets(states, "attention") == pytest.approx({"attentive": 0, "distracted": 3})
    assert all(state.attention.away_s == pytest.approx(at, abs=1e-3) for at, state in states)
    back = onsets(drive.show(1, AWAKE), "attention")
    assert back == pytest.approx({"distracted": 0, "attentive": 0.5})
    assert (drive.now.attention.away_s, drive.now.events.distractions) == (0, 1)


def test_dropped_frames_do_not_slow_a_glance():
    drive = Drive(60)
    drive.show(12, AWAKE, keep=lambda index: index % 20 < 3)
    states = drive.show(4, LEFT, keep=lambda index: index % 20 < 3)
    assert onsets(states, "attention")["distracted"] == pytest.approx(3)


def test_mirror_checks_are_attentive(drive):
    assert set(onsets(drive.show(90, every(5, 1, LEFT)), "attention")) == {"attentive"}


def test_many_short_glances_are_one_distraction(drive):
    states = drive.show(30, every(3, 1.5, PHONE))
    assert onsets(states, "attention")["distracted"] == pytest.approx(19, abs=drive.frame_s)
    assert drive.now.events.distractions == 1
    drive.show(30, AWAKE)
    assert set(onsets(drive.show(2, PHONE), "attention")) == {"attentive"}


def test_a_head_that_wavers_at_the_limit_is_one_glance(drive):
    states = drive.show(4, every(0.8, 0.4, face(27), face(22)))
    assert onsets(states, "attention")["distracted"] == pytest.approx(3)


def test_a_face_that_is_lost_in_mid_turn_is_looking_away(drive):
    drive.show(0.3, lambda at: face(22 * (at + 1 / drive.fps) / 0.3))
    states = drive.show(40, GONE)
    assert onsets(states, "attention") == pytest.approx({"unknown": 0, "distracted": 3})
    assert (drive.now.attention.held, drive.now.events.distractions) == (True, 1)
    # After so long the road is learned again, but only a face that looks at the old one is back.
    assert {(s.attention.level, s.attention.held) for _, s in drive.show(2, LEFT)} == {
        ("distracted", True)
    }
    back = onsets(drive.show(11, AWAKE), "attention")
    assert back == pytest.approx(
        {"distracted": 0, "unknown": 0.5, "attentive": 10}, abs=drive.frame_s
    )


@pytest.mark.parametrize("last", [AWAKE, face(16)])
def test_a_face_that_vanishes_without_turning_is_unknown(drive, last):
    drive.show(2, last)
    states = drive.show(10, GONE)
    assert {(s.attention.level, s.attention.away_s, s.drowsiness.level) for _, s in states} == {
        ("unknown", 0, "unknown")
    }


def test_the_frame_that_loses_the_face_clears_no_alarm(drive):
    drive.show(4, LEFT)
    drive.show(0.5, AWAKE)
    states = drive.show(1, GONE)
    assert {(s.attention.level, s.attention.held) for _, s in states} == {("distracted", True)}


def test_sunglasses_do_not_hide_the_head():
    assert "attentive" in onsets(Drive().show(11, SUNGLASSES), "attention")


@pytest.mark.parametrize(("pitch", "level"), [(-30, "distracted"), (30, "attentive")])
def test_behind_sunglasses_a_hanging_head_never_becomes_forward(drive, pitch, level):
    drive.show(120, face(0, pitch, look=None))
    assert drive.now.attention.level == level


def test_a_head_that_still_hangs_after_a_long_absence_clears_no_alarm(drive):
    hanging = face(0, -30, look=None)
    for seconds, seen in [(5, hanging), (31, GONE), (20, hanging)]:
        drive.show(seconds, seen)
    assert drive.now.attention.level == "distracted"
    drive.show(11, SUNGLASSES)
    assert drive.now.attention.level == "attentive"


@pytest.mark.parametrize("fps", RATES)
def test_a_first_minute_on_the_phone_is_unlearned(fps):
    drive = Drive(fps)
    drive.show(60, PHONE)
    assert onsets(drive.show(50, AWAKE), "attention") == pytest.approx(
        {"attentive": 0, "distracted": 3}
    )
    assert drive.now.attention.level == "attentive"
    assert onsets(drive.show(4, PHONE), "attention")["distracted"] == pytest.approx(3)


def test_a_long_glance_does_not_move_the_road(drive):
    drive.show(40, LEFT)
    assert drive.now.attention.level == "distracted"
    drive.show(30, AWAKE)
    assert set(onsets(drive.show(5, face(-23)), "attention")) == {"attentive"}


def test_the_road_follows_a_driver_who_slowly_sinks_into_the_seat():
    states = Drive(10).show(1200, lambda at: face(0, -25 * at / 1200))
    assert set(onsets(states[110:], "attention")) == {"attentive"}


def test_a_noisy_restless_drive_raises_nothing():
    rng = np.random.default_rng(0)
    glances = [(45, 0), (-40, 5), (-30, 20), (0, -25), (-70, 0), (70, 0), (-30, -25), (30, 30)]

    def seen(at):
        aim = glances[int(at // 6) % len(glances)] if at % 6 < 1 else (0, 0)
        return face(*rng.normal(aim, 4).tolist())

    drive = Drive(30)
    assert set(onsets(drive.show(300, seen)[450:], "attention")) == {"attentive"}


def test_a_fixed_direction_needs_no_calibration_and_never_moves():
    drive = Drive(10, attention={"forward_deg": (40, 0)})
    assert {(s.attention.level, s.attention.calibration) for _, s in drive.show(1, LEFT)} == {
        ("attentive", 1)
    }
    drive.show(600, AWAKE)
    assert drive.now.attention.level == "distracted"


@pytest.mark.parametrize(("absent_s", "calibration"), [(20, 1), (31, 0)])
def test_only_a_long_absence_starts_the_baselines_afresh(drive, absent_s, calibration):
    drive.show(absent_s, GONE)
    assert drive.show(1, AWAKE)[0][1].attention.calibration == pytest.approx(calibration, abs=0.02)


def test_the_next_driver_does_not_wait_long_for_the_last_ones_alarm_to_end(drive):
    drive.show(4, LEFT)
    drive.show(120, GONE)
    assert onsets(drive.show(12, face(0, -16)), "attention")["attentive"] < 11


def test_a_head_that_is_still_turned_after_a_long_absence_stays_distracted(drive):
    drive.show(4, LEFT)
    drive.show(31, GONE)
    assert onsets(drive.show(47, LEFT), "attention") == pytest.approx(
        {"distracted": 0, "attentive": 45.5}, abs=0.21
    )


@given(
    st.lists(
        st.tuples(
            st.sampled_from([AWAKE, SHUT, SUNGLASSES, LEFT, GONE]),
            st.sampled_from([0.1, 0.4, 1.5, 4, 11]),
            st.sampled_from([0, 0, 0, -3, 2, 100]),
        ),
        max_size=20,
    )
)
def test_in_any_drive_a_missing_face_holds_alarms_and_totals_never_fall(script):
    drive = Drive(10)
    before = drive.show(11, AWAKE)[-1][1]
    for seen, seconds, jump_s in script:
        drive.time_s += jump_s
        for _, state in drive.show(seconds, seen):
            assert all(map(ge, astuple(state.events), astuple(before.events)))
            for part in ("drowsiness", "attention") if seen is GONE else ():
                was, now = getattr(before, part).level, getattr(state, part)
                assert now.level not in ("alert", "attentive")
                assert now.held == (now.level != "unknown")
                assert now.level == was or was in ("alert", "attentive", "unknown")
            before = state
