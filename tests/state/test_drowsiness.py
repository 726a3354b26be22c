import pytest
from hypothesis import given
from hypothesis import strategies as st

from driver_monitor.face.eyes import EyeLook
from tests.state.drives import (
    AWAKE,
    CLOSED_LOOK,
    GONE,
    RATES,
    SHUT,
    SUNGLASSES,
    Drive,
    every,
    face,
    onsets,
)

LEVELS = {"alert": 0, "microsleep": 1, "sleep": 3, "unresponsive": 6}
YAWN = face(lips=0.7, width=0.65)


@pytest.fixture(params=RATES)
def drive(request):
    drive = Drive(request.param)
    drive.show(5, AWAKE)
    return drive


def test_a_driver_falls_asleep_and_wakes(drive):
    states = drive.show(7, SHUT)
    assert onsets(states, "drowsiness") == pytest.approx(LEVELS, abs=1e-6)
    assert all(state.eyes.closed_s == pytest.approx(at, abs=1e-3) for at, state in states)
    woken = drive.show(1, AWAKE)
    assert onsets(woken, "drowsiness") == pytest.approx({"unresponsive": 0, "alert": 0.3})
    assert {(state.eyes.state, state.eyes.closed_s) for _, state in woken} == {("open", 0)}
    assert (drive.now.events.microsleeps, drive.now.eyes.blinks_per_min) == (1, 0)


def test_each_microsleep_counts_once_and_a_slow_blink_not_at_all(drive):
    for closed_s in (1.2, 0.9, 2.0):
        drive.show(closed_s, SHUT)
        drive.show(2, AWAKE)
    assert (drive.now.events.microsleeps, drive.now.eyes.blinks_per_min) == (2, 1)


def test_misread_frames_do_not_put_an_alarm_off():
    drive = Drive(30)
    drive.show(5, AWAKE)
    states = drive.show(7, lambda at: AWAKE if round(30 * at) % 10 == 5 else SHUT)
    assert onsets(states, "drowsiness") == pytest.approx(LEVELS, abs=1e-6)


def test_eyes_that_flicker_shut_are_timed_only_while_shut():
    drive = Drive(30)
    drive.show(5, AWAKE)
    states = drive.show(2.5, lambda at: AWAKE if round(30 * at) % 3 else SHUT)
    assert set(onsets(states, "drowsiness")) == {"alert"}


def test_closed_eyes_in_frames_too_sparse_to_time_are_never_alert():
    drive = Drive(1)
    assert onsets(drive.show(3, AWAKE), "drowsiness") == {"alert": 0}
    assert onsets(drive.show(9, SHUT), "drowsiness") == {"unknown": 0}


@given(dropped=st.lists(st.booleans(), min_size=5, max_size=5))
def test_dropped_frames_delay_a_level_only_until_the_next_frame(dropped):
    drive = Drive(30)
    drive.show(1, AWAKE)
    states = drive.show(7, SHUT, keep=lambda index: not [False, *dropped][index % 6])
    for at, state in states:
        due = [level for level, from_s in LEVELS.items() if at >= from_s - 1e-6][-1]
        assert (state.drowsiness.level, state.eyes.closed_s) == (due, pytest.approx(at, abs=1e-3))


def test_the_levels_follow_their_settings():
    drive = Drive(drowsiness={"microsleep_s": 1.5, "sleep_s": 2, "unresponsive_s": 4})
    drive.show(1, AWAKE)
    assert onsets(drive.show(5, SHUT), "drowsiness") == pytest.approx(
        {"alert": 0, "microsleep": 1.5, "sleep": 2, "unresponsive": 4}
    )


@pytest.mark.parametrize("unread", [SUNGLASSES, GONE])
def test_one_unread_frame_does_not_restart_a_closure(unread):
    drive = Drive(30)
    drive.show(0.5, SHUT)
    drive.show(1 / 30, unread)
    assert onsets(drive.show(1, SHUT), "drowsiness")["microsleep"] == pytest.approx(0.5)


def test_a_flutter_of_the_lids_is_not_waking(drive):
    drive.show(3.5, SHUT)
    states = drive.show(0.2, AWAKE) + drive.show(2, SHUT)
    assert set(onsets(states, "drowsiness")) == {"sleep"}
    assert drive.now.events.microsleeps == 1


def test_ordinary_blinking_is_alert(drive):
    assert set(onsets(drive.show(120, every(4, 0.2, SHUT)), "drowsiness")) == {"alert"}
    assert drive.now.eyes.perclos == pytest.approx(0.05, abs=0.002)
    assert drive.now.eyes.blinks_per_min == 15


def test_heavy_lids_are_drowsy_until_the_minute_has_cleared(drive):
    drive.show(60, AWAKE)
    # The eleventh closure of 0.7 s ends at 30.7 s, and passes 12% of the minute.
    heavy = onsets(drive.show(60, every(3, 0.7, SHUT)), "drowsiness")
    assert heavy == pytest.approx({"alert": 0, "drowsy": 30.7}, abs=drive.frame_s)
    assert drive.now.eyes.perclos == pytest.approx(14 / 60, abs=0.002)
    # Under 9% is left when 0.2 s of the eighth last closure has gone from the window.
    rested = onsets(drive.show(60, AWAKE), "drowsiness")
    assert rested["alert"] == pytest.approx(36.2, abs=drive.frame_s)
    assert (drive.now.eyes.perclos, drive.now.events.microsleeps) == (0, 0)


