"""Carries a face's landmarks from one frame to the next, far more cheaply than a fresh fit."""

import math
from pathlib import Path

import numpy as np

from driver_monitor.arrays import Floats, Grey, Integers, Points
from driver_monitor.face.crop import BOX_PX, CROP_PX
from driver_monitor.face.geometry import LANDMARKS
from driver_monitor.model_file import load_model

KIND = "follower"
SHARED_LAYERS = 3

_MAX_STEPS = 3
_SETTLED, _LOST = 0.02 * BOX_PX, BOX_PX  # The landmarks' root mean square move, in crop pixels.
_TO_INDEX = np.array([1, CROP_PX], np.float32)


def to_index(pairs: Floats) -> Integers:
    """Whole x and y, shape (..., 2), as places in a flat crop."""
    return pairs.dot(_TO_INDEX).astype(np.intp)  # type: ignore[no-any-return]


class Follower:
    """A small network, which reads the pixels around some of the landmarks and places them all.

    Its first layers are shared by those points. It answers with a whole shape and not with moves,
    so errors do not add up from frame to frame.
    """

    def __init__(self, path: Path) -> None:
        model = load_model(path, KIND)
        self.metadata = model.metadata
        self._points = model.indices("points", None, below=LANDMARKS)
        offsets = to_index(model.floats("offsets", None, 2))
        count, width = len(self._points), len(offsets)
        self._offsets = np.tile(offsets, (count, 1))  # In full, since broadcasting is slow.
        # The biases are folded into floors, so a layer is max(input @ weights, floor).
        self._shared = []
        for index in range(SHARED_LAYERS - 1):
            weights = model.floats(f"weights{index}", width, None)
            width = weights.shape[1]
            self._shared.append((weights, model.floats(f"floor{index}", count, width)))
        self._summary = model.floats(f"weights{SHARED_LAYERS - 1}", width, None)
        self._joined = np.zeros(count * (self._summary.shape[1] + 2), np.float32)
        self._seen, self._centres = (
            part.reshape(count, -1) for part in np.split(self._joined, [-2 * count])
        )
        self._hidden = model.floats("hidden", None, len(self._joined))
        self._floor = model.floats("hidden_floor", len(self._hidden))
        self._output = model.floats("output", 2 * LANDMARKS, len(self._hidden))
        self._output_bias = model.floats("output_bias", 2 * LANDMARKS)

    def __call__(self, pixels: Grey, landmarks: Points) -> Points:
        """The landmarks in a crop, from where they were. Both are in the crop's coordinates."""
        for _ in range(_MAX_STEPS):
            before, landmarks = landmarks, self.step(pixels, landmarks)
            moves = (landmarks - before).view(np.float32)
            if not _SETTLED < math.sqrt(moves.dot(moves) / LANDMARKS) < _LOST:
                break
        return landmarks

    def step(self, pixels: Grey, landmarks: Points) -> Points:
        """One run of the network."""
        np.rint(landmarks.take(self._points).view(np.float32).reshape(-1, 2), self._centres)
        places = to_index(self._centres).repeat(self._offsets.shape[1]).reshape(self._offsets.shape)
        places += self._offsets
        values = pixels.take(places, mode="clip").astype(np.float32)
        for weights, floor in self._shared:
            values = values.dot(weights)
            np.maximum(values, floor, out=values)
        values.dot(self._summary, self._seen)
        hidden = np.maximum(self._hidden.dot(self._joined), self._floor)
        placed: Points = (self._output.dot(hidden) + self._output_bias).view(np.complex64)
        return placed
