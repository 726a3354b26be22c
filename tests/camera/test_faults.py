"""The checks on single frames, on scripted time."""

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from driver_monitor.camera.faults import Repeats, Unlit
from driver_monitor.camera.images import find_images, read_image
from driver_monitor.camera.picture import is_featureless
from tests.support import FRAME_NS, scene, with_noise

ROWS, COLUMNS = np.mgrid[:480, :640]


def kept(brightnesses, step_ns=FRAME_NS):
    is_unlit = Unlit()
    return [
        level
        for index, level in enumerate(brightnesses)
        if not is_unlit(np.full((48, 64), level, np.uint8), index * step_ns)
    ]


@pytest.mark.parametrize("cycle", [[120, 10], [120, 10, 10], [120, 70], [20, 2, 3]])
def test_only_the_lit_frames_are_kept(cycle):
    assert kept(cycle * 10) == [cycle[0]] * 10


def test_a_lost_flash_lets_no_unlit_frame_through():
    assert kept([120, 10, 10, 120, 10, 10, 10, 10, 120]) == [120] * 3


@pytest.mark.parametrize("fall", [[], np.geomspace(200, 15, 15).astype(int).tolist()])
def test_a_tunnel_costs_no_frame(fall):
    drive = [200] * 10 + fall + [15] * 30 + [200] * 10
    assert kept(drive) == drive


def test_an_emitter_that_dies_leaves_the_dark_frames_to_be_read():
    assert kept([120, 10] * 5 + [10] * 20) == [120] * 5 + [10] * 16


@given(st.lists(st.integers(0, 255), min_size=6, max_size=60), st.sampled_from([30, 10, 2]))
def test_no_light_makes_the_filter_leave_a_gap_that_would_lose_the_camera(levels, fps):
    is_unlit, last_s = Unlit(), 0
    for index, level in enumerate(levels):
        assert index / fps - last_s < 0.7
        if not is_unlit(np.full((1, 1), level, np.uint8), index * 10**9 // fps):
            last_s = index / fps


def test_one_changed_pixel_makes_a_new_frame():
    is_repeat, frame = Repeats(), scene()
    changed = frame.copy()
    changed[1, 1] ^= 1
    assert [is_repeat(f) for f in (frame, frame.copy(), changed, changed)] == [
        False, True, False, True,
    ]  # fmt: skip


@pytest.mark.parametrize(
    ("frame", "frozen"),
    [
        (np.zeros((480, 640), np.uint8), False),
        (np.full((480, 640), 255, np.uint8), False),
        (scene((320, 240, 200)) // 20, True),
        (with_noise(np.full((480, 640), 30), 5)[0], True),
    ],
)
def test_only_a_blank_frame_may_come_twice(frame, frozen):
    is_repeat = Repeats()
    assert [is_repeat(frame), is_repeat(frame)] == [False, frozen]


@pytest.mark.parametrize("noise", [0, 2, 12])
@pytest.mark.parametrize(
    "light",
    [
        pytest.param(0 * ROWS + 3, id="tape"),
        pytest.param(0 * ROWS + 255, id="the emitter's glare"),
        pytest.param(220 - ((COLUMNS - 320) ** 2 + (ROWS - 240) ** 2) / 1000, id="paper"),
        pytest.param(cv2.GaussianBlur(scene(), (0, 0), 60), id="a finger"),
    ],
)
def test_a_covered_lens_is_featureless_even_with_hot_pixels(light, noise):
    frame = with_noise(light, noise)[0]
    frame[100, 100] = frame[300, 400] = 255
    assert is_featureless(frame)


def test_a_dark_cabin_is_not_featureless(data):
    cabins = [read_image(path) for path in find_images(data / "kmu-fed")[::70]]
    assert cabins
    assert not any(is_featureless(with_noise(cabin * 0.15, 3, 1)[0]) for cabin in cabins)