def test_eyes_that_only_ever_open_for_a_moment_are_drowsy(drive):
    levels = onsets(drive.show(40, every(1, 0.8, SHUT)), "drowsiness")
    # With the 5 s before, eyes have been read for half a minute at 25 s, and they open at 25.8 s.
    assert levels == pytest.approx({"alert": 0, "drowsy": 25.8}, abs=drive.frame_s)
    assert drive.now.drowsiness.level == "drowsy"


def test_yawns_are_counted_and_three_in_five_minutes_are_drowsy(drive):
    for count in (1, 2, 3):
        assert drive.now.drowsiness.level == "alert"
        yawning = [at for at, state in drive.show(4, YAWN) if state.drowsiness.yawning]
        assert yawning[0] == pytest.approx(2)
        drive.show(6, AWAKE)
        assert (drive.now.events.yawns, drive.now.drowsiness.yawning) == (count, False)
    later = onsets(drive.show(280, AWAKE), "drowsiness")
    assert later == pytest.approx({"drowsy": 0, "alert": 272}, abs=drive.frame_s)


def test_loud_talk_is_no_yawn(drive):
    drive.show(20, every(0.6, 0.4, YAWN))
    assert drive.now.events.yawns == 0


def test_eyes_shut_in_a_yawn_are_excused_but_not_for_ever(drive):
    gaping = face(look=CLOSED_LOOK, lids=0.05, lips=0.7)
    states = drive.show(2.2, gaping) + drive.show(0.4, SHUT) + drive.show(1, AWAKE)
    assert set(onsets(states, "drowsiness")) == {"alert"}
    assert onsets(drive.show(4, gaping), "drowsiness") == pytest.approx({"alert": 0, "sleep": 3})
    drive.show(1, AWAKE)
    assert onsets(drive.show(2, SHUT), "drowsiness")["microsleep"] == pytest.approx(1)


def test_laughing_with_shut_eyes_is_not_sleep_and_clears_no_alarm(drive):
    laughing = face(look=EyeLook(7.0), lids=0.05, lips=0.2, width=1.05)
    assert set(onsets(drive.show(10, laughing), "drowsiness")) == {"alert"}
    assert (drive.now.eyes.state, drive.now.eyes.perclos) == ("closed", 0)
    drive.show(0.5, face())
    drive.show(1.5, SHUT)
    assert set(onsets(drive.show(2, laughing), "drowsiness")) == {"microsleep"}


def test_no_laugh_excuses_shut_eyes_for_ever(drive):
    laughing = face(look=EyeLook(7.0), lids=0.05, lips=0.2, width=1.05)
    levels = onsets(drive.show(17, laughing), "drowsiness")
    assert levels == pytest.approx({"alert": 0, "sleep": 13, "unresponsive": 16})


def test_a_grin_only_puts_off_the_alarm_for_firmly_closed_eyes(drive):
    smiling = face(look=CLOSED_LOOK, lids=0.05, lips=0.1, width=0.97)
    assert onsets(drive.show(4, smiling), "drowsiness") == pytest.approx({"alert": 0, "sleep": 3})


def test_one_misread_mouth_excuses_nothing(drive):
    gaping = face(look=CLOSED_LOOK, lids=0.05, lips=0.7)
    states = drive.show(2, every(2, 0.1, gaping, SHUT))
    assert onsets(states, "drowsiness")["microsleep"] == pytest.approx(1)


def test_narrow_eyes_are_judged_against_their_own_baseline():
    doubtful = face(look=EyeLook(0.5), lids=0.15)
    narrow, wide = Drive(), Drive()
    narrow.show(10, face(lids=0.16))
    wide.show(10, face(lids=0.4))
    assert set(onsets(narrow.show(5, doubtful), "drowsiness")) == {"alert"}
    assert "sleep" in onsets(wide.show(5, doubtful), "drowsiness")
    narrow.show(31, GONE)  # Someone else may be driving now.
    assert "sleep" in onsets(narrow.show(5, doubtful), "drowsiness")


def test_a_driver_who_is_asleep_from_the_start_never_becomes_the_baseline():
    drive = Drive(10)
    states = drive.show(300, face(look=EyeLook(0.5), lids=0.13))
    assert onsets(states, "drowsiness") == pytest.approx(
        {"unknown": 0, "microsleep": 1, "sleep": 3, "unresponsive": 6}
    )
    assert {state.eyes.state for _, state in states} == {"closed"}
    assert drive.now.attention.calibration == 0


def test_eyes_on_the_threshold_do_not_flicker():
    wavering = every(
        0.2, 0.1, face(look=EyeLook(0.3), lids=0.21), face(look=EyeLook(-0.3), lids=0.21)
    )
    assert {state.eyes.state for _, state in Drive().show(0.9, wavering)} == {"closed"}


