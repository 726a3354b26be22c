import numpy as np
import pytest

from driver_monitor import Monitor, Settings
from driver_monitor.face.detector import Detector
from driver_monitor.face.verifier import Verifier
from tests.support import FRAME_NS, centre, scene, with_noise

DRIVER, PASSENGER = (440, 250, 190), (130, 220, 130)


def drive(monitor, *scenes):
    """For scenes of (seconds, faces), the x of the face that is followed in each frame."""
    followed, index = [], 0
    for seconds, faces in scenes:
        frame = scene(*faces)
        states = [
            monitor.process(frame, (index + k) * FRAME_NS) for k in range(round(30 * seconds))
        ]
        followed.append([state.face and centre(state)[0] for state in states])
        index += len(states)
    return followed


def all_on(face, followed):
    return followed == [pytest.approx(face[0], abs=25)] * len(followed)


def test_the_largest_face_is_the_driver(monitor):
    assert all_on(DRIVER, drive(monitor, (4, [DRIVER, PASSENGER]))[0])


def test_a_passenger_who_was_seen_first_gives_way_to_the_driver(monitor):
    alone, _, together = drive(
        monitor, (1, [PASSENGER]), (1.6, [DRIVER, PASSENGER]), (3, [DRIVER, PASSENGER])
    )
    assert all_on(PASSENGER, alone[-3:])
    assert all_on(DRIVER, together)


@pytest.mark.parametrize("light", [1, 0.15])
@pytest.mark.parametrize("alone_s", [4.6, 6.1, 7.6])
def test_a_driver_who_enters_a_still_cabin_is_followed_at_the_next_search(monitor, alone_s, light):
    alone, both = (
        (light * scene(*faces)).astype(np.uint8) for faces in ([PASSENGER], [DRIVER, PASSENGER])
    )
    for index, frame in enumerate([alone] * round(30 * alone_s) + [both] * 47):
        state = monitor.process(frame, index * FRAME_NS)
    assert all_on(DRIVER, [centre(state)[0]])


def test_catching_up_takes_the_search_out_of_the_frames_and_changes_no_state(monitor, monkeypatch):
    frames = [scene(PASSENGER)] * 30 + [scene(DRIVER, PASSENGER)] * 70
    plain = [monitor.process(frame, index * FRAME_NS) for index, frame in enumerate(frames)]
    assert all_on(DRIVER, [centre(plain[-1])[0]])
    monitor.reset()
    searches, detect = [], Detector.__call__
    monkeypatch.setattr(Detector, "__call__", lambda *call: searches.append(call) or detect(*call))
    for index, frame in enumerate(frames):
        searches.clear()
        assert monitor.process(frame, index * FRAME_NS) == plain[index]
        assert not searches or index == 0 or plain[index - 1].face is None
        monitor.catch_up()


def test_a_still_cabin_is_seldom_searched_though_the_driver_moves(monitor, monkeypatch):
    drive(monitor, (2, [DRIVER]))
    searches, detect = [], Detector.__call__
    monkeypatch.setattr(Detector, "__call__", lambda *call: searches.append(call) or detect(*call))
    rng = np.random.default_rng(0)
    for index in range(60, 360, 3):
        frame = scene((DRIVER[0] + 10 * np.sin(index / 20), *DRIVER[1:]))
        noisy = np.clip(frame + rng.normal(0, 4, frame.shape), 0, 255).astype(np.uint8)
        assert monitor.process(noisy, index * FRAME_NS).status == "ok"
    assert len(searches) == 1


def test_a_driver_whom_the_searches_missed_is_found_in_a_still_cabin(monitor, monkeypatch):
    drive(monitor, (1, [PASSENGER]))
    both = scene(DRIVER, PASSENGER)
    monkeypatch.setattr(Detector, "__call__", lambda *_: [])
    for index in range(30, 300):
        if index == 120:
            monkeypatch.undo()
        state = monitor.process(both, index * FRAME_NS)
    assert all_on(DRIVER, [centre(state)[0]])


def test_a_driver_who_looks_back_is_not_replaced_by_the_passenger(monitor):
    _, hidden, back = drive(
        monitor, (1, [DRIVER, PASSENGER]), (3, [PASSENGER]), (1, [DRIVER, PASSENGER])
    )
    assert set(hidden) == {None}
    assert all_on(DRIVER, back[9:])


def test_after_the_hold_a_smaller_face_is_followed(monitor):
    assert all_on(PASSENGER, drive(monitor, (1, [DRIVER]), (7, [PASSENGER]))[1][-20:])


