import math

import numpy as np
import pytest

from driver_monitor.state.smoothing import EmotionSmoother

FIRST, SECOND = [0.9, 0.1], [0.1, 0.9]


@pytest.mark.parametrize("fps", [10, 30, 60])
def test_the_filter_runs_on_time_and_not_on_frames(fps):
    smoother = EmotionSmoother(0.2, 0.15)
    smoother.update(FIRST, 0)
    for index in range(1, fps // 5 + 1):
        smoothed, _ = smoother.update(SECOND, index / fps)
    assert smoothed == pytest.approx([0.1 + 0.8 / math.e, 0.9 - 0.8 / math.e])


def test_a_near_tie_does_not_flicker():
    smoother = EmotionSmoother(0, 0.15)
    shares = [[0.55, 0.45], [0.45, 0.55]] * 10
    assert {smoother.update(share, index / 30)[1] for index, share in enumerate(shares)} == {0}
    assert smoother.update(SECOND, 0.7)[1] == 1


@pytest.mark.parametrize("fps", [10, 30, 60])
def test_a_passing_lead_does_not_take_the_label_and_a_lasting_one_does(fps):
    def labels(lasts_s):
        smoother = EmotionSmoother(0.15, 0.08)
        smoother.update(FIRST, 0)
        times_s = np.arange(1, fps // 2 + 1) / fps
        return [smoother.update(SECOND if t <= lasts_s else FIRST, t)[1] for t in times_s]

    assert set(labels(0.17)) == {0}
    assert labels(0.5)[-1] == 1


def test_a_long_gap_forgets_the_label():
    smoother = EmotionSmoother(0.2, 0.15)
    smoother.update(FIRST, 0)
    smoothed, label = smoother.update([0.48, 0.52], 2)
    assert (smoothed, label) == ([0.48, 0.52], 1)
