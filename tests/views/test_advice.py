import cv2
import numpy as np
import pytest

from driver_monitor import DriverState
from driver_monitor.views.preview.advice import ADVICE, Adviser, find_faults
from tests.support import FRAME_NS, scene

MIN_SIZE = 1 / 6
GOOD = (320, 240, 200)


def tilted(picture):
    return cv2.warpAffine(picture, cv2.getRotationMatrix2D(GOOD[:2], -28, 1), (640, 480))


@pytest.mark.parametrize(
    ("faces", "spoil", "faults"),
    [
        ([GOOD], np.copy, []),
        ([], np.copy, ["no face"]),
        ([], lambda picture: picture // 16, ["dark", "no face"]),
        ([(320, 240, 88)], np.copy, ["small"]),
        ([(100, 240, 200)], np.copy, ["edge"]),
        ([GOOD], lambda picture: picture // 12, ["dark"]),
        ([GOOD], lambda picture: cv2.convertScaleAbs(picture, alpha=1.4), ["bright"]),
        ([GOOD], lambda picture: cv2.GaussianBlur(picture, (0, 0), 7), ["unclear"]),
        ([GOOD], tilted, ["tilted"]),
    ],
)
def test_each_fault_of_a_picture_is_named(monitor, faces, spoil, faults):
    picture = spoil(scene(*faces))
    assert find_faults(monitor.process_still(picture), picture, MIN_SIZE) == faults


def state(yaw_deg=0, pitch_deg=0, eyes="open", **fields):
    return DriverState.of(
        status="ok",
        face={"box": (220, 140, 200, 200), "quality": 1},
        head={"yaw_deg": yaw_deg, "pitch_deg": pitch_deg, "roll_deg": 0},
        eyes={"state": eyes},
        **fields,
    )


@pytest.mark.parametrize(
    ("given", "faults"),
    [
        (state(yaw_deg=-45), ["turned"]),
        (state(pitch_deg=35), ["below"]),
        (state(pitch_deg=-35), ["above"]),
        (state(eyes="unknown"), ["eyes"]),
        (state(eyes="closed"), []),
        (state(origin="camera", health={"fps": 6}), ["slow"]),
        (DriverState(status="camera_blocked"), ["blocked"]),
    ],
)
def test_each_fault_of_a_state_is_named(given, faults):
    assert find_faults(given, np.full((480, 640), 100, np.uint8), MIN_SIZE) == faults


def test_a_glance_gets_no_advice_and_a_steady_turn_does():
    adviser, picture = Adviser(MIN_SIZE), np.full((480, 640), 100, np.uint8)
    yaws = [0] * 30 + [50] * 10 + [0] * 30 + [50] * 30
    advice = [
        adviser.update(state(yaw, publish_ns=index * FRAME_NS), picture)
        for index, yaw in enumerate(yaws)
    ]
    assert not any(advice[:70])
    assert advice[-1] == [ADVICE["turned"]]


def test_a_camera_without_frames_may_be_held_by_the_service():
    [advice] = Adviser(MIN_SIZE).update(DriverState(status="camera_lost"), None)
    assert "systemctl stop driver-monitor" in advice