@pytest.mark.parametrize("passenger_px", [110, 138])
def test_a_passenger_who_leans_towards_the_camera_is_not_followed(monitor, passenger_px):
    driver, seated, leaning = (470, 250, 150), (130, 220, passenger_px), (170, 230, 200)
    for followed in drive(
        monitor, (2, [driver, seated]), (4, [driver, leaning]), (2, [driver, seated])
    ):
        assert all_on(driver, followed)


@pytest.mark.parametrize(("hidden_s", "lean_s"), [(0, 9), (0, 11), (0, 13), (0.5, 4)])
def test_a_passenger_who_took_the_seat_gives_way_on_sitting_back(monitor, hidden_s, lean_s):
    driver, seated, leaning = (440, 250, 160), (150, 220, 130), (150, 220, 195)
    back = [(1 / 30, [driver, (150, 220, size)]) for size in range(195, 130, -3)]
    lean = (hidden_s, [leaning]), (lean_s, [driver, leaning])
    followed = drive(monitor, (2, [driver, seated]), *lean, *back, (2, [driver, seated]))
    assert all_on(leaning, followed[2][-5:])
    assert all_on(driver, followed[-1][-5:])


def test_a_driver_who_took_the_seat_by_sitting_up_keeps_it_through_a_short_lean(monitor):
    driver, seated, leaning = (440, 250, 175), (150, 220, 140), (150, 220, 185)
    start = (2, [(440, 250, 125), seated]), (12, [driver, seated])
    *_, lean, after = drive(monitor, *start, (2, [driver, leaning]), (2, [driver, seated]))
    assert all_on(driver, lean + after)


def test_a_driver_who_lost_the_seat_to_a_like_face_gets_it_back(monitor):
    driver, passenger = (470, 250, 165), (130, 220, 152)
    _, away, back = drive(
        monitor, (1, [driver, passenger]), (7, [passenger]), (2, [driver, passenger])
    )
    assert all_on(passenger, away[-5:])
    assert all_on(driver, back[-5:])


def test_two_faces_of_one_size_are_not_swapped(monitor):
    first, second = (160, 240, 170), (480, 240, 175)
    assert all_on(first, drive(monitor, (1, [first]), (5, [first, second]))[1])


def test_a_larger_face_outside_the_region_is_never_followed():
    monitor = Monitor(Settings(face={"region": (0, 0, 0.5, 1)}))
    empty, together = drive(monitor, (1, [DRIVER]), (4, [DRIVER, PASSENGER]))
    assert set(empty) == {None}
    assert all_on(PASSENGER, together[30:])
    assert centre(monitor.process_still(scene(DRIVER, PASSENGER)))[0] < 320


def test_the_new_driver_does_not_inherit_the_passengers_emotion(monitor):
    smiling = scene(PASSENGER)
    both = scene(DRIVER, expression="surprise")
    both[:, :260] = smiling[:, :260]
    states = [
        monitor.process(frame, k * FRAME_NS) for k, frame in enumerate([smiling] * 5 + [both] * 60)
    ]
    first = next(state for state in states if centre(state)[0] > 320)
    assert first.emotion.smoothed == first.emotion.probabilities


@pytest.mark.parametrize("place", [(60, 70), (320, 240), (580, 400)])
def test_an_80_px_face_is_found_within_a_second_and_kept(monitor, place):
    face = (*place, 80)
    assert all_on(face, drive(monitor, (0.1, []), (3, [face]))[1][30:])


@pytest.mark.parametrize("away_s", [6, 6.25, 6.5, 6.75])
def test_a_small_driver_who_was_long_away_is_found_as_soon_as_a_large_one(monitor, away_s):
    face = (320, 240, 85)
    assert all_on(face, drive(monitor, (1, [face]), (away_s, []), (0.5, [face]))[2][8:])


def test_the_seat_of_a_passenger_who_was_long_away_does_not_come_before_the_driver(monitor):
    followed = drive(monitor, (1, [PASSENGER]), (6, []), (1, [PASSENGER, DRIVER]))[2]
    assert all_on(DRIVER, [x for x in followed if x])


@pytest.mark.parametrize(
    ("seat", "leaning"),
    [
        ((420, 240, 160), lambda share: (420 - 200 * share, 240, 160)),
        ((420, 240, 100), lambda share: (420 - 200 * share, 240, 100)),
        ((320, 240, 130), lambda share: (320, 240 + 60 * share, 130 + 150 * share)),
    ],
    ids=["aside", "aside and small", "forward"],
)
def test_a_driver_who_leans_out_of_view_and_sits_back_is_known_at_once(monitor, seat, leaning):
    lean = [(1 / 30, [leaning(step / 30)]) for step in range(30)]
    back = drive(monitor, (2, [seat]), *lean, (0.5, []), (1, [seat]))[-1]
    assert all_on(seat, back[8:])
    assert monitor.process(scene(seat), 135 * FRAME_NS).attention.calibration > 0.2


