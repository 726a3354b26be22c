"""Tells whether landmarks lie on a face, which the shape predictor never notices by itself."""

from pathlib import Path

import cv2
import numpy as np

from driver_monitor.arrays import Floats, Grey, Points
from driver_monitor.face.geometry import LANDMARKS
from driver_monitor.model_file import load_model

KIND = "verifier"
GRID = 12  # Points a side of the mesh that the landmarks bend.
PORTRAIT_PX = 40

_CELLS, _DIRECTIONS = 8, 8
_FEATURES = _CELLS**2 * (_DIRECTIONS + 1)
_ANGLES = np.arange(_DIRECTIONS) * 2 * np.pi / _DIRECTIONS
_ALONG = np.array([np.cos(_ANGLES), np.sin(_ANGLES)], np.float32) / 256
_NO_EDGES = np.zeros((PORTRAIT_PX**2, _DIRECTIONS), np.float32)  # NumPy is slower with a scalar.
_MEAN_OF_CELL = np.full((PORTRAIT_PX // _CELLS, 1), _CELLS / PORTRAIT_PX, np.float32)
_POOL_DOWN = np.kron(np.eye(_CELLS, dtype=np.float32), _MEAN_OF_CELL.T)
_POOL_ACROSS = np.kron(_MEAN_OF_CELL, np.eye(_DIRECTIONS, dtype=np.float32))


def unbend(pixels: Grey, landmarks: Points, mesh: Floats) -> Grey:
    """A crop, warped so that its landmarks are the mean's, shape (PORTRAIT_PX, PORTRAIT_PX).

    The warp takes out pose and expression, so that every well-fitted face looks much alike.
    `mesh`, shape (GRID * GRID, 68), blends the landmarks into the points to sample.
    """
    coarse = mesh.dot(landmarks.view(np.float32).reshape(LANDMARKS, 2)).reshape(GRID, GRID, 2)
    lookup = cv2.resize(coarse, (PORTRAIT_PX, PORTRAIT_PX))
    return cv2.remap(pixels, lookup, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)


def describe(pixels: Grey, landmarks: Points, mesh: Floats) -> Floats:
    """Gradient histograms and brightness of the unbent face."""
    patch = unbend(pixels, landmarks, mesh)
    gradients = cv2.merge(cv2.spatialGradient(patch)).astype(np.float32)
    edges = np.maximum(gradients.reshape(-1, 2).dot(_ALONG), _NO_EDGES)
    cells = _POOL_DOWN.dot(edges.reshape(PORTRAIT_PX, -1)).reshape(_CELLS**2, -1).dot(_POOL_ACROSS)
    brightness = cv2.resize(patch, (_CELLS, _CELLS), interpolation=cv2.INTER_AREA)
    return np.concatenate([np.sqrt(cells).ravel(), brightness.ravel() * np.float32(1 / 255)])


class Verifier:
    """A network with one hidden layer, on the features of `describe`."""

    def __init__(self, path: Path) -> None:
        model = load_model(path, KIND)
        self.metadata = model.metadata
        self.mesh = model.floats("mesh", GRID**2, LANDMARKS)
        self._hidden = model.floats("hidden", None, _FEATURES)
        self._hidden_bias = model.floats("hidden_bias", len(self._hidden))
        self._output = model.floats("output", len(self._hidden))
        self._output_bias = model.floats("output_bias", 1).item()

    def __call__(self, pixels: Grey, landmarks: Points) -> float:
        """The log-odds that these landmarks, in the crop's coordinates, fit a face."""
        hidden = self._hidden.dot(describe(pixels, landmarks, self.mesh)) + self._hidden_bias
        return float(np.maximum(hidden, 0).dot(self._output)) + self._output_bias
