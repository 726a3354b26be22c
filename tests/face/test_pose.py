import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from benchmarks.footage import pointing_poses
from benchmarks.pose import errors_deg
from driver_monitor import Monitor, Settings
from driver_monitor.face.pose import to_camera
from tests.support import scene

ANGLE = st.floats(-40, 40)


@given(yaw=ANGLE, pitch=ANGLE, roll=ANGLE, x=st.floats(0, 640), y=st.floats(0, 480))
def test_the_closed_form_agrees_with_rotation_matrices(yaw, pitch, roll, x, y):
    # The axes point right, up and to the camera. The head turns, then nods, then leans.
    head = Rotation.from_euler("YXZ", (yaw, -pitch, roll), degrees=True)
    sight = (320 - x) / 500, (y - 240) / 600, 1
    seen = Rotation.align_vectors([sight], [(0, 0, 1)])[0].inv() * head
    slant, upright_yaw, nod = seen.as_euler("ZYX", degrees=True)
    half = 30 * np.exp(-1j * np.radians(slant))
    eyes = complex(x, y) - half, complex(x, y) + half
    found = to_camera(upright_yaw, -nod, eyes, (500, 600, 320, 240))
    assert found == pytest.approx((yaw, pitch, roll), abs=1e-4)


def test_a_head_that_leans_to_its_own_right_has_positive_roll(monitor):
    frame = scene((320, 240, 200))
    anticlockwise = cv2.warpAffine(frame, cv2.getRotationMatrix2D((320, 240), 15, 1), (640, 480))
    level, leaning = (monitor.process_still(picture).head for picture in (frame, anticlockwise))
    assert leaning.roll_deg - level.roll_deg == pytest.approx(15, abs=2)


def test_intrinsics_take_out_the_angle_at_which_a_face_is_seen(monitor):
    frame = scene((520, 240, 160))
    calibrated = Monitor(Settings(camera={"intrinsics": (400, 400, 320, 240)}))
    turned = (
        calibrated.process_still(frame).head.yaw_deg - monitor.process_still(frame).head.yaw_deg
    )
    # To look into the camera from the right of its picture, a driver turns to their own right.
    assert turned == pytest.approx(-np.degrees(np.arctan(200 / 400)), abs=2)


def test_unseen_people_get_their_pose(data, monitor):
    heads = [head for head in pointing_poses(data, unseen=True) if abs(head.yaw_deg) <= 45]
    errors = errors_deg(monitor, heads)
    assert len(errors) >= 0.9 * len(heads)
    assert (errors.mean(axis=0) <= (8, 10)).all()
