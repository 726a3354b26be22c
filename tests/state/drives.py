"""Scripted drives: what the face stage would observe, without any pixels."""

from driver_monitor import DriverState, Settings
from driver_monitor.face.eyes import EyeLook
from driver_monitor.face.measures import Measures
from driver_monitor.face.observation import Observation
from driver_monitor.face.pose import Pose
from driver_monitor.state.driver import Driver

RATES = [10, 30, 60]
OPEN_LOOK, CLOSED_LOOK = EyeLook(-12.0), EyeLook(9.0)


def face(yaw=0.0, pitch=0.0, *, look=OPEN_LOOK, lids=0.3, lips=0.02, width=0.78):
    return Observation(Pose(yaw, pitch, 0.0), Measures(0j, 60 + 0j, lids, lips, width), look)


AWAKE = face()
SHUT = face(look=CLOSED_LOOK, lids=0.06)
SUNGLASSES = face(look=None)
GONE = None


class Drive:
    def __init__(self, fps=30, **settings):
        self.driver, self.fps, self.time_s = Driver(Settings(**settings)), fps, 0.0
        self.frame_s = 1.001 / fps  # "Within a frame", rounding aside.
        self.now = None

    def show(self, seconds, seen, keep=lambda index: True):
        """Each frame's time since this call, and its state. `seen` may depend on that time."""
        states = []
        for index in range(round(seconds * self.fps)):
            since_s = index / self.fps
            if keep(index):
                self.driver.update(self.time_s + since_s, seen(since_s) if callable(seen) else seen)
                self.now = DriverState.of(status="ok", **self.driver.report())
                states.append((since_s, self.now))
        self.time_s += round(seconds * self.fps) / self.fps
        return states


def onsets(states, part):
    """When each level of `drowsiness` or `attention` first shows."""
    return {getattr(state, part).level: since_s for since_s, state in reversed(states)}


def every(period_s, for_s, seen, otherwise=AWAKE):
    return lambda time_s: seen if (time_s + 1e-6) % period_s < for_s else otherwise
