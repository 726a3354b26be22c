"""All that one frame says about whether a driver is awake and watching."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from driver_monitor.arrays import Grey
from driver_monitor.config import Settings
from driver_monitor.face.eye_network import EyeNetwork
from driver_monitor.face.eyes import EyeLook, look_at
from driver_monitor.face.finder import MIN_LOG_ODDS, Face, Finder
from driver_monitor.face.measures import Measures
from driver_monitor.face.pose import Pose, PoseModel, to_camera


class Observation(NamedTuple):
    """A head. `measures` is None if the face cannot be read, and `eyes` also if they are hidden."""

    pose: Pose
    measures: Measures | None = None
    eyes: EyeLook | None = None
    portrait: Callable[[], Grey] | None = None  # Few frames need theirs.


class Observer:
    """The pose model and the eye network together. It remembers nothing."""

    def __init__(self, settings: Settings, finder: Finder) -> None:
        self._portrait = finder.portrait
        self._pose = PoseModel(settings.head.model)
        self._eyes = EyeNetwork(settings.eyes.model)
        self._intrinsics = settings.camera.intrinsics

    def __call__(self, face: Face, *, readable: bool) -> Observation | None:
        """A face that is too dark, blurred or turned to read still has a pose."""
        if face.log_odds < MIN_LOG_ODDS:
            return None
        measures = Measures.of(face.landmarks)
        yaw_deg, pitch_deg = self._pose(face.landmarks, face.placement)
        pose = to_camera(yaw_deg, pitch_deg, measures[:2], self._intrinsics)
        if not readable:
            return Observation(pose)
        eyes = look_at(self._eyes, face, measures, yaw_deg)
        return Observation(pose, measures, eyes, partial(self._portrait, face))
