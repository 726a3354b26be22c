"""Gradient descent with AdamW, for the models that are fitted in NumPy alone."""

from collections.abc import Callable

import numpy as np
from tqdm import trange

from driver_monitor.arrays import Floats


def descend(
    parameters: list[Floats],
    gradients: Callable[[], list[Floats]],
    steps: int,
    peak_rate: float,
    decay: float,
) -> None:
    """Change the parameters in place. `gradients` gives theirs on a fresh batch."""
    moments = [(np.zeros_like(array), np.zeros_like(array)) for array in parameters]
    for step in trange(steps, desc="descent", leave=False, disable=None):
        rate = peak_rate * min((step + 1) / (0.15 * steps), 1 - step / steps)
        for array, gradient, (first, second) in zip(parameters, gradients(), moments, strict=True):
            first += 0.1 * (gradient - first)
            second += 0.01 * (gradient**2 + 1e-16 - second)
            array -= rate * (first / np.sqrt(second) + decay * array)
