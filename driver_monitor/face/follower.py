"""Carries a face's landmarks from one frame to the next, far more cheaply than a fresh fit."""

from pathlib import Path

import cv2
import numpy as np

from driver_monitor.arrays import Grey, Points
from driver_monitor.face.crop import BOX_CENTRE, BOX_PX
from driver_monitor.face.geometry import LANDMARKS, distance
from driver_monitor.model_file import load_model

KIND = "follower"
SHARED_LAYERS = 3

_MAX_STEPS = 3
_SETTLED, _LOST = 0.02 * BOX_PX, BOX_PX  # The landmarks' root mean square move, in crop pixels.


class Follower:
    """A small network, which reads the pixels around some of the landmarks and places them all.

    Its first layers are shared by those points. It answers with a whole shape and not with moves,
    so errors do not add up from frame to frame.
    """

    def __init__(self, path: Path) -> None:
        model = load_model(path, KIND)
        self.metadata = model.metadata
        self._points = model.indices("points", None, below=LANDMARKS)
        offsets = model.floats("offsets", None, 2).dot([1, 1j])
        count, width = len(self._points), len(offsets)
        # Each place to sample is centre + tilt * offset. A product is quicker than broadcasting.
        self._frames = np.zeros((count, 2), np.complex64)
        terms = np.broadcast_arrays(1, 1j, offsets, 1j * offsets)
        self._pattern = np.array(terms, np.complex64).view(np.float32)
        # The biases are folded into floors, so a layer is max(input @ weights, floor).
        self._shared = []
        for index in range(SHARED_LAYERS - 1):
            weights = model.floats(f"weights{index}", width, None)
            width = weights.shape[1]
            self._shared.append((weights, model.floats(f"floor{index}", count, width)))
        self._summary = model.floats(f"weights{SHARED_LAYERS - 1}", width, None)
        self._joined = np.zeros(count * (self._summary.shape[1] + 2), np.float32)
        self._seen = self._joined[: -2 * count].reshape(count, -1)
        self._centres = self._joined[-2 * count :].view(np.complex64)
        self._hidden = model.floats("hidden", None, len(self._joined))
        self._floor = model.floats("hidden_floor", len(self._hidden))
        self._output = model.floats("output", 2 * LANDMARKS, len(self._hidden))
        bias = model.floats("output_bias", 2 * LANDMARKS)
        self._mean = bias.view(np.complex64) - BOX_CENTRE

    def __call__(self, pixels: Grey, landmarks: Points, tilt: complex = 1) -> Points:
        """The landmarks in a crop, from where they were. Both are in the crop's coordinates.

        `tilt` has length 1, and points along the top edge of the face in the crop.
        """
        for _ in range(_MAX_STEPS):
            before, landmarks = landmarks, self.step(pixels, landmarks, tilt)
            if not _SETTLED < distance(landmarks, before) < _LOST:
                break
        return landmarks

    def step(self, pixels: Grey, landmarks: Points, tilt: complex = 1) -> Points:
        """One run of the network. It knows upright faces, so its input and output are turned."""
        centres, back = landmarks.take(self._points), tilt.conjugate()
        np.add(centres * back, BOX_CENTRE * (1 - back), self._centres)
        self._frames[:, 0], self._frames[:, 1] = centres, tilt
        # Whole pixels would distort the turned pattern, which costs the forest a point of accuracy.
        places = self._frames.view(np.float32).dot(self._pattern).reshape(len(centres), -1, 2)
        seen = cv2.remap(pixels, places, None, cv2.INTER_LINEAR, None, cv2.BORDER_REPLICATE)
        values = seen.astype(np.float32)
        for weights, floor in self._shared:
            values = values.dot(weights)
            np.maximum(values, floor, out=values)
        values.dot(self._summary, self._seen)
        hidden = np.maximum(self._hidden.dot(self._joined), self._floor)
        upright: Points = self._output.dot(hidden).view(np.complex64) + self._mean
        return upright * tilt + BOX_CENTRE
