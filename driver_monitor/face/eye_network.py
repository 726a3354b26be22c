"""A small convolutional network that tells open, closed and hidden eyes."""

from collections.abc import Sequence
from itertools import accumulate
from pathlib import Path
from typing import cast

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from driver_monitor.arrays import Floats, Grey, Integers
from driver_monitor.model_file import load_model

KIND = "eyes"
CLASSES = ("open", "closed", "hidden")
EYE_PX = 24
# Each convolution's kernel and stride. The last one sees the whole of its input.
CONVOLUTIONS = ((4, 2), (3, 2), (3, 1), (3, 1))
SIDES = list(
    accumulate(CONVOLUTIONS, lambda side, step: (side - step[0]) // step[1] + 1, initial=EYE_PX)
)

_FLAT_CONTRAST = 4.0  # In the crop's grey levels. Below it, a patch stays flat.
_MID_GREY, _BRIGHTNESS_SPAN = 128.0, 64.0


def standardise(patch: Grey, out: Floats | None = None) -> Floats:
    """A patch at one contrast. It keeps its brightness within the face, which betrays a lens."""
    mean, contrast = cv2.meanStdDev(patch)
    level, gain = mean.item(), 1 / (contrast.item() + _FLAT_CONTRAST)
    offset = (level - _MID_GREY) / _BRIGHTNESS_SPAN - gain * level
    return cast("Floats", cv2.addWeighted(patch, gain, patch, 0.0, offset, out, cv2.CV_32F))


def windows(count: int) -> list[Integers]:
    """For each convolution on `count` patches, the input pixels that each output pixel reads."""
    found: list[Integers] = []
    for side, (kernel, stride) in zip(SIDES, CONVOLUTIONS, strict=False):
        pixels = np.arange(count * side**2).reshape(count, side, side)
        view = sliding_window_view(pixels, (kernel, kernel), (1, 2))[:, ::stride, ::stride]
        found.append(view.reshape(-1, kernel**2))
    return found


class EyeNetwork:
    """Reads two eyes at once."""

    def __init__(self, path: Path) -> None:
        model = load_model(path, KIND)
        # relu(z + b) is max(z, -b) + b. With each b carried into the next layer's, and laid out in
        # full so that nothing is broadcast, a layer is three quick calls.
        self._layers = []
        self._input = np.zeros((2 * EYE_PX**2, 1), np.float32)
        self._left, self._right = self._input.reshape(2, EYE_PX, EYE_PX)
        carried = np.zeros(1, np.float32)
        for index, window in enumerate(windows(2)):
            weights = model.floats(f"weights{index}", window.shape[1] * len(carried), None)
            bias = model.floats(f"bias{index}", weights.shape[1])
            carried = bias + np.tile(carried, window.shape[1]) @ weights
            self._layers.append((window, weights, np.tile(-carried, (len(window), 1))))
        last = len(CONVOLUTIONS)
        self._output = model.floats(f"weights{last}", len(carried), len(CLASSES))
        self._output_bias = model.floats(f"bias{last}", len(CLASSES)) + carried @ self._output

    def __call__(self, patches: Sequence[Grey]) -> list[list[float]]:
        """The logits of `CLASSES` for each of two patches, shape (24, 24)."""
        standardise(patches[0], self._left)
        standardise(patches[1], self._right)
        values = self._input
        for window, weights, floor in self._layers:
            values = values.take(window, 0, mode="wrap").reshape(len(window), -1).dot(weights)
            np.maximum(values, floor, out=values)
        logits: list[list[float]] = (values.dot(self._output) + self._output_bias).tolist()
        return logits