def test_a_driver_who_slumps_out_of_sight_is_found_again(monitor):
    upright, slumped = (280, 200, 160), (420, 310, 160)
    assert all_on(slumped, drive(monitor, (1, [upright]), (0.3, []), (1, [slumped]))[2][8:])


def test_a_passenger_as_near_as_a_slump_is_not_taken_for_the_driver(monitor):
    driver, passenger = (430, 240, 170), (190, 240, 145)
    assert set(drive(monitor, (2, [driver, passenger]), (2, [passenger]))[1]) == {None}


@pytest.mark.parametrize("behind", [(230, 200, 120), (300, 200, 90)])
def test_a_face_behind_the_drivers_usual_place_is_not_taken_for_the_driver(monitor, behind):
    slump = [(1 / 30, [behind, (320 + 6 * step, 240 + 3 * step, 160)]) for step in range(30)]
    followed = drive(monitor, (2, [(320, 240, 160)]), *slump, (2, [behind]))
    assert all_on((494,), followed[-2])
    assert set(followed[-1]) == {None}


def test_a_slightly_earlier_time_does_not_hand_the_seat_to_the_passenger(monitor):
    drive(monitor, (1, [DRIVER, PASSENGER]), (1, [PASSENGER]))
    states = [monitor.process(scene(PASSENGER), index * FRAME_NS) for index in range(56, 90)]
    assert {state.status for state in states} == {"no_face"}


def test_a_face_that_leaves_is_gone_in_the_next_frame(monitor):
    assert set(drive(monitor, (1, [DRIVER]), (2, []))[1]) == {None}


def test_even_a_frozen_face_is_verified_again_and_again(monitor, monkeypatch):
    drive(monitor, (0.5, [DRIVER]))
    monkeypatch.setattr(Verifier, "__call__", lambda *_: -20.0)
    assert monitor.process(scene(DRIVER), 20 * FRAME_NS).status == "no_face"


@pytest.mark.parametrize("jump", [(60, 0), (-60, 0), (0, 60), (0, -60)])
def test_a_head_that_jumps_by_a_third_of_its_width_is_kept(monitor, jump):
    for index in range(3):
        monitor.process(scene((320, 240, 180)), index * FRAME_NS)
    x, y = 320 + jump[0], 240 + jump[1]
    state = monitor.process(scene((x, y, 180)), 3 * FRAME_NS)
    assert state.status == "ok"
    assert centre(state) == pytest.approx((x, y), abs=15)


def test_a_fast_head_is_never_lost(monitor):
    for index, x in enumerate(range(120, 540, 35)):
        assert centre(monitor.process(scene((x, 240, 180)), index * FRAME_NS))[0] == pytest.approx(
            x, abs=15
        )


@pytest.mark.parametrize("fps", [15, 120])
def test_an_empty_seat_is_searched_by_the_clock_and_not_by_the_frame(monitor, monkeypatch, fps):
    searches, detect = [], Detector.__call__
    monkeypatch.setattr(Detector, "__call__", lambda *call: searches.append(call) or detect(*call))
    frame = scene()
    for index in range(2 * fps):
        monitor.process(frame, index * 10**9 // fps)
    assert 8 <= len(searches) <= 14


@pytest.mark.parametrize("sigma", [0, 4])
def test_an_empty_seat_in_which_nothing_moves_is_seldom_searched(monitor, monkeypatch, sigma):
    searches, detect = [], Detector.__call__
    monkeypatch.setattr(Detector, "__call__", lambda *call: searches.append(call) or detect(*call))
    frames = with_noise(scene(), sigma, count=7)
    for index in range(110):
        if index == 40:
            searches.clear()
        monitor.process(frames[index % 7], index * 10**8)
    assert len(searches) == 4  # Twice, for large and for small faces.


@pytest.mark.parametrize(("size", "light"), [(190, 1), (80, 1), (190, 0.06), (80, 0.15)])
@pytest.mark.parametrize("empty_s", [4, 5.1])
def test_a_face_in_a_seat_that_was_long_still_is_found_at_once(monitor, size, light, empty_s):
    empty, taken = (with_noise(light * scene(*faces)) for faces in ([], [(320, 240, size)]))
    for index in range(count := round(30 * empty_s)):
        monitor.process(empty[index % 4], index * FRAME_NS)
    assert any(monitor.process(taken[k % 4], (count + k) * FRAME_NS).face for k in range(9))
