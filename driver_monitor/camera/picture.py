"""Measures of a whole picture, whose cost does not depend on its size."""

import cv2
import numpy as np

from driver_monitor.arrays import Grey

_SAMPLE_SIDE = 24
_CELLS, _CELL_PX = (32, 24), 4
_EDGES = 12  # Of the cells. Fewer may be hot pixels, and a face of the least size has more.
_LEAST_EDGE = 1.0  # In grey levels. Rounding and compression leave less on a blank picture.
_EDGE_PER_NOISE = 2.5  # Noise alone reaches 2.2, and a cabin 5 to 10.
_EDGE_PER_LIGHT = 0.03  # What shines through a finger has soft edges of about this contrast.


def sample(pixels: Grey) -> Grey:
    """A view of some hundreds of pixels, spread evenly."""
    height, width = pixels.shape
    down, across = -(-height // _SAMPLE_SIDE), -(-width // _SAMPLE_SIDE)
    return pixels[(down - 1) // 2 :: down, (across - 1) // 2 :: across]


def cell_samples(pixels: Grey) -> Grey:
    """16 pixels from each cell of a coarse grid."""
    size = _CELLS[0] * _CELL_PX, _CELLS[1] * _CELL_PX
    return cv2.resize(pixels, size, interpolation=cv2.INTER_NEAREST)


def cell_means(samples: Grey) -> Grey:
    """The mean of each cell's samples, which has a quarter of their noise."""
    return cv2.resize(samples, _CELLS, interpolation=cv2.INTER_AREA)


def is_featureless(pixels: Grey) -> bool:
    """Whether a picture holds only smooth light and noise, as one from a covered lens does.

    Noise of a given strength within small cells leaves a known, weaker trace between them. A scene
    differs from cell to cell by far more.
    """
    fine = cell_samples(pixels).astype(np.float32)
    cells = cell_means(fine)
    within = max(0.0, cv2.norm(fine) ** 2 / fine.size - cv2.norm(cells) ** 2 / cells.size)
    noise = (within / (_CELL_PX**2 - 1)) ** 0.5
    least = _LEAST_EDGE + _EDGE_PER_NOISE * noise + _EDGE_PER_LIGHT * cv2.mean(cells)[0]
    edges = cv2.absdiff(cells, cv2.blur(cells, (3, 3)))[1:-1, 1:-1]
    return bool(np.count_nonzero(edges > least) < _EDGES)