@pytest.mark.parametrize(
    "hidden", [SUNGLASSES, face(look=EyeLook(9.0, one_hidden=True), lids=0.05)]
)
def test_hidden_eyes_are_unknown_and_never_closed(drive, hidden):
    states = drive.show(10, hidden)
    assert {(s.eyes.state, s.drowsiness.level, s.drowsiness.held) for _, s in states} == {
        ("unknown", "unknown", False)
    }


@pytest.mark.parametrize("unseen", [GONE, SUNGLASSES])
def test_a_sleeper_who_drops_out_of_view_keeps_the_alarm(drive, unseen):
    drive.show(3.5, SHUT)
    states = drive.show(40, unseen)
    assert {(s.drowsiness.level, s.drowsiness.held) for _, s in states} == {("sleep", True)}
    drive.show(0.5, SHUT)
    assert (drive.now.drowsiness.level, drive.now.drowsiness.held) == ("sleep", False)
    drive.show(0.5, AWAKE)
    assert (drive.now.drowsiness.level, drive.now.events.microsleeps) == ("alert", 1)


@pytest.mark.parametrize("jump_s", [0.7, 5, 3600, -0.5, -5])
def test_a_jump_in_time_adds_nothing_and_clears_nothing(drive, jump_s):
    drive.show(0.8, SHUT)
    drive.time_s += jump_s
    assert max(state.eyes.closed_s for _, state in drive.show(0.8, SHUT)) < 0.8
    assert drive.now.events.microsleeps == 0
    drive.show(1, SHUT)
    drive.time_s += jump_s
    assert set(onsets(drive.show(0.5, SHUT), "drowsiness")) == {"microsleep"}
    assert drive.now.events.microsleeps == 1


@pytest.mark.parametrize("fps", [5, *RATES])
def test_one_misread_frame_a_second_puts_no_alarm_off_at_any_rate(fps):
    drive = Drive(fps)
    drive.show(5, AWAKE)
    states = drive.show(7, lambda at: AWAKE if round(fps * at) % fps == 0.8 * fps else SHUT)
    assert onsets(states, "drowsiness") == pytest.approx(LEVELS, abs=1e-6)


@pytest.mark.parametrize("fps", [5, 10])
def test_two_misread_frames_close_together_do_not_end_a_long_closure(fps):
    drive = Drive(fps)
    drive.show(5, AWAKE)
    states = drive.show(7, lambda at: AWAKE if round(fps * at) - 2 * fps in (0, 2) else SHUT)
    assert onsets(states, "drowsiness") == pytest.approx(LEVELS, abs=drive.frame_s)


@pytest.mark.parametrize(
    "script", [[(0.5, SHUT)], [(0.8, SHUT), (1 / 30, AWAKE)]], ids=["shortest", "misread"]
)
def test_a_nod_does_not_hang_on_its_last_frame(script):
    drive = Drive(30)
    for seconds, seen in [(5, AWAKE), *script, (1, GONE)]:
        drive.show(seconds, seen)
    assert drive.now.drowsiness.level == "microsleep"


def test_a_driver_who_nods_off_and_drops_out_of_view_raises_a_held_microsleep(drive):
    drive.show(0.7, SHUT)
    assert onsets(drive.show(20, GONE), "drowsiness") == pytest.approx(
        {"unknown": 0, "microsleep": 0.3}
    )
    assert (drive.now.drowsiness.held, drive.now.events.microsleeps) == (True, 1)
    drive.show(0.5, AWAKE)
    assert (drive.now.drowsiness.level, drive.now.events.microsleeps) == ("alert", 1)


@pytest.mark.parametrize(
    "script",
    [
        [(0.4, SHUT), (5, GONE)],
        [(0.7, SHUT), (5, SUNGLASSES), (5, GONE)],
        [(0.7, SHUT), (0.1, AWAKE), (5, GONE)],
        [(0.7, SHUT), (0.2, GONE), (1, AWAKE)],
        [(0.9, face(look=CLOSED_LOOK, lids=0.05, lips=0.7)), (5, GONE)],
    ],
    ids=["blink", "hidden eyes", "opened", "back in time", "yawn"],
)
def test_other_ways_to_lose_the_eyes_are_no_nod(drive, script):
    for seconds, seen in script:
        drive.show(seconds, seen)
    assert drive.now.events.microsleeps == 0


def test_a_gap_in_the_stream_ends_a_nod(drive):
    drive.show(0.7, SHUT)
    drive.time_s += 2
    assert set(onsets(drive.show(5, GONE), "drowsiness")) == {"unknown"}


@pytest.mark.parametrize("fps", RATES)
def test_half_a_minute_of_unread_eyes_does_not_end_drowsy(fps):
    drive = Drive(fps)
    drive.show(41, every(2, 0.5, SHUT))
    drive.show(32, SUNGLASSES)
    assert set(onsets(drive.show(10, every(2, 0.5, SHUT)), "drowsiness")) == {"drowsy"}
