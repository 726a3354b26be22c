"""Carries a face's landmarks from one frame to the next, far more cheaply than a fresh fit."""

import cmath
import math
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from driver_monitor.arrays import Floats, Grey, Integers, Points
from driver_monitor.face.crop import BOX_CENTRE, BOX_PX, CROP_PX
from driver_monitor.face.geometry import LANDMARKS, as_pairs, distance
from driver_monitor.model_file import load_model

KIND = "follower"
SHARED_LAYERS = 3

_MAX_STEPS = 3
_SETTLED, _LOST = 0.02 * BOX_PX, BOX_PX  # The landmarks' root mean square move, in crop pixels.
_TILT_STEP_RAD = math.radians(2)
_TO_INDEX = np.array([1, CROP_PX], np.float32)


def to_index(pairs: Floats) -> Integers:
    """Whole x and y, shape (..., 2), as places in a flat crop."""
    return pairs.dot(_TO_INDEX).astype(np.intp)  # type: ignore[no-any-return]


class _Tilt(NamedTuple):
    """What lets a network that knows upright faces read a tilted one."""

    offsets: Integers
    back: Points  # A factor and a shift set the crop's points upright, about the box's centre.
    shift: Points
    turn: Points  # A factor and a shift take the output into the crop.
    bias: Points


class Follower:
    """A small network, which reads the pixels around some of the landmarks and places them all.

    Its first layers are shared by those points. It answers with a whole shape and not with moves,
    so errors do not add up from frame to frame.
    """

    def __init__(self, path: Path) -> None:
        model = load_model(path, KIND)
        self.metadata = model.metadata
        self._points = model.indices("points", None, below=LANDMARKS)
        self._offsets = model.floats("offsets", None, 2)
        self._tilt = cache(self._new_tilt)
        count, width = len(self._points), len(self._offsets)
        # The biases are folded into floors, so a layer is max(input @ weights, floor).
        self._shared = []
        for index in range(SHARED_LAYERS - 1):
            weights = model.floats(f"weights{index}", width, None)
            width = weights.shape[1]
            self._shared.append((weights, model.floats(f"floor{index}", count, width)))
        self._summary = model.floats(f"weights{SHARED_LAYERS - 1}", width, None)
        self._joined = np.zeros(count * (self._summary.shape[1] + 2), np.float32)
        self._seen = self._joined[: -2 * count].reshape(count, -1)
        self._upright_centres = self._joined[-2 * count :].view(np.complex64)
        self._centres = np.zeros(count, np.complex64)
        self._pairs = self._centres.view(np.float32).reshape(count, 2)
        self._hidden = model.floats("hidden", None, len(self._joined))
        self._floor = model.floats("hidden_floor", len(self._hidden))
        self._output = model.floats("output", 2 * LANDMARKS, len(self._hidden))
        self._output_bias = model.floats("output_bias", 2 * LANDMARKS)

    def __call__(self, pixels: Grey, landmarks: Points, tilt_rad: float = 0.0) -> Points:
        """The landmarks in a crop, from where they were. Both are in the crop's coordinates."""
        for _ in range(_MAX_STEPS):
            before, landmarks = landmarks, self.step(pixels, landmarks, tilt_rad)
            if not _SETTLED < distance(landmarks, before) < _LOST:
                break
        return landmarks

    def step(self, pixels: Grey, landmarks: Points, tilt_rad: float = 0.0) -> Points:
        """One run of the network, on a face that is tilted clockwise in the crop by so much."""
        tilt = self._tilt(round(tilt_rad / _TILT_STEP_RAD))
        landmarks.take(self._points, 0, self._centres, "clip")
        np.rint(self._pairs, self._pairs)
        np.add(self._centres * tilt.back, tilt.shift, self._upright_centres)
        places = to_index(self._pairs)[:, None] + tilt.offsets
        values = pixels.take(places, mode="clip").astype(np.float32)
        for weights, floor in self._shared:
            values = values.dot(weights)
            np.maximum(values, floor, out=values)
        values.dot(self._summary, self._seen)
        hidden = np.maximum(self._hidden.dot(self._joined), self._floor)
        placed: Points = self._output.dot(hidden).view(np.complex64) * tilt.turn + tilt.bias
        return placed

    def _new_tilt(self, steps: int) -> _Tilt:
        turn = cmath.rect(1, steps * _TILT_STEP_RAD)
        offsets = as_pairs(self._offsets.dot([1, 1j]) * turn).round()
        bias = BOX_CENTRE + (self._output_bias.view(np.complex64) - BOX_CENTRE) * turn
        maps = 1 / turn, BOX_CENTRE - BOX_CENTRE / turn, turn, bias
        return _Tilt(to_index(offsets), *(np.array(one, np.complex64) for one in maps))
