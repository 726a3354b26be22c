import copy

import numpy as np
import pytest

from driver_monitor import Monitor, Settings
from driver_monitor.messages.schema import HeadReading
from driver_monitor.views.annotation import draw_face, with_landmarks
from tests.support import scene


@pytest.fixture(scope="module")
def frontal():
    return Monitor(with_landmarks(Settings())).process_still(scene((240, 240, 200)))


@pytest.mark.parametrize(
    ("yaw_deg", "pitch_deg", "lie", "direction"),
    [
        (60, 0, lambda x, y: (x, y), (1, 0)),  # The driver's left is the picture's right.
        (0, 60, lambda x, y: (x, y), (0, -1)),
        (60, 0, lambda x, y: (480 - x, y), (-1, 0)),
        (0, 60, lambda x, y: (480 - x, y), (0, -1)),
        (60, 0, lambda x, y: (480 - y, x), (0, 1)),
    ],
)
def test_the_pin_points_where_the_head_does(frontal, yaw_deg, pitch_deg, lie, direction):
    state = copy.deepcopy(frontal)
    state.head = HeadReading(yaw_deg=yaw_deg, pitch_deg=pitch_deg, roll_deg=state.head.roll_deg)
    state.face.landmarks = [lie(*point) for point in state.face.landmarks]
    picture = draw_face(np.zeros((480, 480), np.uint8), state, (480, 480))
    rows, columns = np.nonzero(picture[..., 2] > 200)  # Only the pin has this much red.
    offset = np.array([columns.mean(), rows.mean()]) - state.face.landmarks[30]
    assert offset / np.hypot(*offset) == pytest.approx(direction, abs=0.05)
