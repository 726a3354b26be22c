import pytest
from hypothesis import given
from hypothesis import strategies as st

from driver_monitor.state.timers import Window


@given(st.lists(st.tuples(st.integers(0, 600), st.booleans()), max_size=60))
def test_a_window_agrees_with_counting_each_millisecond(steps):
    window, history = Window(2.0), []
    for step_ms, was_so in steps:
        window.add(step_ms / 1000, was_so)
        history += [was_so] * step_ms
        assert window.total_s == pytest.approx(sum(history[-2000:]) / 1000, abs=1e-9)
