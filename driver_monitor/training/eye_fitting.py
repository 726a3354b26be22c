"""Fits the eye network by backpropagation, in NumPy."""

from collections.abc import Callable, Sequence
from itertools import product

import numpy as np

from driver_monitor.arrays import Floats, Integers
from driver_monitor.face.eye_network import CLASSES, CONVOLUTIONS, SIDES, windows
from driver_monitor.training.descent import descend

BATCH = 96
CHANNELS = (16, 24, 32, 48)
_PEAK_RATE, _DECAY = 7e-3, 0.06

Batch = tuple[Floats, Floats]
"""Standardised patches, shape (BATCH, 24, 24), and how well each class would explain the label."""


def fit_network(
    next_batch: Callable[[], Batch], steps: int, rng: np.random.Generator
) -> dict[str, Floats]:
    """The arrays of an `EyeNetwork`."""
    parameters, reads = initial_parameters(rng), windows(BATCH)
    descend(
        parameters, lambda: gradients(parameters, reads, *next_batch()), steps, _PEAK_RATE, _DECAY
    )
    return {
        f"{'bias' if index % 2 else 'weights'}{index // 2}": array
        for index, array in enumerate(parameters)
    }


def initial_parameters(rng: np.random.Generator) -> list[Floats]:
    """Each layer's weights and then its bias."""
    areas = [kernel**2 for kernel, _ in CONVOLUTIONS] + [1]
    parameters: list[Floats] = []
    for area, inputs, outputs in zip(areas, (1, *CHANNELS), (*CHANNELS, len(CLASSES)), strict=True):
        weights = rng.normal(0, (area * inputs) ** -0.5, (area * inputs, outputs))
        parameters += [weights.astype(np.float32), np.zeros(outputs, np.float32)]
    return parameters


def gradients(
    parameters: Sequence[Floats], reads: Sequence[Integers], patches: Floats, likelihoods: Floats
) -> list[Floats]:
    """The gradients of the mean of -log(likelihoods · probabilities)."""
    weights, biases = parameters[::2], parameters[1::2]
    values, inputs, outputs = patches.reshape(-1, 1), [], []
    for window, matrix, bias in zip(reads, weights, biases, strict=False):
        inputs.append(values.take(window, 0, mode="clip").reshape(len(window), -1))
        outputs.append(values := np.maximum(inputs[-1] @ matrix + bias, 0))
    logits = values @ weights[-1] + biases[-1]
    prior = np.exp(np.maximum(logits - logits.max(axis=1, keepdims=True), -30))
    posterior = prior * likelihoods
    error = prior / prior.sum(1, keepdims=True) - posterior / posterior.sum(1, keepdims=True)
    error /= len(patches)
    found = [values.T @ error, error.sum(axis=0)]
    error = error @ weights[-1].T
    for layer in reversed(range(len(reads))):
        error *= outputs[layer] > 0
        found = [inputs[layer].T @ error, np.ones(len(error), error.dtype) @ error, *found]
        if layer:
            error = _spread(error, weights[layer], layer)
    return found


def _spread(error: Floats, weights: Floats, layer: int) -> Floats:
    """A convolution's error, carried back to the pixels that it read."""
    (kernel, stride), side, out = CONVOLUTIONS[layer], SIDES[layer], SIDES[layer + 1]
    taps = weights.reshape(kernel, kernel, -1, weights.shape[1])
    total = np.zeros((len(error) // out**2, side, side, taps.shape[2]), error.dtype)
    for row, column in product(range(kernel), repeat=2):
        read = total[:, row::stride, column::stride][:, :out, :out]
        read += (error @ taps[row, column].T).reshape(read.shape)
    return total.reshape(-1, taps.shape[2])
